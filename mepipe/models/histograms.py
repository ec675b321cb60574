"""Direction histograms by region, which the hand-crafted descriptors share."""

import cv2
import numpy as np


def direction_bins(x: np.ndarray, y: np.ndarray, bins: int) -> np.ndarray:
    """Bin 0 is centred on the x axis."""
    return np.rint(np.arctan2(y, x) * (bins / (2 * np.pi))).astype(int) % bins


def region_sums(regions: np.ndarray, count: int, bin_of: np.ndarray, bins: int, weights: np.ndarray) -> np.ndarray:
    """count x bins sums of `weights`. Pixels of region -1 are left out."""
    cells = ((regions + 1) * bins + bin_of).ravel()
    return np.bincount(cells, weights.ravel(), (count + 1) * bins).reshape(-1, bins)[1:]


def grid_regions(side: int, blocks: int) -> np.ndarray:
    along = np.arange(side) * blocks // side
    return along[:, None] * blocks + along


def landmark_regions(landmarks: np.ndarray, sites: list[tuple[int, ...]], side: int) -> np.ndarray:
    """Each pixel of the face goes to the nearest site, a site being the mean of some landmarks."""
    centres = np.array([landmarks[list(site)].mean(0) for site in sites], np.float32)
    y, x = np.mgrid[:side, :side].astype(np.float32)
    nearest = ((x[..., None] - centres[:, 0]) ** 2 + (y[..., None] - centres[:, 1]) ** 2).argmin(-1)
    outline = np.vstack([landmarks, landmarks[17:27] - (0, 0.08 * side)]).round().astype(np.int32)
    inside = cv2.fillConvexPoly(np.zeros((side, side), np.uint8), cv2.convexHull(outline), (1,))
    return np.where(inside, nearest, -1)
