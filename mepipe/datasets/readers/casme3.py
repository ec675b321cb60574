"""CAS(ME)^3 part A: spNO.1/b/color/175.jpg. One video holds several clips, so the onset is part of the name."""

from collections.abc import Iterator

from mepipe.datasets.release import Finder, Release, clip_columns, numbered
from mepipe.datasets.row import Row

COLUMNS = clip_columns("onset", "offset", "label", objective=("objective class",))


def read(release: Release) -> Iterator[Row]:
    finder = Finder(release.chosen_places(), 3)
    for row, _ in release.tables(COLUMNS)[0].rows():
        row.subject, video = numbered("spNO.", row.subject, 1), row.clip.lower()
        row.clip = f"{video}_{row.onset}"
        yield finder.attach(row, row.subject, video, "color")
