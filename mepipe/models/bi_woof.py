"""Bi-weighted oriented optical flow."""

from dataclasses import dataclass

import numpy as np

from mepipe.errors import require_between
from mepipe.features.record import Features
from mepipe.models.histograms import direction_bins, grid_regions, region_sums
from mepipe.models.inputs import Input
from mepipe.models.svm import SvmModel


@dataclass(frozen=True)
class BiWoofHistograms(Input):
    costly = True

    blocks: int
    bins: int

    def reads(self) -> tuple[str, ...]:
        return ("flow",)

    def compute(self, features: Features) -> np.ndarray:
        u, v = np.moveaxis(features("flow")["apex_flow"][:].astype(np.float32), -1, 0)
        regions, strain = grid_regions(len(u), self.blocks), features("flow")["apex_strain"][:].astype(np.float32)
        sums = region_sums(regions, self.blocks**2, direction_bins(u, v, self.bins), self.bins, np.hypot(u, v))
        weighted = sums * (np.bincount(regions.ravel(), strain.ravel()) / np.bincount(regions.ravel()))[:, None]
        return np.sqrt(weighted / (weighted.sum() + 1e-12)).ravel().astype(np.float32)


@dataclass(frozen=True)
class BiWoof(SvmModel):
    source = "Liong, See, Wong and Phan 2018, Less is more: micro-expression recognition from video using apex frame"

    blocks: int = 5
    bins: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between(self, 1, 32, "blocks", "bins")

    def inputs(self) -> dict[str, Input]:
        return {"histograms": BiWoofHistograms(self.blocks, self.bins)}
