"""Three of SciPy's image operations, with its results in a fraction of its time.

SciPy's routines are general, and copy each line of an image before they work on it.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

Volume = NDArray[np.float32]


def shrink(mask: NDArray[np.bool_], reach: ArrayLike) -> NDArray[np.bool_]:
    """`ndimage.minimum_filter` of a mask, over a box that reaches this far along each axis."""
    mask = mask.copy()
    for axis, steps in enumerate(np.broadcast_to(reach, mask.ndim)):
        along = np.moveaxis(mask, axis, 0)
        for _ in range(steps):
            before = along.copy(order="K")
            along[1:] &= before[:-1]
            along[:-1] &= before[1:]
    return mask


@njit(cache=True)
def _weighted(values: NDArray[Any], weights: NDArray[Any], step: int) -> NDArray[Any]:
    """Each value mixed with those whole steps to either side, in SciPy's order of adding."""
    out, reach = values.copy(), len(weights) // 2
    for start in range(reach * step, len(values) - reach * step, 1024):
        end = min(start + 1024, len(values) - reach * step)
        total = values[start:end] * weights[reach]
        for k in range(reach, 0, -1):
            before, after = values[start - k * step :], values[start + k * step :]
            for i in range(end - start):
                total[i] += (np.float64(before[i]) + after[i]) * weights[reach - k]
        for i in range(end - start):
            out[start + i] = total[i]
    return out


def blur(volume: NDArray[Any], sigma: ArrayLike, radius: int | None = None) -> NDArray[Any]:
    """`ndimage.gaussian_filter` of floating-point values."""
    sigmas = np.broadcast_to(sigma, volume.ndim).tolist()
    radii = [int(4 * each + 0.5) if radius is None else radius for each in sigmas]
    padded = np.pad(np.ascontiguousarray(volume), [(r, r) for r in radii], "symmetric")
    values = padded.ravel()
    for each, r, stride in zip(sigmas, radii, padded.strides, strict=True):
        weights = np.exp(-0.5 / (each * each) * np.arange(-r, r + 1) ** 2)
        values = _weighted(values, weights / weights.sum(), stride // padded.itemsize)
    inner = tuple(slice(r, r + side) for r, side in zip(radii, volume.shape, strict=True))
    return values.reshape(padded.shape)[inner].copy()


@njit(cache=True)
def plane(
    volume: Volume, centre: NDArray[Any], down: NDArray[Any], across: NDArray[Any], at: NDArray[Any]
) -> Volume:
    """`ndimage.map_coordinates(order=1)` at centre + at[i] down + at[j] across, and 0 outside.

    The volume's faces must be 0 as well.
    """
    out = np.zeros((len(at), len(at)), np.float32)
    for i in range(len(at)):
        for j in range(len(at)):
            x = down[0] * at[i] + across[0] * at[j] + centre[0]
            y = down[1] * at[i] + across[1] * at[j] + centre[1]
            z = down[2] * at[i] + across[2] * at[j] + centre[2]
            a, b, c = volume.shape
            if 0 <= x < a - 1 and 0 <= y < b - 1 and 0 <= z < c - 1:
                a, b, c, total = int(x), int(y), int(z), 0.0
                for p, share_p in ((a, a + 1 - x), (a + 1, x - a)):
                    for q, share_q in ((b, b + 1 - y), (b + 1, y - b)):
                        line = volume[p, q, c] * (c + 1 - z) + volume[p, q, c + 1] * (z - c)
                        total += share_p * share_q * line
                out[i, j] = total
    return out
