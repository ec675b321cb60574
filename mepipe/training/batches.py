"""Which samples a fold sees when, and getting them onto the device."""

import math
from collections.abc import Mapping

import numpy as np
import torch

from mepipe.training.data import Arrays, Data, Part


class Sampler:
    """One fold's training samples. Every batch is full, so folds of nearly equal size can step together."""

    def __init__(self, data: Data, part: Part, batch_size: int, balance: str, fraction: float) -> None:
        self.seed, self.watched = part.seed, part.watched
        names, labels = np.unique(data.labels[part.train], return_inverse=True)
        self.classes: list[str] = names.tolist()
        members = [np.flatnonzero(labels == label) for label in range(len(names))]
        if fraction < 1:
            rng = np.random.default_rng([part.seed, 1])
            members = [rng.permutation(each)[: math.ceil(fraction * len(each))] for each in members]
        counts = np.array([len(each) for each in members])
        if balance == "oversample":
            members = [np.resize(each, counts.max()) for each in members]
        chosen = np.concatenate(members)
        self.indices, self.labels = part.train[chosen], labels[chosen]
        self.class_weights = (counts.mean() / counts if balance == "weights" else np.ones(len(counts))).astype("f")
        self.batch_size = max(min(batch_size, len(chosen)), 2)  # batch statistics need two
        self.steps = math.ceil(len(chosen) / self.batch_size)

    @property
    def shape(self) -> tuple:
        """Folds of one shape can be trained together."""
        return tuple(self.classes), self.batch_size, self.steps

    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        """Steps x batch places in `indices`: all of them shuffled, then the first few again to fill the last batch."""
        return np.resize(rng.permutation(len(self.indices)), (self.steps, self.batch_size))


class Feeder:
    """Keeps the arrays on a GPU that has room for them; otherwise each batch is read as it is needed."""

    def __init__(self, arrays: Arrays, device: torch.device, *, keep: bool = True) -> None:
        self._arrays, self._device = arrays, device
        size = sum(array.nbytes for array in arrays.values())
        self._kept: Mapping[str, torch.Tensor] | None = None
        if keep and device.type == "cuda" and size < torch.cuda.mem_get_info(device)[0] / 4:
            self._kept = {name: torch.from_numpy(np.array(array)).to(device) for name, array in arrays.items()}

    def place(self, indices: np.ndarray) -> torch.Tensor:
        """Indices, put where `batch` needs them."""
        return torch.from_numpy(indices).to(self._device if self._kept else "cpu")

    def batch(self, indices: torch.Tensor) -> dict[str, torch.Tensor]:
        """Float32 tensors; uint8 pictures become 0..1."""
        if self._kept:
            raw = {name: tensor[indices] for name, tensor in self._kept.items()}
        else:
            at = indices.numpy()
            raw = {name: torch.from_numpy(np.asarray(a[at])).to(self._device) for name, a in self._arrays.items()}
        return {name: tensor / 255 if tensor.dtype == torch.uint8 else tensor.float() for name, tensor in raw.items()}
