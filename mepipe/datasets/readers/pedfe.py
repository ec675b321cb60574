"""PEDFE: videos named <subject>_<emotion><g|s>_<n>, genuine or posed."""

import re
from collections.abc import Iterator

from mepipe.datasets.release import Release
from mepipe.datasets.row import Row

LABELS = {"f": "happiness", "p": "fear", "r": "anger", "t": "sadness", "s": "surprise", "d": "disgust"}
NAME = re.compile(r"(\d+)_([fprtsd])[gs]_\d+")


def read(release: Release) -> Iterator[Row]:
    for place in release.chosen_places():
        if not place.is_video:
            continue
        row = Row(str(place.path), clip=place.name, path=str(place.path))
        if name := NAME.match(place.name.lower()):
            row.clip, row.subject, row.label = name[0], name[1], LABELS[name[2]]
        else:
            row.fault("its name is not of the form 10_dg_2; rename it, or move it away")
        yield row
