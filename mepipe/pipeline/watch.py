"""Making raw files DVC dependencies.

DVC takes no list of dependencies, so `params.yaml` holds a `watch` mapping of a few paths that cover them all.
A stage per path writes a stamp, and `ingest` depends on the stamps.
"""

import io
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from mepipe.console import say
from mepipe.errors import InputError, unknown
from mepipe.files import write_text
from mepipe.store.hashing import digest

FEW = 4


def _existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110 (never raises)


def _holds_outputs(folder: Path, workspace: Path) -> bool:
    return workspace.is_relative_to(folder) or folder == workspace / "data"


def _cover(folder: Path, paths: list[Path], workspace: Path) -> list[Path]:
    """`folder` whole, unless it holds the workspace, or other folders beside the few that matter."""
    holds_workspace = _holds_outputs(folder, workspace)
    if folder in paths and not holds_workspace:
        return [folder]
    below = defaultdict(list)
    for path in paths:
        if path != folder:
            below[folder / path.parts[len(folder.parts)]].append(path)
    if not holds_workspace:
        folders = set(filter(Path.is_dir, folder.iterdir()))
        if len(below) > FEW or not below.keys() <= folders or (folders == below.keys() and len(below) > 1):
            return [folder]
    return [each for child, inside in sorted(below.items()) for each in _cover(child, inside, workspace)]


def covering_paths(files: Iterable[Path], media: Iterable[str], workspace: Path) -> list[Path]:
    """Few paths that hold every file and recording. A recording is watched through its folder, so it may vanish."""
    real_folders: dict[str, Path] = {}
    wanted = set()
    for recording in set(media):
        folder, name = os.path.split(recording)
        if folder not in real_folders:
            real_folders[folder] = _existing(Path(folder)).resolve()
        real = real_folders[folder]
        # DVC does not follow links to folders.
        if _holds_outputs(real, workspace) or os.path.islink(recording):  # noqa: PTH114
            wanted.add(_existing(real / name).resolve())
        else:
            wanted.add(real)
    covered = [each for top in {Path(path.anchor) for path in wanted} for each in _cover(top, list(wanted), workspace)]
    for path in sorted({path.resolve() for path in files if path.exists()}):
        if not _holds_outputs(path, workspace) and not any(path.is_relative_to(other) for other in covered):
            covered = [*(other for other in covered if not other.is_relative_to(path)), path]
    return sorted(covered)


def watch_mapping(paths: list[Path], workspace: Path) -> dict[str, str]:
    names = [str(path.relative_to(workspace) if path.is_relative_to(workspace) else path) for path in paths]
    return {f"raw-{digest(name)[:8]}": name for name in names}


def set_section(document: Any, name: str, value: dict[str, Any]) -> None:
    """Replace a mapping of `params.yaml`, and keep the comment that introduces the next one."""
    holder, key, after = document, name, None
    while True:
        after = (holder.ca.items.pop(key, None) or [None] * 3)[2] or after
        if not (hasattr(holder.get(key), "ca") and isinstance(holder[key], dict) and holder[key]):
            break
        holder, key = holder[key], list(holder[key])[-1]
    document[name] = value
    following = list(document)[list(document).index(name) + 1 :]
    if after and following:
        lines = [line.strip().removeprefix("#").strip() for line in after.value.splitlines()[1:] if "#" in line]
        document.yaml_set_comment_before_after_key(following[0], before="\n" + "\n".join(lines))


def write_yaml(path: Path, document: Any) -> None:
    text, yaml = io.StringIO(), YAML()
    yaml.width = 4096
    yaml.dump(document, text)
    write_text(path, text.getvalue())


def update_watch(params_file: Path, wanted: dict[str, str]) -> None:
    document = YAML().load(params_file)
    if (document.get("watch") or {}) != wanted:
        set_section(document, "watch", wanted)
        write_yaml(params_file, document)
        say(f"params.yaml: `watch` now lists {', '.join(wanted.values()) or 'nothing'}")


def write_stamp(root: Path, name: str) -> None:
    watched = YAML(typ="safe").load(root / "params.yaml").get("watch") or {}
    if name not in watched:
        raise InputError(unknown("watch entry", name, watched))
    top = root / watched[name]
    files = sorted(Path(folder, file) for folder, _, names in os.walk(top) for file in names) if top.is_dir() else [top]
    states = [
        (str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for file in files
        for status in [file.stat()]
    ]
    write_text(root / ".mepipe" / "sources" / name, digest(states) + "\n")
