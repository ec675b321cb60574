"""Dual TV-L1 optical flow: the presets and the pyramid."""

from dataclasses import dataclass

import cv2
import numpy as np

from mepipe.motion.tvl1_kernels import refine

SMALLEST_SIDE = 16


@dataclass(frozen=True)
class Preset:
    scales: int
    scale_step: float
    warps: int
    finest_warps: int
    rounds: int  # per warp; each starts with a median filter
    steps: int  # per round, a multiple of steps_per_check
    steps_per_check: int
    epsilon: float = 0.01
    tau: float = 0.25
    data_weight: float = 0.15
    theta: float = 0.3


PRESETS = {
    "opencv": Preset(scales=5, scale_step=0.8, warps=5, finest_warps=5, rounds=10, steps=30, steps_per_check=1),
    "default": Preset(scales=4, scale_step=0.6, warps=3, finest_warps=2, rounds=2, steps=20, steps_per_check=4),
}


def _pyramid(image: np.ndarray, preset: Preset) -> list[np.ndarray]:
    levels = [np.ascontiguousarray(image, np.float32)]
    while len(levels) < preset.scales and round(min(levels[-1].shape) * preset.scale_step) >= SMALLEST_SIDE:
        levels.append(cv2.resize(levels[-1], None, fx=preset.scale_step, fy=preset.scale_step))
    return levels[::-1]


def tvl1(first: np.ndarray, second: np.ndarray, preset: str = "default") -> np.ndarray:
    """Dense optical flow from `first` to `second` (Zach, Pock and Bischof 2007).

    Parameters
    ----------
    first, second : uint8 arrays, H x W
    preset : "opencv" follows `cv2.optflow.DualTVL1OpticalFlow` at its defaults; "default" uses
        a shorter pyramid and fewer warps, and is as accurate on faces.

    Returns
    -------
    float32 array, H x W x 2: x then y, in pixels, with second(p + flow(p)) = first(p).
    """
    if preset not in PRESETS:
        raise ValueError(f"Unknown preset {preset!r}; choose from {', '.join(PRESETS)}.")
    first, second = np.asarray(first), np.asarray(second)
    if first.ndim != 2 or first.shape != second.shape or min(first.shape) < 2:
        raise ValueError(f"Need two grey pictures of one size, at least 2x2; got {first.shape} and {second.shape}.")
    if first.dtype != np.uint8 or second.dtype != np.uint8:
        raise ValueError(f"Need uint8 pictures (grey levels 0..255); got {first.dtype} and {second.dtype}.")
    chosen = PRESETS[preset]
    flow = None
    for source, target in zip(_pyramid(first, chosen), _pyramid(second, chosen), strict=True):
        if flow is None:
            flow = np.zeros((2, *source.shape), np.float32)
        else:
            flow = np.stack([cv2.resize(part / chosen.scale_step, source.shape[::-1]) for part in flow])
        warps = chosen.finest_warps if source.shape == first.shape else chosen.warps
        refine(
            *(source, target, flow, chosen.tau, chosen.data_weight, chosen.theta, chosen.epsilon),
            *(warps, chosen.rounds, chosen.steps, chosen.steps_per_check),
        )
    assert flow is not None
    return cv2.merge(list(flow))
