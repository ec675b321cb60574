"""The table of long videos, those without events too."""

from pathlib import Path
from typing import Any

from mepipe.datasets.file_facts import file_facts
from mepipe.datasets.row import Row
from mepipe.errors import SampleError
from mepipe.media.folders import numbered_frames
from mepipe.store.hashing import digest

VIDEO_COLUMNS = ("dataset", "subject", "person", "path", "fps", "cropped", "content", "status", "reason")


def _content(row: Row, database: Path) -> str:
    path = Path(row.path)
    if not path.exists():
        raise SampleError("it does not exist")
    if path.is_dir() and not row.fps:
        raise SampleError("spotting in a folder needs its frame rate; add an fps column")
    names = numbered_frames(path) if path.is_dir() else {0: ""}
    files = [str(path / name) for name in names.values()]
    facts = list(map(file_facts(files, database).__getitem__, files))
    if fault := next((each.fault for each in facts if each.fault), ""):
        raise SampleError(fault)
    return digest(list(names), [each.digest for each in facts])


def long_videos(rows: list[Row], database: Path, base: str) -> list[dict[str, Any]]:
    videos = []
    by_path = {row.path: row for row in sorted(rows, key=lambda row: bool(row.fps)) if row.long and row.path}
    for path, row in sorted(by_path.items()):
        video = {name: getattr(row, name) for name in ("dataset", "subject", "person", "fps")}
        video |= {"path": path.removeprefix(base), "cropped": int(row.cropped)}
        try:
            videos.append(video | {"content": _content(row, database), "status": "used"})
        except (SampleError, OSError) as error:
            videos.append(video | {"status": "excluded", "reason": str(error)})
    return videos
