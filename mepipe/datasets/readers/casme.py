"""CASME: Section A/sub01/<clip>/<clip>-<n>.jpg, with a sheet per section."""

from collections.abc import Iterator

from mepipe.datasets.release import Finder, Release, clip_columns, numbered
from mepipe.datasets.row import Row

COLUMNS = clip_columns("onset", "offset", "label", second_apex=("apexf2",))


def read(release: Release) -> Iterator[Row]:
    finder = Finder(release.chosen_places(), 2)
    for table in release.tables(COLUMNS, several=True):
        for row, cells in table.rows():
            row.subject = numbered("sub", row.subject, 2)
            if row.apex is None:
                row.fill({"apex": cells.get("second_apex", "")})
            yield finder.attach(row, row.subject, row.clip)
