"""Finding dlib's 68-point model. Its training data (iBUG 300-W) bars commercial use."""

import hashlib
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from mepipe.errors import InputError

NAME = "shape_predictor_68_face_landmarks.dat"
SHA256 = "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"
VARIABLE = "MEPIPE_LANDMARK_MODEL"
DOWNLOAD = f"https://dlib.net/files/{NAME}.bz2"


def _installed() -> Path | None:
    if chosen := os.environ.get(VARIABLE):
        return Path(chosen).expanduser()
    places = [Path("/usr/share/dlib", NAME)]
    if (package := find_spec("face_recognition_models")) and package.origin:
        places.append(Path(package.origin).parent / "models" / NAME)
    return next((place for place in places if place.is_file()), None)


def _download() -> Path:
    import pooch

    try:
        # The checksum is of the unpacked file, and is checked by the caller.
        return Path(pooch.retrieve(DOWNLOAD, None, f"{NAME}.bz2", pooch.os_cache("mepipe"), pooch.Decompress()))
    except OSError as error:
        raise InputError(
            f"dlib's landmark model is not installed, and {DOWNLOAD} could not be fetched ({type(error).__name__}). "
            f"Install Debian's libdlib-data, or unpack that file and set {VARIABLE} to its path."
        ) from None


@cache
def landmark_model() -> Path:
    """The checked model file."""
    path = _installed() or _download()
    if not path.is_file():
        raise InputError(f"{VARIABLE} names {path}, which does not exist.")
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != SHA256:
            raise InputError(f"{path} is not dlib's {NAME} (its SHA-256 differs). Delete it and fetch it again.")
    return path
