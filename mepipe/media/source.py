"""One way to read frames, whatever holds them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mepipe.errors import SampleError
from mepipe.media.folders import is_picture, numbered_frames
from mepipe.media.frame import Frame
from mepipe.media.pictures import read_picture, read_pixel_cell


@dataclass(frozen=True)
class Source:
    """A video, a folder of frames or a picture, and the part of it that is wanted."""

    path: Path
    onset: int | None = None
    offset: int | None = None
    fps: float | None = None  # of a folder; a video has its timestamps
    byte: int | None = None  # where the picture starts, in a table of pixels

    @property
    def is_still(self) -> bool:
        return self.byte is not None or (is_picture(self.path.name) and not self.path.is_dir())

    def frames(self) -> Iterator[Frame]:
        if self.byte is not None:
            yield Frame(1, 0.0, read_pixel_cell(self.path, self.byte))
        elif self.is_still:
            yield Frame(1, 0.0, read_picture(self.path))
        elif self.path.is_dir():
            yield from self._folder_frames()
        else:
            from mepipe.media.video import read_video

            yield from read_video(self.path, self.onset or 1, self.offset)

    def _folder_frames(self) -> Iterator[Frame]:
        names = numbered_frames(self.path)
        start = next(iter(names))
        for number, name in names.items():
            if (self.onset or 0) <= number <= (math.inf if self.offset is None else self.offset):
                try:
                    pixels = read_picture(self.path / name)
                except SampleError as error:
                    raise SampleError(f"frame {number}: {error}") from None
                yield Frame(number, (number - start) / self.fps if self.fps else math.nan, pixels)
