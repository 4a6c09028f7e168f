"""A score's weights, from a PGS Catalog scoring file or a plain table."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError, listing
from helpers.tables import Column, Draft, Request, Schema, Table, headings, open_table
from helpers.tables.formats.limits import cut_short
from helpers.tables.quoting import rows_phrase

MOST_VARIANTS = 100_000
BY_SEX = ["weight_female", "weight_male"]
_NOT_ADDITIVE = ("is_dominant", "is_recessive", "is_haplotype", "is_diplotype", "is_interaction")
_RATIO = re.compile(r"\b(or|hr|rr|ratios?)\b")
_LOGARITHM = re.compile(r"\b(log\w*|ln\w*|beta)\b")
_WEIGHT = ("beta", "weight", "log OR", "OR", "HR", "odds ratio")


def _for(*sexes: str) -> list[str]:
    return [f"{name} {sex}" for name in _WEIGHT for sex in sexes]


def _optional(name: str, kind: Any, label: str, definition: str, *aliases: str) -> Column:
    return Column(name, kind, label, definition, required=False, blank="keep", aliases=aliases)


SCHEMA = Schema(
    (
        _optional("variant", "text", "Variant", "Its name", "rsID", "hm_rsID", "snp"),
        _optional("hm_rsID", "text", "Current name", "If it has had another"),
        _optional("chromosome", "text", "Chromosome", "", "hm_chr", "chr_name", "chrom", "chr"),
        _optional("position", "text", "Position", "In the same build", "hm_pos", "chr_position", "pos"),
        Column("effect_allele", "text", "Effect allele", "The allele that a weight is for", blank="keep"),
        _optional("other_allele", "text", "Other allele", "", "hm_inferOtherAllele"),
        _optional("effect_weight", "number", "Weight", "Per allele", *_WEIGHT),
        _optional("weight_female", "number", "Weight in women", "In place of effect_weight", *_for("women", "female")),
        _optional("weight_male", "number", "Weight in men", "In place of effect_weight", *_for("men", "male")),
        _optional("trait", "text", "Trait", "What a positive weight raises", "phenotype", "Disease/Trait"),
    ),
    unique=(),
)  # fmt: skip
_FLAGS = Schema(tuple(_optional(name, "flag", name, "") for name in _NOT_ADDITIVE), unique=())


def locus(chromosome: pd.Series, position: pd.Series) -> pd.Series:
    """Places as "7:1234", however the chromosome is spelt. Blank where either part is."""
    name = chromosome.astype("string").str.upper().str.removeprefix("CHR").replace("23", "X")
    return (name + ":" + position.astype("Int64").astype("string")).fillna("").astype(object)


def _header(table: Table) -> dict[str, str]:
    """The `#name=value` lines of a PGS Catalog file."""
    pairs = (re.fullmatch(r"#\s*(\w+)\s*=\s*(.*)", line) for line in table.preamble)
    return {pair[1].lower(): pair[2] for pair in pairs if pair}


def _as_logarithms(draft: Draft, name: str, kind: str) -> pd.Series:
    """Ratios multiply, so a score adds their logarithms. `kind` is what the file's header says."""
    found, values = draft.found, draft.frame[name]
    stated = found.entry(name).unit or f"{found.table.heading(found.sources[name])} {kind}"
    said, known = " ".join(headings.words(stated)), values.dropna()
    if _RATIO.search(said) and not _LOGARITHM.search(said):
        if not (known <= 0).any():
            found.notes.append(f"{found.sources[name]} holds ratios, so their logarithms are used.")
            return np.log(values)
        doubt = "is said to hold ratios, yet some are not above zero."
    elif (
        len(known) >= 5
        and known.min() > 0.25
        and 0.8 < known.median() < 1.3
        and known.nunique() > 2
    ):
        doubt = (
            "" if found.entry(name).unit else "lies around 1, as odds ratios do, and not around 0."
        )
    else:
        doubt = ""
    if doubt:
        found.complain(
            draft.schema.by_name[name], doubt, found.fix(name, "unit", note="odds ratio, or beta")
        )
    return values


