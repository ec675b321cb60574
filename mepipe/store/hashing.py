"""Hashes of values, files and code, from which cache keys are made."""

import hashlib
import json
import re
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import xxhash

PACKAGE = Path(__file__).parents[1]
# The libraries that shape results, by import name.
LIBRARIES = {
    **{name: name for name in ("av", "h5py", "numba", "numpy", "scipy", "timm", "torch")},
    "cv2": "opencv-contrib-python-headless",
    "dlib": "dlib-bin",
    "sklearn": "scikit-learn",
}
_IMPORT = re.compile(r"^\s*(?:from ([\w.]+) import ([\w, ]*)|import ([\w.]+))", re.MULTILINE)


def digest_bytes(content: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def digest(*values: Any) -> str:
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def digest_file(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


@cache
def library_version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "absent"


def module_file(name: str) -> Path:
    return PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")


def code_closure(start: Path) -> tuple[set[Path], set[str]]:
    """The files of ours that `start` imports, directly or not, and the libraries that those import."""
    files, libraries, waiting = set(), set(), [start]
    while waiting:
        if (path := waiting.pop()) in files or not path.is_file():
            continue
        files.add(path)
        for origin, names, plain in _IMPORT.findall(path.read_text(encoding="utf-8", errors="replace")):
            module = origin or plain
            if (top := module.partition(".")[0]) == "mepipe":
                waiting += [
                    module_file(each) for each in (module, *(f"{module}.{n}" for n in re.findall(r"\w+", names)))
                ]
            elif top in LIBRARIES:
                libraries.add(LIBRARIES[top])
    return files, libraries


def source_digest(path: Path) -> str:
    """Changes when the file, anything of ours that it uses, or a library behind them changes."""
    files, libraries = code_closure(path)
    return digest(sorted(map(digest_file, files)), {name: library_version(name) for name in libraries})


@cache
def code_digest(module: str) -> str:
    return source_digest(module_file(module))
