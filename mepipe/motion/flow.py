"""The choice of optical flow method."""

import cv2
import numpy as np


def optical_flow(first: np.ndarray, second: np.ndarray, method: str = "tvl1", preset: str = "default") -> np.ndarray:
    """Grey uint8 H x W pictures in; float32 H x W x 2 out, x first, in pixels."""
    if method == "tvl1":
        from mepipe.motion.tvl1 import tvl1

        return tvl1(first, second, preset)
    flow = np.zeros((*first.shape, 2), np.float32)
    if np.array_equal(first, second):
        return flow  # Farneback would report motion at the edges
    if method == "farneback":
        return cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 3, 15, 3, 5, 1.2, 0)
    if method == "dis":
        return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, flow)
    if method == "opencv-tvl1":
        return cv2.optflow.DualTVL1OpticalFlow.create().calc(first, second, flow)
    raise ValueError(f"Unknown flow method {method!r}.")
