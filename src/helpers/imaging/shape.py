"""pyradiomics' shape features, without comparing every pair of the surface's vertices.

That search for the diameters is most of its time on a vertebra, and its routine gives no area or
volume without it. So it meshes each kind of 2 x 2 x 2 block once, and the blocks are added up here.
Importing this loads pyradiomics.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import SimpleITK as sitk
from numba import njit
from numpy.typing import NDArray
from radiomics import cShape
from radiomics.shape import RadiomicsShape

from helpers.arrays import Floats


@lru_cache(maxsize=8)
def _blocks(spacing: tuple[float, ...]) -> Floats:
    """For each block: its area, its volume at the origin, and what a step along each axis adds.

    A mesh's volume is a sum of cones from the origin, so a block's share depends on its place.
    """

    def meshed(block: NDArray[Any]) -> Floats:
        return np.array(cShape.calculate_coefficients(block, np.array(spacing))[:2])

    rows = []
    for code in range(256):
        block = (code >> np.arange(8)).reshape(2, 2, 2) % 2 == 1
        own = meshed(block)
        # Doubling its first layer moves it one step, behind a block that is taken away again.
        steps = [
            meshed(block.take([0, 0, 1], axis)) - meshed(block.take([0, 0], axis)) - own
            for axis in range(3)
        ]
        rows.append([*own, *(volume for _, volume in steps)])
    return np.array(rows)


def _area_and_volume(mask: NDArray[np.bool_], spacing: Floats) -> tuple[float, float]:
    codes: NDArray[Any] = mask.astype(np.uint8)  # a bit for each corner of a block
    codes = codes[:, :, :-1] | codes[:, :, 1:] << 1
    codes = codes[:, :-1] | codes[:, 1:] << 2
    codes = codes[:-1] | codes[1:] << 4
    surface = (codes > 0) & (codes < 255)
    parts = _blocks(tuple(spacing))[codes[surface]]
    return parts[:, 0].sum(), parts[:, 1].sum() + (parts[:, 2:] * np.argwhere(surface)).sum()


@njit(cache=True)
def _widest(points: Floats, radii: Floats, groups: NDArray[Any]) -> float:
    """The greatest distance within a group. Points come by group, and then by falling radius."""
    best = 0.0
    for i in range(len(points)):
        for j in range(i + 1, len(points)):
            if groups[j] != groups[i] or radii[i] + radii[j] < best:
                break
            a, b = points[i], points[j]
            best = max(best, np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2))
    return best


def _diameters(mask: NDArray[np.bool_], spacing: Floats) -> list[float]:
    """Within the planes across each axis, and then in space."""
    # A vertex lies halfway between a voxel inside and one outside.
    halves = np.vstack(
        [
            2 * np.argwhere(np.diff(mask, axis=axis)) + np.eye(3, dtype=int)[axis]
            for axis in range(3)
        ]
    )
    points = (halves - (halves.min(axis=0) + halves.max(axis=0)) / 2) * spacing / 2
    radii = np.linalg.norm(points, axis=1)
    falling, found = np.argsort(-radii), []
    for groups in (*halves.T, np.zeros(len(points), int)):
        order = falling[np.argsort(groups[falling], kind="stable")]
        found.append(_widest(points[order], radii[order], groups[order]))
    return found


class Shape(RadiomicsShape):
    """Its formulas, on the same mesh."""

    def _initSegmentBasedCalculation(self) -> None:
        mask = np.pad(sitk.GetArrayViewFromImage(self.inputMask) == self.label, 1)
        self.pixelSpacing = np.array(self.inputImage.GetSpacing()[::-1])
        self.labelledVoxelCoordinates = np.nonzero(mask)
        self.SurfaceArea, self.Volume = _area_and_volume(mask, self.pixelSpacing)
        self.diameters = _diameters(mask, self.pixelSpacing)
        places = self.labelledVoxelCoordinates * self.pixelSpacing[:, None]
        self.eigenValues = np.linalg.eigvalsh(np.cov(places, bias=True)).clip(0)
