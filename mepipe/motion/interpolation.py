"""Resampling a clip to a fixed number of frames."""

import numpy as np

_BLOCK = 1 << 18  # values converted at a time, so that they stay in cache


def interpolation_matrix(count: int, length: int, method: str = "tim") -> np.ndarray:
    """The `length` x `count` weights that turn input frames into output frames."""
    positions, frames = np.linspace(0, count - 1, length)[:, None], np.arange(count)
    if method == "tim":
        angles = np.pi * np.arange(1, count) / count
        return (1 + 2 * np.cos((positions + 0.5) * angles) @ np.cos(np.outer(angles, frames + 0.5))) / count
    if method == "linear":
        return np.maximum(1 - np.abs(positions - frames), 0)
    if method == "mean":
        edges = np.linspace(0, count, length + 1)[:, None]
        return np.maximum(np.minimum(edges[1:], frames + 1) - np.maximum(edges[:-1], frames), 0) * length / count
    raise ValueError(f"Unknown method {method!r}; choose from tim, linear, mean.")


def tim(frames: np.ndarray, length: int = 10, *, method: str = "tim") -> np.ndarray:
    """Resample along the first axis with the temporal interpolation model (Zhou, Zhao and Pietikäinen 2011).

    Parameters
    ----------
    frames : array, T x ...: pictures, landmarks or anything else
    length : the number of frames wanted
    method : "tim"; "linear", between the two nearest frames; or "mean", over equal shares of the clip

    Returns
    -------
    array, length x ...: rounded and clipped uint8 for uint8 input, and floats otherwise.
    """
    frames = np.asarray(frames)
    if frames.ndim == 0 or len(frames) == 0 or length < 1:
        raise ValueError(f"Need at least one frame in and out; got shape {frames.shape} and length {length}.")
    working = np.result_type(frames.dtype, np.float32)
    weights = interpolation_matrix(len(frames), length, method).astype(working)
    flat = frames.reshape(len(frames), -1)
    result = np.empty((length, flat.shape[1]), np.uint8 if frames.dtype == np.uint8 else working)
    step = max(_BLOCK // len(frames), 64)
    for start in range(0, flat.shape[1], step):
        block = weights @ flat[:, start : start + step].astype(working)
        result[:, start : start + step] = np.rint(block).clip(0, 255) if result.dtype == np.uint8 else block
    return result.reshape(length, *frames.shape[1:])
