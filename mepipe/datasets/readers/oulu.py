"""Oulu-CASIA: VL/Strong/P012/Anger/000.jpeg. Visible light at full strength, unless `subset` names another."""

import re
from collections.abc import Iterator

from mepipe.datasets.release import Release
from mepipe.datasets.row import Row


def read(release: Release) -> Iterator[Row]:
    lit = set(release.chosen_places("strong", ("strong", "weak", "dark")))
    for place in release.chosen_places("vl", ("vl", "ni")):
        subject, label = place.path.parts[-2:]
        if place in lit and re.fullmatch(r"[pP]\d+", subject):
            path = str(place.path)
            yield Row(path, subject, label, label, path, cropped=place.cropped, ends_at_apex=True)
