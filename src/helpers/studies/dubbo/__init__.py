"""Ho-Le's thesis on the Dubbo cohort: a genetic score, bone loss, and a network for the hip."""

from helpers.genetics import genotypes, weights
from helpers.studies.dubbo.generator import Simulation, generate, true_risk
from helpers.studies.dubbo.intake import open_scans, open_study
from helpers.studies.dubbo.sample import write_sample
from helpers.studies.dubbo.schema import (
    COHORT,
    SCANS,
    SEXES,
    SITES,
    follow_up,
    in_unit,
    label,
    per_unit,
)
from helpers.studies.dubbo.study import Study, synthetic

SCHEMAS = {
    "cohort": COHORT,
    "scans": SCANS,
    "weights": weights.SCHEMA,
    "dosages": genotypes.SCHEMA,
}

__all__ = [
    "SCHEMAS",
    "SEXES",
    "SITES",
    "Simulation",
    "Study",
    "follow_up",
    "generate",
    "in_unit",
    "label",
    "open_scans",
    "open_study",
    "per_unit",
    "synthetic",
    "true_risk",
    "write_sample",
]
