"""Similarity transforms from a crop to its source frame."""

from typing import NamedTuple

import cv2
import numpy as np

from mepipe.face.template import SIDE


def _complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


class Pose(NamedTuple):
    """With points as complex numbers, source = turn * crop + shift."""

    turn: complex
    shift: complex

    @classmethod
    def fit(cls, crop_points: np.ndarray, source_points: np.ndarray) -> "Pose":
        """The least-squares fit."""
        crop, source = _complex(crop_points), _complex(source_points)
        centred = crop - crop.mean()
        turn = complex(np.vdot(centred, source) / np.vdot(centred, centred))
        return cls(turn, complex(source.mean() - turn * crop.mean()))

    def after(self, inner: "Pose") -> "Pose":
        return Pose(self.turn * inner.turn, self.turn * inner.shift + self.shift)

    def inverse(self) -> "Pose":
        return Pose(1 / self.turn, -self.shift / self.turn)

    def apply(self, points: np.ndarray) -> np.ndarray:
        moved = self.turn * _complex(points) + self.shift
        return np.stack([moved.real, moved.imag], -1)

    def matrix(self) -> np.ndarray:
        a, b = self
        return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])

    def crop(self, picture: np.ndarray, side: int = SIDE) -> np.ndarray:
        """Cut out the face. A much larger face is sampled densely and averaged, which avoids aliasing."""
        dense = side * min(max(round(abs(self.turn) * SIDE / side), 1), 6)
        matrix = self.after(rescaling(SIDE / dense)).matrix()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        face = cv2.warpAffine(picture, matrix, (dense, dense), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return face if dense == side else cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)


def rescaling(factor: float) -> Pose:
    """From a picture to the same picture resized by `factor`, pixel centres being whole numbers."""
    return Pose(factor, (factor - 1) / 2 * (1 + 1j))
