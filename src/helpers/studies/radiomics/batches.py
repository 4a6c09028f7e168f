"""The measurements of many scans, and what was wrong with any."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import SimpleITK as sitk

from helpers.errors import InputError, listing
from helpers.imaging import LEVELS, extract_features, measure_heights
from helpers.imaging.checks import check_scan, whole_levels, without_specks

#: With thicker slices, one voxel is a tenth of a vertebra's height.
COARSE_MM = 2.0


@dataclass(frozen=True)
class Extraction:
    """pyradiomics' settings. An empty `spacing` keeps each scan's own grid."""

    bin_width: float = 25.0
    spacing: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if len(self.spacing) not in (0, 1, 3):
            raise InputError(f"spacing takes one number or three; found {len(self.spacing)}.")


@dataclass(frozen=True)
class Reading:
    """What one scan gave: a row for each usable level, and what was wrong."""

    levels: pd.DataFrame | None
    problems: list[str]
    grid: dict[str, str | float] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    """Heights and any features, indexed by patient and level. A patient is a row of the table."""

    levels: pd.DataFrame
    #: Columns `patient`, `problem` and `left_out`.
    problems: pd.DataFrame
    grids: pd.DataFrame
    total: int
    #: If the network made the masks: each scan's `Outline`, under a name for its file.
    outlines: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, readings: Sequence[Reading], patients: Sequence[int], hint: str = "") -> Batch:
        each = dict(zip(patients, readings, strict=True))
        rows = [(i, text, r.levels is None) for i, r in each.items() for text in r.problems]
        problems = pd.DataFrame(rows, columns=["patient", "problem", "left_out"])
        usable = {i: r for i, r in each.items() if r.levels is not None}
        if not usable:
            lines = [f"- {p} (rows: {listing(g.patient)})" for p, g in problems.groupby("problem")]
            raise InputError("\n".join([f"No scan could be used.{hint}", *lines]))
        levels = pd.concat({i: r.levels for i, r in usable.items()}, names=["patient", "level"])
        return cls(levels, problems, pd.DataFrame([r.grid for r in usable.values()]), len(each))

    @property
    def patients(self) -> pd.Index:
        """Those with at least one usable level."""
        return self.levels.index.unique("patient")

    def problem_counts(self) -> pd.DataFrame:
        """Each problem, how many patients have it, and their rows in the table."""
        by_problem = self.problems.groupby("problem").agg(
            patients=("patient", "size"), left_out=("left_out", "all"), rows=("patient", listing)
        )
        return by_problem.rename(index=lambda text: text[0].upper() + text[1:])

    def cautions(self, extraction: Extraction | None = None) -> list[str]:
        """What the scans' grids mean for heights and, with an `extraction`, for features."""
        coarse = int((self.grids["slice_mm"] > COARSE_MM).sum())
        doubts = {
            "The masks come from a network that learned only from drawings, and has been tried on one "
            "real lumbar scan. Check each in `private/contact_sheet.png`.": self.outlines,
            f"In {coarse:,} of the scans, slices are over {COARSE_MM:g} mm apart. Height ratios are "
            "then uncertain by 0.1 or more, so have a reader confirm each fracture.": coarse,
            "The scans differ in voxel size, which changes texture features. Resample them to one "
            "size with the parameter `spacing`.": extraction
            and not extraction.spacing
            and self.grids["spacing"].nunique() > 1,
            "The scans are stored with their axes in different orders, so pyradiomics' three 2D "
            "diameters lie in different planes. Save all scans in one orientation.": extraction
            and self.grids["axes"].nunique() > 1,
        }
        return [text for text, applies in doubts.items() if applies]


def _grid(image: sitk.Image) -> dict[str, str | float]:
    letters = sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(image.GetDirection())
    axes = letters.translate(str.maketrans("RAI", "LPS"))
    spacing = " ".join(f"{mm:.2f}" for mm in image.GetSpacing())
    return {
        "axes": axes,
        "spacing": spacing,
        "slice_mm": round(image.GetSpacing()[axes.index("S")], 2),
    }


def measure(
    image: sitk.Image | None,
    mask: sitk.Image,
    labels: dict[str, int],
    extraction: Extraction | None,
    heights: pd.DataFrame | None = None,
) -> Reading:
    """Check one scan, and measure its whole levels."""
    if image is None:
        mask = without_specks(mask, labels)
        whole, problems = whole_levels(mask, labels)
        labels = {level: labels[level] for level in whole}
    else:
        mask, labels, problems = check_scan(image, mask, labels)
    table = measure_heights(mask, labels) if heights is None else heights.loc[list(labels)]
    problems += [f"{level} has no body to measure" for level in table.index[table["Hm"].isna()]]
    table = table.dropna()
    if table.empty:
        return Reading(None, problems)
    if extraction and image is not None:
        usable = {level: labels[level] for level in table.index}
        settings = {"bin_width": extraction.bin_width, "spacing": extraction.spacing or None}
        table = table.join(extract_features(image, mask, usable, **settings))  # type: ignore[arg-type]
    return Reading(table, problems, _grid(mask))


def feature_table(levels: pd.DataFrame, fractured: pd.Series) -> pd.DataFrame:
    """A row a patient: each unfractured level's features, such as `L1_glcm_Imc1`, and their mean."""
    values = levels.filter(like="original_").rename(columns=lambda n: n.removeprefix("original_"))
    values = values.mask(fractured, axis=0)
    level = values.index.get_level_values("level")
    parts = {name: values[level == name].droplevel("level") for name in LEVELS}
    parts["mean"] = values.groupby("patient").mean()
    table = pd.concat([part.add_prefix(f"{name}_") for name, part in parts.items()], axis=1)
    return table.sort_index()
