"""Writes a small synthetic cohort as the four files that a user would bring."""

from pathlib import Path

from helpers.published import settings
from helpers.studies.dubbo.generator import generate


def write_sample(folder: Path) -> None:
    """The cohort, its dosages, their weights and its scans."""
    made = generate(**settings("dubbo")["sample"])
    variants = made.genotypes.variants
    dosages = made.genotypes.dosages.set_axis(variants["name"] + "_" + variants["counted"], axis=1)
    tables = {
        "sample": made.people,
        "dosages": dosages.astype("Int64").rename_axis("id").reset_index(),
        "weights": made.weights.drop(columns="locus").reset_index().assign(trait="BMD"),
        "scans": made.scans,
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
