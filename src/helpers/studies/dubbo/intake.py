"""Opens the cohort that a chapter's parameters name: the user's files, or the synthetic one."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from helpers import genetics
from helpers.bone.serial import since_first
from helpers.cache import cached
from helpers.errors import InputError, listing
from helpers.published import paper, settings
from helpers.studies.dubbo.generator import generate
from helpers.studies.dubbo.schema import COHORT, SCANS
from helpers.studies.dubbo.scoring import per_sd, raw_score
from helpers.studies.dubbo.study import Study, synthetic, with_derived
from helpers.tables import Cohort, Column, Request, Schema, cells, load, read_table, validate
from helpers.tables.entry import entries
from helpers.tables.schema import VOCABULARY

if TYPE_CHECKING:
    from helpers.report import Report

_SOURCES = {"bmi": ["weight", "height"], "bmd_neck": ["t_score"], "t_score": ["bmd_neck"]}


@contextlib.contextmanager
def _mapped_by(parameter: str) -> Iterator[None]:
    """A second file has its own mapping, so a message must name that one."""
    try:
        yield
    except InputError as error:
        text = str(error).replace("-p columns", f"-p {parameter}")
        raise InputError(text.replace("columns: ", f"{parameter}: ", 1)) from None


@cached
def _read_aligned(
    files: list[Path], weights: pd.DataFrame, encoding: str, options: dict[str, Any]
) -> genetics.Alignment:
    return genetics.align(genetics.read_genotypes(files[0], weights, encoding), weights, **options)


def _aligned(report: "Report") -> genetics.Alignment | None:
    given = report.parameters
    if not given.get("genotypes"):
        return None
    with _mapped_by("weight_columns"):
        weights = genetics.read_weights(
            given["weights"], given["weight_columns"], given["encoding"]
        )
    files = genetics.genotype_files(given["genotypes"])
    report.depends_on(files)
    options = {name: given[name] for name in ("keep_ambiguous", "least_matched")}
    aligned = _read_aligned(files, weights, given["encoding"], options)
    if unused := (~aligned.variants["used"]).sum():
        report.caution(f"{unused:,} of the score's {len(weights):,} variants could not be used.")
    return aligned


def _own_column(table: pd.DataFrame, name: str, source: str) -> Column:
    """A predictor that the schema does not list: yes or no if it reads so, else a number."""
    matches = [c for _, c in table.items() if cells.key(c.name) == cells.key(source or name)]
    words = {word for names in VOCABULARY["flag"].values() for word in names}
    flag = matches and set(cells.each(matches[0], cells.key).dropna()) <= words
    return Column(name, "flag" if flag else "number", name, "Your own predictor", blank="keep")


def _read(request: Request, names: list[str], required: list[str], more: Schema | None) -> Cohort:
    """The user's table, checked only in the columns that this chapter uses."""
    table = read_table(request.data, encoding=request.encoding, sheet=request.sheet, as_found=True)
    own = [name for name in names if name not in COHORT.by_name]
    given = entries(request.columns, [*COHORT.by_name, *SCANS.by_name, *own])
    extra = [_own_column(table, n, given[n].source if n in given else "") for n in own]
    schema = COHORT.only([name for name in COHORT.by_name if name in names]) + Schema(tuple(extra))
    schema += COHORT.only(required, required=True)
    if more:
        schema = replace(schema + more, unique=more.unique)
    columns = {name: entry for name, entry in request.columns.items() if name in schema.by_name}
    return validate(table, schema, replace(request, columns=columns), Path(request.data).name)


def _check(given: dict[str, Any], predictors: Sequence[str]) -> None:
    files = [name for name in ("genotypes", "weights", "scans") if given.get(name)]
    if files and not given["data"]:
        raise InputError(f"{listing(files)} must come with your cohort: -p data FILE")
    if bool(given.get("genotypes")) != bool(given.get("weights")):
        raise InputError("A score needs both genotypes and weights. Give both, or neither.")
    kept = {c.name for c in COHORT.columns if c.outcome} | {"id", "time", "event", "constant"}
    if wrong := [name for name in predictors if name in kept | set(SCANS.by_name)]:
        raise InputError(f"{listing(wrong)} cannot be a predictor.")
    if not given["data"] and (unknown := set(predictors) - set(COHORT.by_name)):
        choices = listing((name for name in COHORT.by_name if name not in kept), 30)
        raise InputError(
            f"The synthetic cohort has no {listing(sorted(unknown))}. It has {choices}."
        )


