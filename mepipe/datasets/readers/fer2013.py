"""FER2013: fer2013.csv (emotion, pixels, Usage), or split/class folders."""

import re
from collections.abc import Iterator
from pathlib import Path

from mepipe.datasets.readers.sfew import read_folders
from mepipe.datasets.release import Release
from mepipe.datasets.row import Row
from mepipe.errors import InputError
from mepipe.media.pictures import FER_SIDE
from mepipe.store.hashing import digest_bytes

LABELS = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
_SEPARATOR = re.compile(rb"[,;\t]")


def _table_rows(path: Path) -> Iterator[Row]:
    """Read as bytes, since each picture is later fetched by its place in the file."""
    titles: list[bytes] = []
    start = 0
    with path.open(encoding="latin-1", newline="") as file:  # any line end, and one character per byte
        for number, line in enumerate((text.encode("latin-1") for text in file), 1):
            cells = [cell.strip(b'\xef\xbb\xbf" \r\n') for cell in _SEPARATOR.split(line)]
            line_start, start = start, start + len(line)
            if not titles:
                titles = [cell.lower() for cell in cells] if b"pixels" in line.lower() and len(cells) > 2 else []
                continue
            if not any(cells):
                continue
            named = dict(zip(titles, cells, strict=False))
            pixels, emotion = named.get(b"pixels", b""), named.get(b"emotion", b"")
            row = Row(f"{path}, row {number}", path=str(path), cropped=True, byte=line_start + line.find(pixels))
            row.fill({"split": named.get(b"usage", b"").decode(errors="replace")})
            row.content = row.source = digest_bytes(pixels)
            row.clip = f"{row.split}/{row.content[:12]}"  # the release has no ids
            if code := re.fullmatch(rb"([0-6])(\.0*)?", emotion):
                row.label = LABELS[int(code[1])]
            else:
                row.fault("its emotion is not a number from 0 to 6")
            if not re.fullmatch(rb"\d{1,3}(?: \d{1,3}){%d}" % (FER_SIDE**2 - 1), pixels):
                row.fault(f"its pixels are not {FER_SIDE**2} grey levels; use the release's own file")
            yield row
    if not titles:
        raise InputError(f"{path} has no header row with emotion, pixels and Usage. Use the release's own file.")


def read(release: Release) -> Iterator[Row]:
    table = release.root if release.root.is_file() else release.sheet or next(release.files(r"fer2013\.csv"), None)
    return _table_rows(table) if table else read_folders(release, LABELS)
