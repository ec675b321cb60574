"""SAMM Long Videos: 006_1/*.jpg. The sheet names no emotion, so an event's label is micro or macro."""

import re
from collections.abc import Iterator

from mepipe.datasets.release import Finder, Release, clip_columns, numbered
from mepipe.datasets.row import Row

COLUMNS = clip_columns("onset", "offset", "event", event=("type",))


def read(release: Release) -> Iterator[Row]:
    places = [place for place in release.chosen_places() if re.fullmatch(r"\d+_\d+", place.name)]
    finder = Finder(places, 1)
    for name in {place.name for place in places}:
        yield finder.attach(Row("", numbered("", name.partition("_")[0], 3), long=True), name)
    for row, _ in release.tables(COLUMNS)[0].rows():
        row.subject, row.label, row.long = numbered("", row.subject, 3), row.event, True
        if row.onset == 0:
            row.onset = 1
            row.note("corrected: onset 0 means that the event began before the video, and is read as 1")
        yield finder.attach(row, row.clip.rpartition("_")[0])