def _published() -> dict[str, str]:
    design = paper("dubbo", "papers.decision_curve_2021")
    women = design["n"]["women"]
    return {
        "sex": f"female: {women:,} ({women / sum(design['n'].values()):.1%})",
        "age": f"{design['minimum_age_years']} and over",
        "time_any": f"up to {design['maximum_follow_up_years']}",
    }


def open_study(
    report: "Report",
    predictors: Sequence[str],
    outcomes: Sequence[str] = (),
    *,
    required: Sequence[str] = (),
    holds_scans: bool = False,
) -> Study:
    """Read or generate the cohort, score it, and describe a user's on the page.

    Only the named columns are read, and only the `required` ones must be there. With
    `holds_scans`, the table has a row a scan, and each person's first gives their baseline.
    """
    given = report.parameters
    _check(given, predictors)
    if not given["data"]:
        effects = {name: given[name] for name in settings("dubbo")["effects"] if name in given}
        return synthetic(generate(given["n"], given["seed"], **effects))

    names = ["id", "sex", *predictors, *outcomes, *required]
    names += [source for name in predictors for source in _SOURCES.get(name, [])]
    joined = given.get("genotypes") or given.get("scans")
    request = report.request
    if holds_scans:
        request = replace(request, columns=request.columns | given["scan_columns"])
    needed = [*required, *["id"] * bool(joined)]
    cohort = _read(request, list(dict.fromkeys(names)), needed, SCANS if holds_scans else None)
    people, aligned = cohort.frame, _aligned(report)
    if aligned:
        people = people.assign(score=raw_score(people, aligned, given["weights_for"]))
    if "score" in people:
        unscored = people[people["score"].isna()].assign(reason="no genetic score")
        excluded = pd.concat(
            [part for part in (cohort.excluded, unscored) if len(part)] or [unscored]
        )
        cohort = replace(cohort, frame=people.drop(unscored.index), excluded=excluded)
    people = with_derived(report.cohort(cohort, _published()), given.get("t_score_reference"))
    if "score" in people:
        people = people.assign(score=per_sd(people))
    study = Study(people, COHORT + cohort.schema, aligned)
    report.caution(study.left_out(name for name in predictors if name != "sex"))
    return study


def open_scans(report: "Report", predictors: Sequence[str]) -> tuple[Study, pd.DataFrame]:
    """The cohort and its scans, with `years` counted from each person's first scan."""
    given = report.parameters
    together = bool(given["data"]) and not given["scans"]
    try:
        study = open_study(report, predictors, holds_scans=together)
    except InputError as error:
        if together and "there is no column" in str(error):
            hint = "Without -p scans FILE, data itself must hold one row for each scan."
            raise InputError(f"{hint}\n{error}") from None
        raise
    if study.simulation:
        return study, study.simulation.scans
    if together:
        scans = since_first(study.people)
        people = scans.drop_duplicates("id").drop(columns=["years", "bmd"])
        if study.scored:  # each person counts once, however many scans they have
            people = people.assign(score=per_sd(people))
        return replace(study, people=people), scans[list(SCANS.by_name)]

    with _mapped_by("scan_columns"):
        read = load(Request(given["scans"], given["scan_columns"], given["encoding"]), SCANS)
    known = read.frame["id"].isin(study.people["id"])
    if not known.any():
        raise InputError("No scan has the identifier of anyone in the cohort. Spell them alike.")
    report.say(
        f"{known.sum():,} scans are analysed. {len(read.excluded):,} have no BMD, and "
        f"{(~known).sum():,} belong to nobody in the analysed cohort."
    )
    return study, since_first(read.frame[known])
