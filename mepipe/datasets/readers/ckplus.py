"""CK+: cohn-kanade-images/S005/001/*.png, and Emotion/S005/001/*_emotion.txt where there is a label."""

import re
from collections.abc import Iterator

from mepipe.datasets.release import Release
from mepipe.datasets.row import Row
from mepipe.datasets.sheets import read_text

LABELS = ("neutral", "anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise")


def read(release: Release) -> Iterator[Row]:
    emotions = {path.parts[-3:-1]: path for path in release.files(r".*_emotion\.txt")}
    for place in release.chosen_places():
        subject, clip = place.path.parts[-2:]
        if not re.fullmatch(r"[sS]\d+", subject):
            continue
        label_file = emotions.get((subject, clip))
        row = Row(str(label_file or place.path), subject, clip, path=str(place.path), ends_at_apex=True)
        if label_file is None:
            row.dropped = "the release gives this sequence no emotion"
        elif code := re.fullmatch(r"([0-7])([.,]0*(e\+0+)?)?", read_text(label_file).strip(), re.IGNORECASE):
            row.label = LABELS[int(code[1])]
        else:
            row.fault("its emotion file does not hold a number from 0 to 7; copy it again")
        yield row
