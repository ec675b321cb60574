"""Planting known facial motion, head sway and noise in a portrait: for the demo, the tests and the benchmarks."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

# Each movement pulls the skin round some landmarks: (landmark, dx, dy).
MOVEMENTS = {
    "brow-raise": ((19, 0, -1), (24, 0, -1)),
    "frown": ((21, 0.5, 0.85), (22, -0.5, 0.85)),
    "smile": ((48, -0.7, -0.7), (54, 0.7, -0.7)),
    "lip-drop": ((57, 0, 1),),
}


class Portrait:
    def __init__(self, picture: np.ndarray, landmarks: np.ndarray) -> None:
        self.picture, self.landmarks = picture, landmarks
        self.eye_distance = float(np.linalg.norm(landmarks[42:48].mean(0) - landmarks[36:42].mean(0)))
        self._grid = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in picture.shape[1::-1])))

    def pull(self, pulls: Iterable[tuple[int, float, float]], reach: float = 0.2) -> np.ndarray:
        """A smooth H x W x 2 field that is (dx, dy) at each landmark. `reach` is in eye distances."""
        field = np.zeros_like(self._grid)
        for landmark, dx, dy in pulls:
            squared = ((self._grid - self.landmarks[landmark]) ** 2).sum(-1, keepdims=True)
            field += np.exp(-squared / (2 * (reach * self.eye_distance) ** 2)) * np.array([dx, dy], np.float32)
        return field

    def render(
        self,
        field: np.ndarray | float,
        rng: np.random.Generator,
        *,
        sway: tuple[float, ...] = (0, 0, 0),
        light: float = 1,
        noise: float = 0,
    ) -> np.ndarray:
        """The portrait with its skin moved by `field`, then its head by `sway` (x, y, degrees)."""
        back = cv2.getRotationMatrix2D(self.landmarks[33].tolist(), sway[2], 1)
        back[:, 2] -= sway[:2]
        places = cv2.transform(self._grid, back)
        if isinstance(field, np.ndarray):
            places -= cv2.remap(field, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
        source = self.picture.astype(np.float32)
        frame = cv2.remap(source, places[..., 0], places[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        frame *= light
        if noise:
            frame += noise * rng.standard_normal(frame.shape, np.float32)
        return np.rint(frame).clip(0, 255).astype(np.uint8)


def rise_and_fall(times: Any, onset: float, offset: float) -> Any:
    """0 outside the event, and 1 at its middle."""
    return np.sin(np.pi * np.clip((times - onset) / (offset - onset), 0, 1)) ** 2
