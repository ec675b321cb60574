"""SMIC: HS/s1/micro/negative/s1_ne_01/reg_image*.bmp; or SMIC-E: s01/s1_ne_01/image559740.jpg with its sheet."""

import re
from collections.abc import Iterator

from mepipe.datasets.names import loose
from mepipe.datasets.release import Finder, Release, clip_columns, numbered
from mepipe.datasets.row import Row

COLUMNS = clip_columns("onset", "offset", "label", second_onset=("onset2f",))
CAMERAS = {"hs": 100, "vis": 25, "nir": 25}
LABELS = {"ne": "negative", "po": "positive", "sur": "surprise"}
CLIP = re.compile(r"s(\d+)_(ne|po|sur)_\d+", re.IGNORECASE)


def read(release: Release) -> Iterator[Row]:
    places = [place for place in release.chosen_places("hs", tuple(CAMERAS)) if CLIP.fullmatch(place.name)]
    camera = next((name for name in CAMERAS if places and name in release.words(places[0].path)), "hs")
    trimmed = [place for place in places if place.path.parent.name.lower() in LABELS.values()]
    if trimmed or not places:
        for place in {loose(place.name): place for place in reversed(trimmed)}.values():
            subject, label = numbered("s", place.name.partition("_")[0], 2), place.path.parent.name
            path = str(place.path)
            yield Row(path, subject, place.name, label, path, cropped=place.cropped, fps=CAMERAS[camera])
        return
    finder, tables = Finder(places, 1), release.tables(COLUMNS, several=True)
    table = max(tables, key=lambda table: (table.sheet.lower() == camera, camera in table.path.stem.lower()))
    for row, cells in table.rows():
        row.subject, row.fps = numbered("s", row.subject, 2), CAMERAS[camera]
        if cells.get("second_onset"):
            row.note(f"the video's second event, from frame {cells['second_onset']}, is not part of this sample")
        yield finder.attach(row, row.clip)
