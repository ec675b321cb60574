"""Dropout whose masks belong to the fold, so that a fold learns the same alone and among others."""

from functools import cache

import numpy as np
import torch
from torch import nn

OFFSETS = 1 << 20


@cache
def _windows(size: int, rate: float, device: torch.device) -> torch.Tensor:
    """Every mask is a window on one fixed random sequence. Copying one is also quicker than drawing it."""
    keep = np.random.default_rng(0).random(size + OFFSETS, np.float32) >= rate
    return (torch.from_numpy(keep).to(device) / (1 - rate)).unfold(0, size, 1)


class FoldDropout(nn.Module):
    offset: torch.Tensor  # set by the loop before each step

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.register_buffer("offset", torch.zeros(1, dtype=torch.long), persistent=False)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not self.training or not self.rate:
            return values
        mask = _windows(values.numel(), self.rate, values.device)[self.offset]
        return values * mask.view(values.movedim(1, -1).shape).movedim(-1, 1)


def use_fold_dropout(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, FoldDropout(child.p))
