"""The 68 landmarks: their groups, their mirror images, and the fixed face that crops are aligned to."""

import numpy as np

SIDE = 224  # tracking and landmarks work on crops of this size

BROWS, MOUTH, INNER = slice(17, 27), slice(48, 68), slice(17, 68)
EYES = (slice(36, 42), slice(42, 48))
STABLE = [27, 28, 29, 30, 31, 33, 35, 36, 39, 42, 45]  # nose and eye corners
RIGID = [0, 1, 2, 14, 15, 16, *STABLE]  # with the upper jaw line, which fixes the scale
MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1
]

# The mean of 24 neutral faces of the Face Research Lab London Set (DeBruine and Jones 2017, CC BY 4.0), made
# symmetric. The unit is the distance between the eyes, and the origin lies midway between them.
_LEFT_HALF = {
    0: (-1.12, 0.06), 1: (-1.09, 0.36), 2: (-1.05, 0.65), 3: (-0.99, 0.93), 4: (-0.91, 1.21), 5: (-0.76, 1.44),
    6: (-0.55, 1.63), 7: (-0.29, 1.76), 8: (0, 1.8), 17: (-0.94, -0.18), 18: (-0.81, -0.34), 19: (-0.6, -0.4),
    20: (-0.39, -0.39), 21: (-0.18, -0.32), 27: (0, -0.07), 28: (0, 0.11), 29: (0, 0.28), 30: (0, 0.47),
    31: (-0.2, 0.64), 32: (-0.11, 0.67), 33: (0, 0.69), 36: (-0.69, 0.01), 37: (-0.58, -0.08), 38: (-0.42, -0.07),
    39: (-0.29, 0.02), 40: (-0.43, 0.06), 41: (-0.58, 0.06), 48: (-0.4, 1.07), 49: (-0.25, 0.96), 50: (-0.11, 0.9),
    51: (0, 0.93), 57: (0, 1.22), 58: (-0.11, 1.21), 59: (-0.25, 1.17), 60: (-0.32, 1.07), 61: (-0.11, 1.03),
    62: (0, 1.04), 66: (0, 1.05), 67: (-0.11, 1.04),
}  # fmt: skip
EYE_DISTANCE = 0.39 * SIDE
_ORIGIN = np.array([(SIDE - 1) / 2, 0.265 * SIDE])
FACE_WIDTH = 2.24 * EYE_DISTANCE


def _template() -> np.ndarray:
    points = np.empty((68, 2))
    for index, (x, y) in _LEFT_HALF.items():
        points[index], points[MIRRORED[index]] = (x, y), (-x, y)
    return points * EYE_DISTANCE + _ORIGIN


TEMPLATE = _template()
# Where dlib's detector puts its box on the template face: left, top, right, bottom.
BOX = tuple(int(edge) for edge in (np.array([[-1.1, -0.61], [1.1, 1.6]]) * EYE_DISTANCE + _ORIGIN).ravel())
