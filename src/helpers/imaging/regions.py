"""The small box around each label of a mask. Working inside it is what makes large scans fast."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

#: Slices along SimpleITK's axes, which are NumPy's in reverse.
Box = tuple[slice, ...]


def boxes(mask: sitk.Image, labels: Iterable[int]) -> dict[int, Box]:
    """The bounding box of each of these labels that the mask holds."""
    wanted, values = list(labels), sitk.GetArrayViewFromImage(mask)
    whole = values if values.dtype.kind in "iu" else np.rint(values).astype(np.int32)
    found = ndimage.find_objects(whole, max(wanted, default=1))
    return {label: found[label - 1][::-1] for label in wanted if label > 0 and found[label - 1]}


def enclosing(parts: Iterable[Box]) -> Box:
    """The smallest box that holds all of these."""
    axes = zip(*parts, strict=True)
    return tuple(slice(min(s.start for s in axis), max(s.stop for s in axis)) for axis in axes)


def _widened(box: Box, margin: int | Sequence[int], size: Sequence[int]) -> Box:
    sides = zip(box, np.broadcast_to(margin, 3).tolist(), size, strict=True)
    return tuple(slice(max(0, s.start - m), min(n, s.stop + m)) for s, m, n in sides)


def crop(image: sitk.Image, box: Box, margin: int | Sequence[int] = 0) -> sitk.Image:
    """The part of an image in a box, with a margin in voxels, at its own place in space."""
    box = _widened(box, margin, image.GetSize())
    return sitk.RegionOfInterest(image, [s.stop - s.start for s in box], [s.start for s in box])


def values_in(image: sitk.Image, box: Box, margin: int = 0) -> NDArray[Any]:
    """The same part as an array, where its place does not matter."""
    return sitk.GetArrayViewFromImage(image)[_widened(box, margin, image.GetSize())[::-1]].copy()
