"""The genotypes at a score's variants, from PLINK files, a VCF or a table of dosages."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.genetics import vcf
from helpers.genetics.weights import locus
from helpers.tables import Column, Draft, Request, Schema, cells, numbers, open_table
from helpers.tables.formats.limits import cut_short
from helpers.tables.headings import fit, related
from helpers.tables.quoting import rows_phrase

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


def names_in(field: str) -> list[str]:
    """A variant may have several names, as in `rs1;rs88`."""
    return [name for name in field.lower().split(";") if name not in ("", ".")]


def _names(weights: pd.DataFrame) -> set[str]:
    return {name for field in weights.get("names", weights.index) for name in names_in(field)}


def _wanted(variants: pd.DataFrame, weights: pd.DataFrame) -> np.ndarray:
    names = _names(weights)
    named = np.array(
        [not names.isdisjoint(field.lower().split(";")) for field in variants["name"]], bool
    )
    return named | variants["locus"].isin(set(weights["locus"]) - {""}).to_numpy()


def _check_size(people: int, weights: pd.DataFrame) -> None:
    if people * len(weights) > MOST_CALLS:
        raise InputError(
            f"{people:,} people at {len(weights):,} variants make more than {MOST_CALLS:,} calls, "
            'which is the limit. Compute the score elsewhere, and give it as the column "score".'
        )


def _from_plink(path: Path, weights: pd.DataFrame) -> Genotypes:
    from bed_reader import open_bed

    for file in genotype_files(path)[1:]:
        if len(file.read_bytes().rstrip().rpartition(b"\n")[2].split()) < 6:
            raise cut_short(file, "its last line is incomplete")
    with open_bed(path, count_A1=True, num_threads=1) as bed:
        _check_size(bed.iid_count, weights)
        loci = locus(pd.Series(bed.chromosome), pd.Series(bed.bp_position))
        variants = _variants(bed.sid, loci, bed.allele_1, bed.allele_2)
        keep = _wanted(variants, weights)
        dosages = pd.DataFrame(bed.read(np.s_[:, np.flatnonzero(keep)]), bed.iid.astype(object))
    return Genotypes(dosages, variants[keep].reset_index(drop=True))


def _from_vcf(path: Path, weights: pd.DataFrame) -> Genotypes:
    """Each ALT allele becomes a variant."""
    names, positions = _names(weights), {place.partition(":")[2] for place in weights["locus"]}

    def wanted(name: str, chromosome: str, position: str) -> bool:
        return position in positions or not names.isdisjoint(names_in(name))

    people, rows, dosages = vcf.read(path, wanted, lambda count: _check_size(count, weights))
    found = pd.DataFrame(rows, columns=range(5))
    variants = _variants(found[0], locus(found[1], found[2].astype(int)), found[3], found[4])
    keep = _wanted(variants, weights)
    matrix = np.reshape(np.array(dosages, np.float32), (-1, len(people)))[keep].T
    return Genotypes(pd.DataFrame(matrix, people), variants[keep].reset_index(drop=True))


def _from_table(path: Path, weights: pd.DataFrame, encoding: str, sheet: str) -> Genotypes:
    file = open_table(path, encoding, sheet)
    table = file.frame
    _check_size(len(table), weights)
    others = [name for name in table.columns.astype(str) if not _HEADING.fullmatch(name)]
    likely = [name for name in others if fit(name, _PERSON) or related(name, _PERSON)] or others
    request = Request(columns={"id": likely[0]} if len(likely) == 1 else {})
    try:
        people = Draft(file, Schema((_PERSON,)), request).cohort().frame["id"]
    except InputError as error:  # `columns` describes the cohort, so its fixes would not help
        raise InputError(
            f"{error.cause}\nThe dosages need one row a person, headed id or IID."
        ) from None
    headings = table.columns.astype(str)
    if len(bare := headings[headings.str.lower().isin(_names(weights))]):
        raise InputError(
            f'{path.name}: column "{bare[0]}" does not say which allele it counts. '
            f'Add the allele to each name, as in "{bare[0]}_A".'
        )
    parts = [m.groups("") if (m := _HEADING.fullmatch(h)) else ("", "", "") for h in headings]
    names, counted, other = map(list, zip(*parts, strict=True))
    places = pd.Series(names).str.extract(r"^(\w+):(\d+)")
    variants = _variants(names, locus(places[0], pd.to_numeric(places[1])), counted, other)
    keep, marks, dosages = _wanted(variants, weights), numbers.marks_in(table), []
    for heading, raw in table.loc[:, keep].items():
        raw = cells.tidied(raw)
        try:
            values = numbers.parsed(raw, marks)
        except numbers.Ambiguous as error:
            raise InputError(f'{path.name}: in column "{heading}", {error}.') from None
        if (wrong := raw.notna() & ~values.between(0, 2)).any():
            raise InputError(
                f'{path.name}: column "{heading}" must be a dosage from 0 to 2, or blank; '
                f"{rows_phrase(raw.index[wrong])} something else."
            )
        dosages.append(values.to_numpy(np.float32))
    matrix = np.reshape(dosages, (-1, len(table))).T
    return Genotypes(pd.DataFrame(matrix, people.to_numpy()), variants[keep].reset_index(drop=True))


def read_genotypes(
    path: str | Path, weights: pd.DataFrame, encoding: str = "", sheet: str = ""
) -> Genotypes:
    """The variants that `weights` names or places, from `.bed`, `.vcf`, `.vcf.gz`, `.raw` or a table."""
    path = genotype_files(path)[0]
    if path.suffix.lower() in (".pgen", ".bgen", ".bcf", ".ped"):
        raise InputError(f"{path.name}: convert it to PLINK's .bed, or to VCF, first.")
    is_vcf = path.name.lower().endswith(vcf.SUFFIXES)
    if not is_vcf and path.suffix != ".bed":
        return _from_table(path, weights, encoding, sheet)
    try:
        with warnings.catch_warnings():  # the readers' warnings quote lines of the file
            warnings.simplefilter("ignore")
            found = _from_vcf(path, weights) if is_vcf else _from_plink(path, weights)
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        kind = "VCF" if is_vcf else "PLINK 1 files"
        raise InputError(
            f"{path.name} cannot be read as {kind}: it is damaged or cut short ({type(error).__name__})."
        ) from None
    if repeats := found.dosages.index.duplicated().sum():
        raise InputError(f"{path.name}: {repeats:,} people repeat an earlier one's identifier.")
    return found
