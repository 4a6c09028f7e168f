"""A score's weights, from a PGS Catalog scoring file or a plain table."""

from pathlib import Path
from typing import Any

import pandas as pd

from helpers.errors import InputError
from helpers.tables import Column, Request, Schema, load
from helpers.tables.quoting import rows_phrase

MOST_VARIANTS = 100_000
BY_SEX = ["weight_female", "weight_male"]
_NOT_ADDITIVE = ("is_dominant", "is_recessive", "is_haplotype", "is_diplotype", "is_interaction")


def _optional(name: str, kind: Any, label: str, definition: str, *aliases: str) -> Column:
    return Column(name, kind, label, definition, required=False, blank="keep", aliases=aliases)


SCHEMA = Schema(
    (
        _optional("variant", "text", "Variant", "Its name", "rsID", "hm_rsID", "snp"),
        _optional("chromosome", "text", "Chromosome", "", "hm_chr", "chr_name", "chrom", "chr"),
        _optional("position", "count", "Position", "In the same build", "hm_pos", "chr_position", "pos"),
        Column("effect_allele", "text", "Effect allele", "The allele that a weight is for"),
        _optional("other_allele", "text", "Other allele", "", "hm_inferOtherAllele"),
        Column("effect_weight", "number", "Weight", "Per allele", required=False, aliases=("beta", "weight")),
        Column("weight_female", "number", "Weight in women", "In place of effect_weight", required=False),
        Column("weight_male", "number", "Weight in men", "In place of effect_weight", required=False),
    ),
    unique=(),
)  # fmt: skip
_FLAGS = Schema(tuple(_optional(name, "flag", name, "") for name in _NOT_ADDITIVE), unique=())


def locus(chromosome: pd.Series, position: pd.Series) -> pd.Series:
    """Places as "7:1234", however the chromosome is spelt. Blank where either part is."""
    name = chromosome.astype("string").str.upper().str.removeprefix("CHR").replace("23", "X")
    return (name + ":" + position.astype("Int64").astype("string")).fillna("").astype(object)


def read_weights(
    path: str | Path, columns: dict[str, Any] | None = None, encoding: str = ""
) -> pd.DataFrame:
    """One row a variant, indexed by its name or else its place.

    The columns are `locus`, `effect_allele`, `other_allele` (empty if unknown), `weight_female`
    and `weight_male`. A file with one weight gives it to both sexes.
    """
    name = Path(path).name
    table = load(Request(str(path), columns or {}, encoding), SCHEMA + _FLAGS).frame

    def refuse(wrong: pd.Series, what: str) -> None:
        if wrong.any():
            raise InputError(f"{name}: {rows_phrase(table.index[wrong])} {what}.")

    if len(table) > MOST_VARIANTS:
        raise InputError(f"{name} has more than {MOST_VARIANTS:,} variants, which is the limit.")
    if not set(BY_SEX) & set(table) and "effect_weight" in table:
        table = table.assign(**dict.fromkeys(BY_SEX, table["effect_weight"]))
    if not set(BY_SEX) <= set(table):
        raise InputError(
            f'{name} needs a column "effect_weight" (or "beta"), or both "weight_female" and '
            '"weight_male". Give an odds ratio as its logarithm.'
        )
    table = table.reindex(columns=[*SCHEMA.by_name, *_NOT_ADDITIVE])
    refuse(table[list(_NOT_ADDITIVE)].eq(1).any(axis=1), "an effect that is not per allele")

    found = table[BY_SEX].copy()
    for allele in ("other_allele", "effect_allele"):
        found.insert(0, allele, table[allele].astype("string").fillna("").str.upper())
    refuse(~found["effect_allele"].str.fullmatch("[ACGT]+"), "an allele not spelt in A, C, G and T")
    refuse(found["effect_allele"] == found["other_allele"], "the same allele twice")
    found.loc[found["other_allele"].str.contains("/"), "other_allele"] = ""  # several candidates
    found.insert(0, "locus", locus(table["chromosome"], table["position"]))
    names = table["variant"].astype(object).where(table["variant"].notna(), found["locus"])
    refuse(names == "", 'no "variant", and no "chromosome" and "position" either')
    refuse(names.str.lower().duplicated(keep=False), "the same variant")
    found = found.astype({"effect_allele": object, "other_allele": object})
    return found.set_axis(pd.Index(names, name="variant"))
