"""Measures many scans, one patient a task. Each result is cached, so a stopped batch resumes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import SimpleITK as sitk

from helpers.cache import cached
from helpers.errors import InputError, listing
from helpers.imaging import LEVELS, extract_features, label_scheme, measure_heights
from helpers.imaging.checks import check_scan, whole_levels
from helpers.imaging.levels import NUMBERED
from helpers.imaging.morphometry import HEIGHTS, RATIOS
from helpers.imaging.network import Network
from helpers.imaging.reading import read_image, read_mask
from helpers.parallel import starmap
from helpers.studies.radiomics.phantom import Spine
from helpers.studies.radiomics.segmenting import examine, scan_and_mask

NO_MASKS = (
    'The table needs the columns "scan" and "mask", with the paths of each patient\'s CT scan and '
    "label map. The book's network knows only synthetic scans, so it is never applied to real ones. "
    "To make label maps, run TotalSegmentator on each scan (TotalSegmentator -i scan.nii.gz "
    "-o mask.nii.gz --ml), and then add -p labels totalsegmentator"
)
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

    @classmethod
    def of(cls, readings: Sequence[Reading], patients: Sequence[int], hint: str = "") -> "Batch":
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


def _measure(
    image: sitk.Image | None,
    mask: sitk.Image,
    labels: dict[str, int],
    extraction: Extraction | None,
    heights: pd.DataFrame | None = None,
) -> Reading:
    if image is None:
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


@cached
def _from_files(
    scan: Path | None, mask: Path, labels: dict[str, int], extraction: Extraction | None
) -> Reading:
    try:
        return _measure(read_image(scan) if scan else None, read_mask(mask), labels, extraction)
    except InputError as error:
        return Reading(None, [str(error)])


@cached
def _from_generator(
    spine: Spine, network: Network | None, extraction: Extraction, heights: pd.DataFrame | None
) -> Reading:
    try:
        return _measure(*scan_and_mask(spine, network), NUMBERED, extraction, heights)
    except InputError as error:
        return Reading(None, [str(error)])


def synthetic(spines: Sequence[Spine], network: Network | None, extraction: Extraction) -> Batch:
    """Heights and features from the network's masks or, without a network, from the true ones."""
    known = examine(network, spines)[HEIGHTS + RATIOS] if network else None
    tasks = [
        (spine, network, extraction, None if known is None else known.loc[patient])
        for patient, spine in enumerate(spines)
    ]
    readings = starmap(_from_generator, tasks)
    return Batch.of(readings, range(len(spines)), " Train the network for more steps.")


@dataclass(frozen=True)
class Files:
    """The scans and label maps that a user's table names, under its stated label scheme."""

    #: A row a patient, with a `Path` or None in each of `scan`, `mask` and `follow_up_mask`.
    table: pd.DataFrame
    labels: dict[str, int]

    @classmethod
    def named_in(cls, patients: pd.DataFrame, data: str, scheme: str) -> "Files":
        """Relative paths start at the folder of the table `data`."""
        if not {"scan", "mask"} <= set(patients):
            raise InputError(NO_MASKS)

        def located(cell: object) -> Path | None:
            text = cell.replace("\\", "/") if isinstance(cell, str) else ""
            return Path(data).parent / text if text else None

        columns = patients.filter(["scan", "mask", "follow_up_mask"])
        return cls(columns.map(located), label_scheme(scheme))

    @property
    def paths(self) -> list[Path]:
        """Every file named, once."""
        return list(dict.fromkeys(filter(None, self.table.to_numpy().ravel())))

    def measure(self, extraction: Extraction | None = None) -> Batch:
        """Each patient's heights and, with an `extraction`, features."""
        named = self.table[["scan", "mask"]].dropna()
        tasks = [(scan, mask, self.labels, extraction) for scan, mask in named.to_numpy()]
        found = dict(zip(named.index, starmap(_from_files, tasks), strict=True))
        unnamed = Reading(None, ["the scan or the mask is not named"])
        return Batch.of([found.get(row, unnamed) for row in self.table.index], self.table.index)

    def measure_follow_up(self) -> Batch | None:
        """Heights from the follow-up masks, if the table names any."""
        if "follow_up_mask" not in self.table:
            return None
        masks = self.table["follow_up_mask"].dropna()
        readings = starmap(_from_files, [(None, mask, self.labels, None) for mask in masks])
        return Batch.of(readings, masks.index, " These are the follow-up masks.")

    def open(self, patient: int) -> tuple[sitk.Image, sitk.Image]:
        """One patient's scan, and her mask on its grid."""
        image = read_image(self.table.loc[patient, "scan"])
        return image, check_scan(image, read_mask(self.table.loc[patient, "mask"]), self.labels)[0]


def feature_table(levels: pd.DataFrame, fractured: pd.Series) -> pd.DataFrame:
    """A row a patient: each unfractured level's features, such as `L1_glcm_Imc1`, and their mean."""
    values = levels.filter(like="original_").rename(columns=lambda n: n.removeprefix("original_"))
    values = values.mask(fractured, axis=0)
    level = values.index.get_level_values("level")
    parts = {name: values[level == name].droplevel("level") for name in LEVELS}
    parts["mean"] = values.groupby("patient").mean()
    table = pd.concat([part.add_prefix(f"{name}_") for name, part in parts.items()], axis=1)
    return table.sort_index()
