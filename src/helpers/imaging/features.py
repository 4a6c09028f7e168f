"""pyradiomics' 107 default features, for each label of a mask."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk

from helpers.errors import InputError, Unavailable, listing
from helpers.imaging.checks import on_grid
from helpers.imaging.reading import MOST_VOXELS, read_image, read_mask
from helpers.imaging.regions import boxes, crop, enclosing

#: The texture matrices grow with the square of this.
MOST_GREY_LEVELS = 2048
#: A cubic B-spline feels a voxel this far away only in the 14th digit.
_SPLINE_REACH = 24
_GREY_FAMILIES = ("firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm")


def require_pyradiomics() -> None:
    if not find_spec("radiomics"):
        raise Unavailable(
            "It needs pyradiomics, which needs a C compiler. Install one (Debian or Ubuntu: `apt install "
            "build-essential`; macOS: `xcode-select --install`; Windows: Microsoft's C++ Build Tools), "
            "and run `python make.py setup` again."
        )


def _resampled(
    image: sitk.Image, mask: sitk.Image, labels: list[int], spacing: Sequence[float]
) -> tuple[sitk.Image, sitk.Image]:
    """The region of all labels on the grid that pyradiomics would choose, by its B-splines."""
    from radiomics import imageoperations

    if len(spacing) != 3 or not all(0 < mm < math.inf for mm in spacing):
        raise InputError("The spacing to resample to is one or three positive numbers, in mm.")
    if np.allclose(image.GetSpacing(), spacing):
        return image, mask
    region = enclosing(boxes(mask, labels).values())
    sides = np.array([s.stop - s.start for s in region]) * image.GetSpacing()
    if np.prod(sides / spacing) > MOST_VOXELS:
        raise InputError(f"that spacing would give over {MOST_VOXELS:,} voxels, which is the limit")
    every = sitk.Image(mask.GetSize(), sitk.sitkUInt8)
    every.CopyInformation(mask)
    every[region] = 1
    grid, _ = imageoperations.resampleImage(
        every, every, resampledPixelSpacing=list(spacing), interpolator=sitk.sitkNearestNeighbor
    )
    near = crop(image, region, _SPLINE_REACH)
    return sitk.Resample(near, grid, sitk.Transform(), sitk.sitkBSpline), on_grid(mask, grid)


def _features(image: sitk.Image, mask: sitk.Image, bin_width: float) -> dict[str, float]:
    from radiomics import getFeatureClasses

    from helpers.imaging.shape import Shape

    families = {"shape": Shape} | {name: getFeatureClasses()[name] for name in _GREY_FAMILIES}
    return {
        f"original_{family}_{name}": float(np.real(value))  # an eigenvalue may come as complex
        for family, measure in families.items()
        for name, value in measure(image, mask, binWidth=bin_width).execute().items()
    }


def extract_features(
    image: sitk.Image | str | Path,
    mask: sitk.Image | str | Path,
    labels: Iterable[int] | Mapping[str, int],
    *,
    bin_width: float = 25,
    spacing: float | Sequence[float] | None = None,
) -> pd.DataFrame:
    """A row for each label, with pyradiomics' columns, such as `original_glcm_Imc1`.

    `labels` lists the numbers, or maps row names to them. Values are grouped in bins of
    `bin_width`, after resampling to `spacing` mm if that is given. A mask on another grid is moved
    to the image's. The values are plain pyradiomics'; the time is saved by handing it only the box
    around each label, and by a shorter search for the diameters. After resampling they can differ
    where a new voxel lies exactly between two old ones, a tie that rounding error settles in both.
    """
    require_pyradiomics()
    import radiomics

    radiomics.logger.setLevel(logging.ERROR)
    image = image if isinstance(image, sitk.Image) else read_image(image)
    mask = on_grid(mask if isinstance(mask, sitk.Image) else read_mask(mask), image)
    named = labels if isinstance(labels, Mapping) else {label: label for label in labels}
    numbers = [int(label) for label in named.values()]
    if not 0 < bin_width < math.inf:
        raise InputError(f"The bin width must be a positive number; found {bin_width}.")
    found = boxes(mask, numbers)
    if spacing is not None and found:
        sides = np.repeat(spacing, 3 if np.size(spacing) == 1 else 1).tolist()
        image, mask = _resampled(image, mask, numbers, sides)
        found = boxes(mask, numbers)
    if absent := [label for label in numbers if label not in found]:
        raise InputError(f"the mask has no label {listing(absent)} within the scan")

    rows = []
    for label in numbers:
        part, inside = crop(image, found[label]), crop(mask, found[label]) == label
        inside.CopyInformation(part)
        values = sitk.GetArrayViewFromImage(part)[sitk.GetArrayViewFromImage(inside) > 0]
        if not np.ptp(values.astype(float)) / bin_width <= MOST_GREY_LEVELS:
            raise InputError(f"label {label} has blank values, or over {MOST_GREY_LEVELS:,} bins")
        if sum(side > 1 for side in part.GetSize()) < 2:
            raise InputError(f"label {label} is a single voxel or line, which has no texture")
        rows.append(_features(part, inside, bin_width))
    return pd.DataFrame(rows, pd.Index(list(named), name="label"))
