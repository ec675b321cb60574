"""dlib's detector and its 68 landmarks."""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import cv2
import dlib
import numpy as np

from mepipe.face.pose import Pose, rescaling
from mepipe.face.predictor import ShapePredictor
from mepipe.face.template import BOX, INNER, SIDE, TEMPLATE

QUICK_PIXELS = 110_000  # a first look at this size finds the large faces that most recordings hold
THOROUGH_PIXELS = 2_500_000
DARK = 70  # a face's mean grey level


def grey(picture: np.ndarray) -> np.ndarray:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def _box_pose(left: float, top: float, right: float, bottom: float) -> Pose:
    return Pose.fit(np.reshape(BOX, (2, 2)), np.array([[left, top], [right, bottom]]))


class FaceFinder:
    def __init__(self, model: Path) -> None:
        self._predictor = ShapePredictor(model)

    @cached_property
    def _detector(self) -> Any:
        return dlib.get_frontal_face_detector()

    def landmarks(self, crop: np.ndarray) -> np.ndarray:
        """68 x 2 points of a face that is roughly aligned in a grey crop."""
        # The trees compare grey levels with fixed thresholds, so a dark face is brightened first.
        gain = DARK / max(cv2.mean(crop[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4])[0], 5)
        return self._predictor(cv2.convertScaleAbs(crop, alpha=gain) if gain > 1 else crop, BOX)

    def settle(self, picture: np.ndarray, rough: Pose) -> Pose:
        """From a rough pose to the one that lays the template on the face's landmarks."""
        for _ in range(2):
            rough = rough.after(Pose.fit(TEMPLATE[INNER], self.landmarks(grey(rough.crop(picture)))[INNER]))
        return rough

    def filling(self, picture: np.ndarray) -> Pose:
        """The pose of a face that is known to fill the picture."""
        height, width = picture.shape[:2]
        return self.settle(picture, _box_pose(0.05 * width, 0.12 * height, 0.95 * width, 0.97 * height))

    def sees_face(self, crop: np.ndarray) -> bool:
        return len(self._detector(cv2.resize(crop, (SIDE // 2, SIDE // 2), interpolation=cv2.INTER_AREA))) > 0

    def detect(self, picture: np.ndarray, *, thorough: bool = False) -> list[Pose]:
        """The faces in a picture, largest first."""
        plain = grey(picture)
        for view, to_picture in _views(plain, thorough):
            if boxes := sorted(self._detector(view), key=lambda box: -box.area()):
                rough = (_box_pose(box.left(), box.top(), box.right(), box.bottom()) for box in boxes)
                return [self.settle(plain, to_picture.after(pose)) for pose in rough]
        return []


def _resized(picture: np.ndarray, scale: float, margin: float = 0) -> tuple[np.ndarray, Pose]:
    view = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    border = round(margin * min(view.shape))
    view = cv2.copyMakeBorder(view, border, border, border, border, cv2.BORDER_REPLICATE)
    return view, rescaling(1 / scale).after(Pose(1, -border * (1 + 1j)))


def _views(picture: np.ndarray, thorough: bool) -> Iterator[tuple[np.ndarray, Pose]]:
    """Ever costlier views of a picture, each with its way back."""
    if min(picture.shape) < 16:
        return
    largest = (THOROUGH_PIXELS / picture.size) ** 0.5
    if not thorough:
        if picture.size > 2 * QUICK_PIXELS:
            yield _resized(picture, (QUICK_PIXELS / picture.size) ** 0.5)
        yield _resized(picture, min(1, largest))
        return
    # Enlarged for small faces, with a margin for tight crops and faces at the edge.
    view, back = _resized(picture, min(max(2, 160 / min(picture.shape)), largest), margin=0.15)
    yield view, back
    yield cv2.createCLAHE(3.0, (8, 8)).apply(view), back


@cache
def face_finder(model: Path) -> FaceFinder:
    """One finder per process: loading takes half a second."""
    return FaceFinder(model)
