"""Optical strain."""

import numpy as np


def optical_strain(flow: np.ndarray) -> np.ndarray:
    """sqrt(ux^2 + vy^2 + (uy + vx)^2 / 2) of a flow ... x H x W x 2 (Shreve et al. 2011). Returns ... x H x W."""
    flow = np.asarray(flow, np.float32)
    if flow.ndim < 3 or flow.shape[-1] != 2:
        raise ValueError(f"Need a flow of shape H x W x 2; got {flow.shape}.")
    (uy, ux), (vy, vx) = (np.gradient(np.ascontiguousarray(flow[..., part]), axis=(-2, -1)) for part in (0, 1))
    return np.sqrt(ux**2 + vy**2 + (uy + vx) ** 2 / 2)
