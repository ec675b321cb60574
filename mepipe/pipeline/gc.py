"""Removing from the side cache what the workspace's outputs no longer use."""

import re
import shutil
from pathlib import Path

from mepipe.files import PARTIAL, read_json
from mepipe.pipeline.workspace import Workspace

KINDS = ("features", "inputs", "folds", "motion", "faces")
_KEY = re.compile(r"[0-9a-f]{32}")


def keys_in_use(workspace: Workspace) -> set[str]:
    used = {
        path.stem for stage in ("align", "tim", "flow", "residual") for path in (workspace.data / stage).rglob("*.h5")
    }
    for path in (*workspace.data.glob("runs/*/run.json"), *workspace.data.glob("spot/results.json")):
        used.update(read_json(path).get("cache_keys", ()))
    return used | {path.stem for path in workspace.reports.glob("faces/*.js")}


def collect_garbage(workspace: Workspace, *, dry_run: bool = False) -> tuple[int, int]:
    """Returns the number of files and their bytes. Only files named as ours are touched."""
    root, used = workspace.cache.root, keys_in_use(workspace)
    unused = [
        path
        for kind in KINDS
        for path in root.glob(f"{kind}/??/*")
        if path.suffix == PARTIAL or (_KEY.match(path.name) and path.name[:32] not in used)
    ]
    scratch = [path for folder in (root, workspace.data, workspace.reports) for path in folder.glob(f"*{PARTIAL}")]
    scratch += [path for path in root.glob("checkpoints/*") if _KEY.fullmatch(path.name)]
    files: list[Path] = [*unused, *(file for path in scratch for file in (path, *path.rglob("*")) if file.is_file())]
    size = sum(path.stat().st_size for path in files)
    if not dry_run:
        for path in files:
            path.unlink()
        for folder in scratch:
            shutil.rmtree(folder, ignore_errors=True)
    return len(files), size