def read_weights(
    path: str | Path, columns: dict[str, Any] | None = None, encoding: str = "", sheet: str = ""
) -> pd.DataFrame:
    """One row a variant, indexed by its name or else its place. Odds ratios become logarithms.

    The columns are `locus`, `effect_allele`, `other_allele` (empty if unknown), `weight_female`
    and `weight_male`; `names`, by any of which the variant is known; and `unusable`, which says
    why a row cannot count, or is empty. A file with one weight gives it to both sexes.
    `attrs["trait"]` is what the file's header says that the score is for, and `attrs["listed_for"]`
    what its column `trait` says. `attrs["notes"]` says how the file was read.
    """
    file = open_table(path, encoding, sheet)
    header, rows = _header(file), len(file.frame)
    if rows > MOST_VARIANTS:
        raise InputError(
            f"{file.name} has more than {MOST_VARIANTS:,} variants, which is the limit."
        )
    if (stated := header.get("variants_number", "")).isdecimal() and rows < int(stated):
        raise cut_short(
            Path(path), f"it holds {rows:,} of the {int(stated):,} variants that its header counts"
        )
    request = Request(str(path), columns or {}, columns_parameter="weight_columns")
    draft = Draft(file, SCHEMA + _FLAGS, request)
    draft.needs_one_of(
        *([BY_SEX] if set(BY_SEX) & set(draft.frame) else [["effect_weight"], BY_SEX])
    )
    draft.needs_one_of(["variant"], ["hm_rsID"], ["chromosome", "position"])
    for name in {"effect_weight", *BY_SEX} & set(draft.frame):
        draft.frame[name] = _as_logarithms(draft, name, header.get("weight_type", ""))
    try:
        table = draft.cohort().frame
    except InputError as error:  # no chapter can do without weights that it was given
        raise InputError(error.cause, *error.fixes) from None
    used = BY_SEX if set(BY_SEX) <= set(table) else ["effect_weight"]
    if used != BY_SEX:
        table = table.assign(**dict.fromkeys(BY_SEX, table["effect_weight"]))
    table = table.reindex(columns=[*SCHEMA.by_name, *_NOT_ADDITIVE])

    text = (
        table.filter(["effect_allele", "other_allele", "variant", "hm_rsID"])
        .astype("string")
        .fillna("")
        .astype(object)
    )
    effect, other = text["effect_allele"].str.upper(), text["other_allele"].str.upper()
    places = pd.to_numeric(table["position"], errors="coerce")
    found = pd.DataFrame(
        {
            "locus": locus(table["chromosome"], places.where(places % 1 == 0)),
            "effect_allele": effect,
            "other_allele": other.mask(other.str.contains("/"), ""),  # several candidates
            **table[BY_SEX],
            "names": (text["variant"] + ";" + text["hm_rsID"]).str.strip(";"),
        }
    )
    names = found["names"].str.partition(";")[0].replace("", None).fillna(found["locus"])
    faults = {
        "no name and no place": names == "",
        "an allele not spelt in A, C, G and T": ~effect.str.fullmatch("[ACGT]+"),
        "the same allele twice": effect == other,
        "no weight": found[BY_SEX].isna().any(axis=1),
        "an effect that is not per allele": table[list(_NOT_ADDITIVE)].eq(1).any(axis=1),
    }
    found["unusable"] = np.select(list(faults.values()), list(faults), "").astype(object)
    usable = found["unusable"] == ""
    if not usable.any():
        raise InputError(
            f"{file.name}: no row can be used. {rows_phrase(found.index[:1]).capitalize()} {found['unusable'].iloc[0]}."
        )

    # A place with three alleles has two rows. They are told apart by their alleles.
    shared = names.str.lower().duplicated(keep=False) & (found["other_allele"] != "")
    pairs = (
        np.minimum(effect, found["other_allele"]) + ":" + np.maximum(effect, found["other_allele"])
    )
    names = names.mask(shared, names + ":" + pairs)
    names = names.where(usable, "row " + names.index.astype(str))
    if (twice := names.str.lower().duplicated(keep=False)).any():
        raise InputError(f"{file.name}: {rows_phrase(table.index[twice])} the same variant.")
    found = found.set_axis(pd.Index(names, name="variant"))
    found.attrs["trait"] = header.get("trait_reported") or header.get("trait_mapped", "")
    found.attrs["listed_for"] = listing(table["trait"].dropna().unique(), rows + 1)
    read = [draft.found.sources[name] for name in used]
    found.attrs["notes"] = [f"The weights were read from {listing(read)}.", *draft.found.notes]
    return found
