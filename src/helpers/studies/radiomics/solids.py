"""A grid on which bones are drawn as rounded solids. Lengths are in mm, along left, back and up."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]


class Canvas:
    """The grid, and how deep each voxel lies in the nearest bone (negative outside)."""

    def __init__(self, grid: dict[str, Any]) -> None:
        self.voxel, self.shape = grid["voxel_mm"], (grid["slices"], grid["rows"], grid["columns"])
        z, y, x = np.ogrid[tuple(map(slice, self.shape))]
        self.axes = [(self.voxel * axis).astype(np.float32) for axis in (x, y, z)]
        self.depth = np.full(self.shape, -9, np.float32)
        self.owner = np.zeros(self.shape, np.uint8)
        self.in_body = np.zeros(self.shape, bool)

    def around(self, centre: Array, turn: Array, half: Array) -> tuple[Any, list[Array]]:
        """The voxels near a solid, and their coordinates in its own frame."""
        reach = np.abs(turn) @ half + 2
        ends = np.ceil([centre - reach, centre + reach] / np.array(self.voxel)).astype(int).clip(0)
        i, j, k = map(slice, *ends, strict=True)
        near = self.axes[0][:, :, i], self.axes[1][:, j], self.axes[2][k]
        x, y, z = (axis - float(at) for axis, at in zip(near, centre, strict=True))
        return (k, j, i), [a * x + b * y + c * z for a, b, c in turn.T.tolist()]

    def add(self, box: Any, depth: Array, label: int, *, body: bool) -> None:
        deeper = depth > self.depth[box]
        np.copyto(self.depth[box], depth, where=deeper)
        np.copyto(self.owner[box], label, where=deeper)
        if body:
            self.in_body[box] |= depth > 0

    def add_part(self, centre: Array, turn: Array, half: Array, label: int) -> None:
        box, local = self.around(centre, turn, half)
        radius = sum(np.abs(u / h) ** 3 for u, h in zip(local, half.tolist(), strict=True)) ** (
            1 / 3
        )
        self.add(box, (1 - radius) * float(half.min()), label, body=False)


@lru_cache(maxsize=64)
def turned(axes: str, *degrees: float) -> Array:
    return Rotation.from_euler(axes, degrees, degrees=True).as_matrix().reshape(3, 3)
