"""MMEW: S03/happiness/S03-01-002/1.jpg, or Micro_Expression/anger/S13-07-001/1.jpg."""

from collections.abc import Iterator

from mepipe.datasets.release import Finder, Release, clip_columns, numbered
from mepipe.datasets.row import Row

COLUMNS = clip_columns("onset", "offset", "label")


def read(release: Release) -> Iterator[Row]:
    finder = Finder(release.chosen_places("micro", ("micro", "macro")), 1)
    for row, _ in release.tables(COLUMNS)[0].rows():
        row.subject = numbered("S", row.subject, 2)
        yield finder.attach(row, row.clip)
