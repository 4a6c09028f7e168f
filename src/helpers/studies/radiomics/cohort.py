"""Opens the cohort: the user's table with the files that it names, or synthetic women."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from helpers import tables
from helpers.errors import InputError
from helpers.imaging import label_scheme
from helpers.imaging.features import require_pyradiomics
from helpers.studies.radiomics import schema
from helpers.studies.radiomics.generator import generate
from helpers.studies.radiomics.scans import Files, Phantoms, Unmasked
from helpers.studies.radiomics.segmenting import FULL_TRAINING
from helpers.tables import Cohort, Column, Request, Schema

_NO_MASKS = (
    'It needs the columns "scan" and "mask", with the paths of each patient\'s CT scan and label '
    "map. To make label maps, run TotalSegmentator on each scan (TotalSegmentator -i scan.nii.gz "
    "-o mask.nii.gz --ml), and then add -p labels totalsegmentator. Or add -p labels network, and "
    "the book's own network makes them from the scans alone. It is far less tested."
)


class Settings(NamedTuple):
    """The synthetic women, and the training of the network that outlines their scans."""

    n: int
    seed: int
    effect: float
    training_scans: int
    training_steps: int


def _simulated(settings: Settings) -> Cohort:
    made = generate(settings.n, settings.seed, settings.effect)
    # The generator's FRAX is not FRAX, and is not called so.
    columns = (
        replace(c, label=c.label.replace("FRAX", "FRAX stand-in")) for c in schema.PATIENTS.columns
    )
    women = made.women.drop(columns="true_risk")
    scans = Phantoms(made, (settings.training_scans, settings.training_steps, settings.seed))
    cohort = Cohort(women, Schema(tuple(columns)), "synthetic", truth=made)
    return cohort.adding(scans=scans, features=pd.DataFrame())


def _unmasked(files: Files, women: pd.DataFrame, settings: Settings) -> Unmasked:
    """A brief training will do for drawings, but real scans never get less than the full one.

    Its seed is fixed, so that another `seed` for a split leaves the masks as they were.
    """
    asked = settings.training_scans, settings.training_steps
    scans, steps = map(max, asked, FULL_TRAINING, strict=True)
    rows = "row_" + women.index.astype(str).to_series(women.index)
    ids = tuple(women.get("id", rows).fillna(rows))
    return Unmasked(
        files.table.drop(columns="mask", errors="ignore"),
        files.labels,
        (scans, steps, 1),
        ids,
    )


def load(request: Request, labels: str, wanted: Schema, *, simulate: Settings) -> Cohort:
    """One row a patient, read as one of the `schema` module's tables.

    Linked are their `scans` and, for `FOR_MODELS`, any ready `features`, which make scans needless.
    """
    if not request.data:
        require_pyradiomics()
        return _simulated(simulate)
    table = tables.requested(request)
    names = [n for n in table.frame.columns if schema.FEATURE.search(n) and "diagnostics" not in n]
    ready = names if wanted is schema.FOR_MODELS else []
    if len(ready) > schema.MOST_FEATURES:
        raise InputError(
            f"The table has {len(ready):,} features. The limit is {schema.MOST_FEATURES:,}."
        )
    features = (Column(n, "number", n, required=False, blank="keep", own=True) for n in ready)
    draft = tables.Draft(table, wanted + Schema(tuple(features), siblings=tuple(names)), request)
    own_masks = labels.strip().lower() == "network"
    if not ready and own_masks:
        draft.needs_one_of(["scan"])
    elif not ready and {"scan", "mask"} <= set(draft.frame):
        try:
            label_scheme(labels)
        except InputError as error:
            draft.found.problem(error.cause, *error.fixes)
    elif not ready:
        draft.needs_one_of(["scan", "mask"])
        draft.found.problem(_NO_MASKS, need=True)
    read = draft.cohort()
    if not ready and wanted is not schema.FOR_HEIGHTS:
        require_pyradiomics()
    if ready and (featureless := read.frame.filter(ready).isna().all(axis=1)).any():
        read = read.without(featureless, "No feature at all")
    women = read.frame.drop(columns=ready, errors="ignore")
    scans = None if ready else Files.named_in(women, request.data, labels)
    if scans and own_masks:
        scans = _unmasked(scans, women, simulate)
        read = read.adding(
            f"The network learned from {scans.training[0]} drawn scans, for {scans.training[1]:,} steps.",
            "Your column of masks is not used, since `labels` is network." * ("mask" in women),
        )
    cohort = replace(read, frame=women, schema=wanted, reference=schema.in_the_paper())
    cohort = replace(cohort, files=scans.paths if scans else [])
    return cohort.adding(scans=scans, features=read.frame.filter(ready))
