"""Finding the apex of an aligned clip."""

import cv2
import numpy as np

from mepipe.face.template import BROWS, EYE_DISTANCE, EYES, INNER, MOUTH, SIDE

GRID = 56
BLINK_SECONDS = 0.45


def _expression_mask(landmarks: np.ndarray, side: int) -> np.ndarray:
    """The inner face without the eyes, so that a blink is no apex."""
    points, unit = landmarks * GRID / side, EYE_DISTANCE * GRID / SIDE
    mask = np.zeros((GRID, GRID), np.uint8)
    mouth = points[MOUTH]
    outline = np.vstack([points[INNER], points[BROWS] - (0, 0.2 * unit), 1.6 * mouth - 0.6 * mouth.mean(0)])
    chin = mouth.mean(0) + np.array([0, 0.45 * unit])
    cv2.fillConvexPoly(mask, cv2.convexHull(np.vstack([outline, chin]).round().astype(np.int32)), (1,))
    for eye in EYES:
        x, y = points[eye].mean(0).round().astype(int).tolist()
        cv2.ellipse(mask, (x, y), (round(0.33 * unit), round(0.22 * unit)), 0, 0, 360, (0,), -1)
    return mask.astype(np.float32)


def blinks(landmarks: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Which frames lie in a brief closing of the eyes. A lasting squint is an expression."""
    opening = (landmarks[:, [40, 41, 46, 47], 1] - landmarks[:, [38, 37, 44, 43], 1]).mean(1, dtype=np.float32)
    span = seconds[-1] - seconds[0]  # NaN where the frame rate is unknown
    window = min(round(BLINK_SECONDS * len(seconds) / span), len(seconds)) if span > 0 else len(seconds)
    usual = cv2.morphologyEx(opening[None], cv2.MORPH_CLOSE, np.ones((1, window | 1), np.uint8))[0]
    closing = opening < 0.92 * usual
    run = np.cumsum(~closing)
    return closing & np.isin(run, run[opening < 0.72 * usual])


def _bridged(curve: np.ndarray, blinking: np.ndarray) -> np.ndarray:
    """A blink also tugs at the brows, so a curve is drawn straight across it."""
    kept = np.flatnonzero(~blinking | (np.arange(len(curve)) == 0))
    return np.interp(np.arange(len(curve)), kept, curve[kept]).astype(np.float32)


def motion_curve(frames: np.ndarray, landmarks: np.ndarray, blinking: np.ndarray) -> np.ndarray:
    """How far each RGB frame's face differs from the first's, in grey levels, light and eyes aside."""
    mask = _expression_mask(landmarks[0], frames.shape[1])
    cover = cv2.blur(mask, (9, 9)) + 1e-6

    def detail(frame: np.ndarray) -> tuple[np.ndarray, float]:
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(np.float32)
        small = cv2.resize(grey, (GRID, GRID), interpolation=cv2.INTER_AREA) * mask
        return small - mask * cv2.blur(small, (9, 9)) / cover, float(small.sum()) + 1

    first, light = detail(frames[0])
    changes = (np.linalg.norm(each * (light / level) - first) for each, level in map(detail, frames))
    return _bridged(np.fromiter(changes, np.float32) / np.sqrt(mask.sum() + 1), blinking)


def _lbp_curve(frames: np.ndarray, landmarks: np.ndarray, blinking: np.ndarray) -> np.ndarray:
    """Liong et al. 2015: the change of LBP histogram in whichever of three regions changes most."""
    from mepipe.motion.lbp import lbp_codes

    first, margin = landmarks[0], 0.04 * frames.shape[1]
    curves = []
    for points in (first[np.r_[17:22, 36:42]], first[np.r_[22:27, 42:48]], first[MOUTH]):
        left, top = (points.min(0) - margin).clip(0, frames.shape[1] - 4).astype(int)
        right, bottom = np.maximum(points.max(0) + margin, (left + 4, top + 4)).astype(int)
        patches = (cv2.cvtColor(frame[top:bottom, left:right], cv2.COLOR_RGB2GRAY) for frame in frames)
        counts = np.array([np.bincount(lbp_codes(patch).ravel(), minlength=256) for patch in patches], float)
        counts /= np.linalg.norm(counts, axis=1, keepdims=True)
        curves.append(1 - counts @ counts[0])
    return max((curve * ~blinking for curve in curves), key=np.max)


def _divide_and_conquer(curve: np.ndarray) -> int:
    padded = np.pad(curve, 1)
    peaks = np.where((curve >= padded[:-2]) & (curve >= padded[2:]), curve, 0)
    start, stop = 1, len(curve)
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (start, middle) if peaks[start:middle].sum() >= peaks[middle:stop].sum() else (middle, stop)
    return start


def find_apex(frames: np.ndarray, landmarks: np.ndarray, blinking: np.ndarray, curve: np.ndarray, method: str) -> int:
    """The apex's index, never 0. `curve` is the clip's `motion_curve`."""
    if method == "middle":
        return len(frames) // 2
    if method == "lbp":
        return _divide_and_conquer(_lbp_curve(frames, landmarks, blinking))
    # One odd frame, such as a flash or a decoding fault, is no apex; a true peak has high neighbours.
    padded = np.pad(curve, 1, mode="edge")
    padded[-1] = curve[-2] if len(curve) > 2 else curve[-1]
    return 1 + int(np.argmax(np.minimum(curve, 1.5 * np.maximum(padded[:-2], padded[2:]))[1:]))
