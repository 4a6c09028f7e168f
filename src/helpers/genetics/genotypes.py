"""The genotypes at a score's variants, from PLINK files, a VCF or a table of dosages."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.genetics.weights import locus
from helpers.tables import Column, Request, Schema, cells, read_table, validate
from helpers.tables.quoting import rows_phrase
from helpers.tables.reading import marks_in

#: People times variants of the score.
MOST_CALLS = 200_000_000
_PLINK = (".bed", ".bim", ".fam")
_HEADING = re.compile(r"(.+?)[_ ]([ACGT]+)(?:\(?/([ACGT]+)\)?)?", re.I)
_PERSON = Column("id", "id", "Identifier", "As in the cohort", aliases=("IID", "sample"))
SCHEMA = Schema(
    (
        _PERSON,
        Column(
            "rs123_A",
            "number",
            "Dosage",
            "One column a variant: its name, an underscore and the allele that is counted",
            limits=(0, 2),
            blank="keep",
        ),
    )
)


@dataclass(frozen=True)
class Genotypes:
    """`dosages` has a row for each person, and a column for each row of `variants`.

    `variants` holds `name`, `locus`, the `counted` allele and the `other` one (empty if unknown).
    """

    dosages: pd.DataFrame
    variants: pd.DataFrame


def genotype_files(path: str | Path) -> list[Path]:
    """Every file that holds these genotypes: three for PLINK, else one."""
    path = Path(path)
    files = [path.with_suffix(end) for end in _PLINK] if path.suffix in _PLINK else [path]
    for file in files:
        if not file.is_file():
            raise InputError(f"The genotypes need the file {file}, which is missing.")
    return files


def _variants(names: object, loci: object, counted: object, other: object) -> pd.DataFrame:
    table = pd.DataFrame({"name": names, "locus": loci, "counted": counted, "other": other})
    for allele in ("counted", "other"):  # PLINK and VCF mark an allele that was never seen
        table[allele] = table[allele].astype(str).str.upper().replace({"0": "", ".": ""})
    return table


def _wanted(variants: pd.DataFrame, weights: pd.DataFrame) -> np.ndarray:
    named = variants["name"].astype(str).str.lower().isin(weights.index.str.lower())
    return (named | variants["locus"].isin(set(weights["locus"]) - {""})).to_numpy()


def _check_size(people: int, weights: pd.DataFrame) -> None:
    if people * len(weights) > MOST_CALLS:
        raise InputError(
            f"{people:,} people at {len(weights):,} variants make more than {MOST_CALLS:,} calls, "
            'which is the limit. Compute the score elsewhere, and give it as the column "score".'
        )


def _from_plink(path: Path, weights: pd.DataFrame) -> Genotypes:
    from bed_reader import open_bed

    with open_bed(path, count_A1=True, num_threads=1) as bed:
        _check_size(bed.iid_count, weights)
        loci = locus(pd.Series(bed.chromosome), pd.Series(bed.bp_position))
        variants = _variants(bed.sid, loci, bed.allele_1, bed.allele_2)
        keep = _wanted(variants, weights)
        dosages = pd.DataFrame(bed.read(np.s_[:, np.flatnonzero(keep)]), bed.iid.astype(object))
    return Genotypes(dosages, variants[keep].reset_index(drop=True))


def _from_vcf(path: Path, weights: pd.DataFrame) -> Genotypes:
    """Streams the file. Each ALT allele becomes a variant, and a haploid call counts twice."""
    import allel

    fields = ["CHROM", "POS", "ID", "REF", "ALT", "calldata/GT"]
    _, people, _, chunks = allel.iter_vcf_chunks(str(path), fields, chunk_length=512)
    if not len(people):
        raise InputError(f"{path.name} holds no people.")
    _check_size(len(people), weights)
    found, dosages = [_variants([], [], [], [])], [np.empty((0, len(people)), np.float32)]
    for chunk, *_ in chunks:
        loci = locus(pd.Series(chunk["variants/CHROM"]), pd.Series(chunk["variants/POS"]))
        for code, alt in enumerate(chunk["variants/ALT"].T, start=1):
            variants = _variants(chunk["variants/ID"], loci, alt, chunk["variants/REF"])
            keep = _wanted(variants, weights) & (alt != "")
            calls = chunk["calldata/GT"][keep]
            called = (calls >= 0).sum(axis=2)
            usable = (called > 0) & ((calls <= 0) | (calls == code)).all(axis=2)
            counts = 2 * (calls == code).sum(axis=2) / np.maximum(called, 1)
            dosages.append(np.where(usable, counts, np.nan).astype(np.float32))
            found.append(variants[keep])
    return Genotypes(
        pd.DataFrame(np.concatenate(dosages).T, people), pd.concat(found, ignore_index=True)
    )


def _from_table(path: Path, weights: pd.DataFrame, encoding: str) -> Genotypes:
    table = read_table(path, encoding=encoding, as_found=True)
    _check_size(len(table), weights)
    try:
        people = validate(table, Schema((_PERSON,)), Request(), path.name).frame["id"]
    except InputError as error:  # `columns` describes the cohort, and would not help here
        raise InputError(str(error).split(" If it has another name")[0]) from None
    headings = table.columns.astype(str)
    if len(bare := headings[headings.str.lower().isin(weights.index.str.lower())]):
        raise InputError(
            f'{path.name}: column "{bare[0]}" does not say which allele it counts. '
            f'Add the allele to each name, as in "{bare[0]}_A".'
        )
    parts = [m.groups("") if (m := _HEADING.fullmatch(h)) else ("", "", "") for h in headings]
    names, counted, other = map(list, zip(*parts, strict=True))
    places = pd.Series(names).str.extract(r"^(\w+):(\d+)")
    variants = _variants(names, locus(places[0], pd.to_numeric(places[1])), counted, other)
    keep, marks, dosages = _wanted(variants, weights), marks_in(table), []
    for heading, raw in table.loc[:, keep].items():
        try:
            values = cells.numbers(raw, marks)
        except cells.Ambiguous as error:
            raise InputError(f'{path.name}: in column "{heading}", {error}.') from None
        if (wrong := raw.notna() & ~values.between(0, 2)).any():
            raise InputError(
                f'{path.name}: column "{heading}" must be a dosage from 0 to 2, or blank; '
                f"{rows_phrase(raw.index[wrong])} something else."
            )
        dosages.append(values.to_numpy(np.float32))
    matrix = np.reshape(dosages, (-1, len(table))).T
    return Genotypes(pd.DataFrame(matrix, people.to_numpy()), variants[keep].reset_index(drop=True))


def read_genotypes(path: str | Path, weights: pd.DataFrame, encoding: str = "") -> Genotypes:
    """The variants that `weights` names or places, from `.bed`, `.vcf`, `.vcf.gz` or a table."""
    path = genotype_files(path)[0]
    if path.suffix.lower() in (".pgen", ".bgen", ".bcf", ".ped"):
        raise InputError(f"{path.name}: convert it to PLINK's .bed, or to VCF, first.")
    vcf = path.name.lower().endswith((".vcf", ".vcf.gz"))
    if not vcf and path.suffix != ".bed":
        return _from_table(path, weights, encoding)
    try:
        with warnings.catch_warnings():  # the readers' warnings quote lines of the file
            warnings.simplefilter("ignore")
            found = _from_vcf(path, weights) if vcf else _from_plink(path, weights)
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        kind = "VCF" if vcf else "PLINK 1 files"
        raise InputError(
            f"{path.name} cannot be read as {kind} ({type(error).__name__})."
        ) from None
    if repeats := found.dosages.index.duplicated().sum():
        raise InputError(f"{path.name}: {repeats:,} people repeat an earlier one's identifier.")
    return found
