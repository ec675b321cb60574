"""Sparse layers, computed as masked dense ones. The values are the same, and at these sizes it is quicker."""

import torch
from torch import nn
from torch.nn import functional


class SparseConv(nn.Conv2d):
    """3x3. At stride 1 the active sites stay as they are; at stride 2 a site is active if its window held one."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, 3, stride, 1)
        nn.init.kaiming_normal_(self.weight, nonlinearity="relu")  # nine layers have no normalisation between them

    def at_sites(self, values: torch.Tensor, active: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """`active` is B x 1 x H x W of zeros and ones, and `values` is zero where it is."""
        if self.stride[0] > 1:
            active = functional.max_pool2d(active, 3, self.stride[0], 1)
        return self(values) * active, active


class SparseNorm(nn.Module):
    """Batch normalisation over the active sites alone."""

    mean: torch.Tensor
    variance: torch.Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(channels, 1, 1)), nn.Parameter(torch.zeros(channels, 1, 1))
        self.register_buffer("mean", torch.zeros(channels, 1, 1))
        self.register_buffer("variance", torch.ones(channels, 1, 1))

    def forward(self, values: torch.Tensor, active: torch.Tensor) -> torch.Tensor:
        mean, variance = self.mean, self.variance
        if self.training:
            count = active.sum().clamp(min=1)
            mean = (values * active).sum((0, 2, 3))[:, None, None] / count
            variance = ((values - mean) ** 2 * active).sum((0, 2, 3))[:, None, None] / count
            self.mean.lerp_(mean.detach().float(), 0.1)
            self.variance.lerp_(variance.detach().float(), 0.1)
        return ((values - mean) * (variance + 1e-5).rsqrt() * self.weight + self.bias) * active


def active_mean(values: torch.Tensor, active: torch.Tensor) -> torch.Tensor:
    return values.sum((2, 3)) / active.sum((2, 3)).clamp(min=1)
