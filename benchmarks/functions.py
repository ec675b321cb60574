"""The other array functions, each beside the usual way to do it."""

from collections.abc import Callable
from typing import Any

import dlib
import numpy as np
import torch
from skimage.feature import local_binary_pattern
from torch.nn import functional

import mepipe
from benchmarks.common import ratio, show, timed
from mepipe.datasets.demo import demo_portrait
from mepipe.face.finder import face_finder, grey
from mepipe.face.model_file import landmark_model
from mepipe.face.template import BOX
from mepipe.models.sparse import SparseConv
from mepipe.motion.lbp import lbp_top


def tim_by_embedding(frames: np.ndarray, length: int) -> np.ndarray:
    """As the paper gives it: a singular value decomposition of the clip, and a path graph's curve."""
    count, flat = len(frames), frames.reshape(len(frames), -1).astype(float)
    u, s, vt = np.linalg.svd(flat - flat.mean(0), full_matrices=False)

    def curve(places: np.ndarray) -> np.ndarray:
        return np.cos(np.pi * np.outer(places + 0.5, np.arange(1, count)) / count)

    mapping = np.linalg.lstsq(curve(np.arange(count)), u * s)[0]
    result = curve(np.linspace(0, count - 1, length)) @ mapping @ vt + flat.mean(0)
    return np.rint(result).clip(0, 255).astype(np.uint8).reshape(length, *frames.shape[1:])


def residual_by_steps(frames: np.ndarray) -> np.ndarray:
    steps = np.diff(frames.astype(np.float32), axis=0)
    return np.sum([(len(steps) - index) * step for index, step in enumerate(steps)], 0)


def lbp_top_by_scikit_image(clip: np.ndarray, blocks: int = 5, reach: int = 4) -> np.ndarray:
    """It has one radius, so the time planes are cut from frames `reach` apart."""
    codes = np.empty((3, len(clip) - 2 * reach, clip.shape[1] - 2, clip.shape[2] - 2), int)
    for t in range(codes.shape[1]):
        trio = clip[t : t + 2 * reach + 1 : reach]
        codes[0, t] = local_binary_pattern(trio[1], 4, 1)[1:-1, 1:-1]
        codes[1, t] = [local_binary_pattern(trio[:, y], 4, 1)[1, 1:-1] for y in range(1, clip.shape[1] - 1)]
        codes[2, t].T[:] = [local_binary_pattern(trio[:, :, x], 4, 1)[1, 1:-1] for x in range(1, clip.shape[2] - 1)]
    ys, xs = (np.searchsorted(np.arange(n) * blocks // n, np.arange(blocks + 1)) for n in codes.shape[2:])
    cells = (plane[:, ys[y] : ys[y + 1], xs[x] : xs[x + 1]] for plane in codes for y, x in np.ndindex(blocks, blocks))
    return np.reshape([np.bincount(cell.ravel(), minlength=16) / cell.size for cell in cells], (3, blocks, blocks, 16))


def convolve_by_gathering(layer: SparseConv, values: torch.Tensor, active: torch.Tensor) -> torch.Tensor:
    sample, y, x = active[:, 0].nonzero().T
    padded = functional.pad(values, (1, 1, 1, 1)).permute(0, 2, 3, 1)
    windows = torch.stack([padded[sample, y + dy, x + dx] for dy, dx in np.ndindex(3, 3)], -1)
    result = values.new_zeros(len(values), *values.shape[2:], layer.out_channels)
    result[sample, y, x] = functional.linear(windows.flatten(1), layer.weight.flatten(1), layer.bias)
    return result.permute(0, 3, 1, 2)


def main() -> None:
    rng, rows = np.random.default_rng(0), []

    def compare(name: str, peer_name: str, ours: Callable, peer: Callable, *arguments: Any) -> None:
        (fast, result), (slow, expected) = (timed(each, *arguments, repeats=5) for each in (ours, peer))
        difference = float(np.abs(np.asarray(result, float) - np.asarray(expected, float)).mean())
        rows.append([name, peer_name, 1000 * fast, 1000 * slow, ratio(slow, fast), difference])

    for count in (12, 100):
        frames = rng.integers(256, size=(count, 224, 224, 3), dtype=np.uint8)
        compare(f"tim, {count} frames", "the paper's SVD form", mepipe.tim, tim_by_embedding, frames, 10)
        compare(f"residual_sum, {count} frames", "the paper's sum", mepipe.residual_sum, residual_by_steps, frames)
    for shape in ((10, 224, 224), (10, 64, 64), (30, 448, 448)):
        compare(
            f"LBP-TOP, {shape}",
            "scikit-image",
            lbp_top,
            lbp_top_by_scikit_image,
            rng.integers(256, size=shape, dtype=np.uint8),
        )
    finder, predictor = face_finder(landmark_model()), dlib.shape_predictor(str(landmark_model()))
    crops = [grey(finder.detect(p)[0].crop(p)) for p in (demo_portrait(subject).picture for subject in range(24))]
    compare(
        "landmarks, 24 faces",
        "dlib",
        lambda: [finder.landmarks(crop) for crop in crops],
        lambda: [[(point.x, point.y) for point in predictor(crop, dlib.rectangle(*BOX)).parts()] for crop in crops],
    )
    with torch.no_grad():
        active = (torch.rand(16, 1, 56, 56) < 0.3).float()
        values = (torch.randn(16, 32, 56, 56) * active).to(memory_format=torch.channels_last)
        name = "sparse convolution, 30% active"
        compare(
            name,
            "gathering",
            lambda conv, *x: conv.at_sites(*x)[0],
            convolve_by_gathering,
            SparseConv(32, 32),
            values,
            active,
        )
    show("Functions on one thread", ["Function", "Peer", "ms", "Peer ms", "Speed", "Mean difference"], rows)
