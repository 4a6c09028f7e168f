"""Vertebral heights from a mask, and the fractures that their ratios show."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from helpers.imaging.filters import plane
from helpers.imaging.regions import boxes, values_in

HEIGHTS = ["Ha", "Hm", "Hp"]
RATIOS = ["Ha/Hp", "Ha/Hm", "Hm/Hp"]
#: Height losses from which a fracture is moderate and severe, on Genant's scale.
MODERATE, SEVERE = 0.25, 0.40
#: Where the rims are measured, from the middle of the body (0) to its wall (1).
_RIM = (0.72, 0.92)
_STEP = 0.5
_OFFSETS = np.arange(-35, 35 + _STEP, _STEP)
_MIDDLE = len(_OFFSETS) // 2


class _Vertebra:
    """One vertebra's mask, to be sampled in the patient's space: left, back and up, in mm."""

    def __init__(self, inside: NDArray[np.bool_], mask: sitk.Image) -> None:
        self.inside = np.pad(inside.T, 1).astype(np.float32, order="C")
        self.spacing = np.array(mask.GetSpacing())
        self.to_space = np.reshape(mask.GetDirection(), (3, 3)) * self.spacing

    def body_centre(self) -> NDArray[Any]:
        """The middle of the thickest part. The arch and its processes are thin."""
        stride = np.maximum(1, np.round(2.5 / self.spacing - 0.01)).astype(int)
        coarse = np.pad(self.inside[tuple(slice(None, None, s) for s in stride)], 1)
        depth = ndimage.distance_transform_edt(coarse, self.spacing * stride)
        pieces, _ = ndimage.label(depth >= 0.6 * depth.max())
        body = pieces == 1 + np.argmax(np.bincount(pieces.ravel())[1:])
        return self.to_space @ ((np.argwhere(body).mean(axis=0) - 1) * stride)

    def section(self, centre: NDArray[Any], tilt: float, sides: list[float]) -> NDArray[Any]:
        """The body in a midline slab, front to back by bottom to top. The canal cuts off the arch."""
        axes = np.array(
            [[1, 0, 0], [0, np.cos(tilt), np.sin(tilt)], [0, -np.sin(tilt), np.cos(tilt)]]
        )
        to_index = np.linalg.inv(self.to_space)
        x, y, z = (to_index @ axis for axis in axes)
        middles = (to_index @ centre + side * x for side in sides)
        slab = np.mean([plane(self.inside, middle, y, z, _OFFSETS) for middle in middles], axis=0)
        pieces, count = ndimage.label(slab > 0.5)
        if not count:
            return 0 * slab
        near = pieces[_MIDDLE - 20 : _MIDDLE + 21].ravel()
        body = pieces == 1 + np.argmax(np.bincount(near, minlength=2)[1:])
        ends = (np.flatnonzero(body.any(axis))[[0, -1]] for axis in (1, 0))
        around = tuple(slice(max(0, first - 4), last + 5) for first, last in ends)
        return np.where(ndimage.binary_dilation(body[around], iterations=4), slab[around], 0)


def _profile(section: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Between the walls: the position from front (-1) to back (1), the height and its midpoint."""
    # Filled from end plate to end plate, so that a hollow wall does not shorten its columns.
    filled = np.minimum(
        np.maximum.accumulate(section, 1), np.maximum.accumulate(section[:, ::-1], 1)[:, ::-1]
    )
    height = filled.sum(axis=1) * _STEP
    within = np.flatnonzero(section.sum(axis=1) > 0.45 * section.sum(axis=1).max())
    if len(within) < 20:
        return np.empty(0), np.empty(0), np.empty(0)
    position = np.interp(np.arange(len(height)), within[[0, -1]], [-1, 1])
    kept = np.abs(position) <= _RIM[1]
    upward = _STEP * np.arange(section.shape[1])
    return position[kept], height[kept], filled[kept] @ upward * _STEP / height[kept].clip(1e-6)


def _heights(vertebra: _Vertebra) -> NDArray[Any]:
    centre, tilt = vertebra.body_centre(), 0.0
    for sides in ([0.0], [0.0], [0.0], [-3.0, -1.5, 0.0, 1.5, 3.0]):
        position, height, midpoint = _profile(vertebra.section(centre, tilt, sides))
        if not len(position):
            return np.full(3, np.nan)
        tilt += np.arctan(np.polyfit(_STEP * np.arange(len(midpoint)), midpoint, 1)[0])
    front, back = height[position <= -_RIM[0]].mean(), height[position >= _RIM[0]].mean()
    # The rims lie inside the walls, where a wedge shows only part of its loss.
    slope = (back - front) / sum(_RIM)
    middle = height[np.abs(position) <= 0.12].mean()
    return np.array([(front + back) / 2 - slope, middle, (front + back) / 2 + slope])


def measure_heights(mask: sitk.Image, labels: Mapping[str, int]) -> pd.DataFrame:
    """Anterior, middle and posterior heights in mm, and their ratios: a row for each named label.

    The mask may hold whole vertebrae or bodies, in any orientation and spacing. A midline section
    is turned until the body lies level. Its height is averaged over the middle and over each rim,
    and the line between the rims is extended to the walls. A label that is absent, or too small to
    measure, gets NaN.
    """
    found = boxes(mask, labels.values())
    rows = [
        _heights(_Vertebra(values_in(mask, found[label]) == label, mask))
        if label in found
        else np.full(3, np.nan)
        for label in labels.values()
    ]
    table = pd.DataFrame(rows, pd.Index(list(labels), name="level"), HEIGHTS, float)
    return table.assign(**{ratio: table[ratio[:2]] / table[ratio[3:]] for ratio in RATIOS})


def grade(heights: pd.DataFrame, height_loss: float = 0.2) -> pd.Series:
    """0 for no fracture, else 1 (mild), 2 (moderate) or 3 (severe), from the lowest ratio."""
    loss = (1 - heights[RATIOS].min(axis=1)).round(9)
    grades = (loss >= height_loss) * (1 + (loss >= MODERATE) + (loss >= SEVERE))
    return grades.where(loss.notna()).rename("grade")


def new_fractures(before: pd.DataFrame, after: pd.DataFrame, height_loss: float = 0.2) -> pd.Series:
    """Vertebrae that rose by a grade, and lost half of `height_loss` from a height between visits.

    Without the second condition, noise would carry a borderline vertebra over the line.
    """
    before, after = before.align(after, join="inner", axis=0)
    shrunk = (1 - after[HEIGHTS] / before[HEIGHTS]).max(axis=1) >= height_loss / 2
    return ((grade(after, height_loss) > grade(before, height_loss)) & shrunk).rename("new")
