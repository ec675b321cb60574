"""Folders of numbered frames."""

import os
import re
from pathlib import Path

from mepipe.errors import SampleError

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
VIDEO_SUFFIXES = (".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv", ".flv")
_LAST_NUMBER = re.compile(r"(.*?)(\d+)(\D*)")


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES) and not name.startswith(".")


def is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES) and not name.startswith(".")


def numbered_frames(folder: Path) -> dict[int, str]:
    """File names by the last number in them, in order. Anything that is not a numbered picture is passed over."""
    frames: dict[int, str] = {}
    for name in sorted(filter(is_picture, os.listdir(folder))):  # noqa: PTH208 (names alone are far quicker)
        if match := _LAST_NUMBER.fullmatch(name.rpartition(".")[0]):
            number = int(match[2])
            if number in frames:
                raise SampleError(f"{frames[number]} and {name} are both frame {number}; move one away")
            frames[number] = name
    if not frames:
        raise SampleError("the folder holds no numbered pictures, such as img1.jpg")
    return dict(sorted(frames.items()))
