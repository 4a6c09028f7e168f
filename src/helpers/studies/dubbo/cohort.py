"""Opens the cohort: the user's files, or the synthetic one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from helpers import genetics, tables
from helpers.advice import Fix
from helpers.bone.density import t_score
from helpers.bone.serial import since_first
from helpers.errors import InputError, UnmetNeed, all_of, listing
from helpers.published import paper
from helpers.studies.dubbo import choices, scoring
from helpers.studies.dubbo.generator import Simulation, generate
from helpers.studies.dubbo.predictors import usable
from helpers.studies.dubbo.schema import COHORT, SCANS, label
from helpers.studies.dubbo.scoring import Genes
from helpers.tables import Cohort, Column, Request, Schema, cells, headings
from helpers.tables.codes import recoded
from helpers.tables.entry import NO_ENTRY, entries
from helpers.tables.vocabulary import CODES

_SOURCES = {"bmi": ["weight", "height"], "bmd_neck": ["t_score"], "t_score": ["bmd_neck"]}


class Settings(NamedTuple):
    """The synthetic cohort. An effect that is None is the one in its settings file."""

    n: int
    seed: int
    direct_effect: float | None = None
    interaction: float | None = None
    loss_effect: float | None = None


class Scans(NamedTuple):
    """A table of repeated scans. Without a `file`, the cohort's own table has a row a scan."""

    file: str
    columns: dict[str, Any]

    def read(self, request: Request) -> Cohort:
        with request.opening("scans") as how:
            own = Request(self.file, self.columns, *how, columns_parameter="scan_columns")
            return tables.load(own, SCANS)


def _derived(cohort: Cohort, reference: Any = "") -> Cohort:
    """Add BMI and, given a `reference`, the T-score, where only their sources are there."""
    people = cohort.frame
    if "bmi" not in people and {"weight", "height"} <= set(people):
        people = people.assign(bmi=people["weight"] / (people["height"] / 100) ** 2)
    if reference and "t_score" not in people and "bmd_neck" in people:
        people = people.assign(t_score=t_score(people["bmd_neck"], reference))
    return replace(cohort, frame=people, schema=COHORT + cohort.schema)


def simulated(settings: Settings, make: Callable[..., Simulation] = generate) -> Cohort:
    """A synthetic cohort, with its score computed from its genotypes like any other."""
    made = make(**{name: v for name, v in settings._asdict().items() if v is not None})
    cohort = Cohort(made.people, COHORT, "synthetic", truth=made.truth)
    cohort = cohort.adding(scans=made.scans, genotypes=made.genotypes, weights=made.weights)
    return _derived(scoring.scored(cohort, genetics.align(made.genotypes, made.weights), "bmd"))


def _own_column(table: tables.Table, request: Request, name: str) -> Column:
    """A predictor that the schema does not list: yes or no if it reads so, else a number."""
    entry = entries(request.columns).get(name, NO_ENTRY)
    places = headings.Index(list(table.frame)).named(entry.source or name)
    theirs = [cells.tidied(table.frame.iloc[:, place]) for place in places[:1]]
    seen = {cells.key(cell) for c in theirs for cell in recoded(c, entry, {})[0].dropna().unique()}
    kind: Any = "flag" if seen and seen <= {*CODES["flag"][0], *CODES["flag"][1]} else "number"
    return Column(name, kind, name, "Your own predictor", blank="keep", own=True)


def _require_scans(table: tables.Table, request: Request) -> None:
    """A table with no sign of a scan's time or BMD is a cohort, and its scans are elsewhere."""
    for column in SCANS.columns[1:]:
        if column.name in request.columns or any(headings.fit(h, column) for h in table.frame):
            return
    raise UnmetNeed(
        f'{table.name} has no repeated scans. Give a table with a row a scan, and the columns "id", '
        '"years" and "bmd": as `scans`, or as `data` itself.',
        Fix(["scans"], note='the path of that table. Or "", if you have none'),
    )


def _read(
    request: Request, names: list[str], needs: Sequence[Sequence[str]], *, joined: bool, long: bool
) -> Cohort:
    """The user's table, checked only in the columns that this chapter uses."""
    table = tables.requested(request)
    own = [_own_column(table, request, name) for name in names if name not in COHORT.by_name]
    schema = COHORT.only([name for name in COHORT.by_name if name in names]) + Schema(tuple(own))
    schema += COHORT.only(["id"] * joined, required=True, blank="refuse")
    if long:
        _require_scans(table, request)
        schema = replace(schema + SCANS, unique=SCANS.unique)
    draft = tables.Draft(table, schema, request)
    draft.needs_one_of(*(needs or [[]]))
    design = paper("dubbo", "papers.decision_curve_2021")
    women = design["n"]["women"]
    reference = {
        "sex": f"female: {women:,} ({women / sum(design['n'].values()):.1%})",
        "age": f"{design['minimum_age_years']} and over",
        "time_any": f"up to {design['maximum_follow_up_years']}",
    }
    return replace(draft.cohort(), reference=reference)


def _with_scans(cohort: Cohort, read: Cohort | None) -> Cohort:
    """Link the scans, with `years` counted from each person's first."""
    if read is None:
        scans = since_first(cohort.frame)
        cohort = cohort.only(~scans["id"].duplicated(), "A later scan of the same person")
        return cohort.adding(scans=scans[list(SCANS.by_name)])
    known = read.frame["id"].isin(cohort.frame["id"])
    if not known.any():
        raise InputError("No scan has the identifier of anyone in the cohort. Spell them alike.")
    note = (
        f"{known.sum():,} scans are analysed. {len(read.excluded):,} are left out for their "
        f"values, and {(~known).sum():,} belong to nobody in the analysed cohort."
    )
    return cohort.adding(
        note, *read.notes, cautions=read.cautions, scans=since_first(read.frame[known])
    )


def load(
    request: Request,
    predictors: Sequence[str],
    *,
    needs: Sequence[Sequence[str]] = (),
    genes: Genes = Genes(),  # noqa: B008 (it is immutable)
    scans: Scans | None = None,
    t_score_reference: Any = "",
    simulate: Settings,
) -> Cohort:
    """One row a person. With genotypes, `score` is in SD within each sex, and higher is worse.

    Only the `predictors` are read, and the columns of `needs`, of whose options one must be whole.
    Linked are the `alignment` of any genotypes, and any `scans`.
    """
    choices.check_files(request.data, genes.genotypes, genes.weights, scans.file if scans else "")
    if predictors:
        choices.check_predictors(request.data, predictors=predictors)
    if not request.data:
        return simulated(simulate)

    names = ["id", "sex", "age", *predictors, *(name for option in needs for name in option)]
    names += [source for name in predictors for source in _SOURCES.get(name, [])]
    apart = bool(scans and scans.file)
    if long := bool(scans and not apart):
        request = replace(request, columns=request.columns | (scans.columns if scans else {}))
    joined = bool(genes.genotypes or apart)
    cohort, typed, visits = all_of(
        lambda: _read(request, list(dict.fromkeys(names)), needs, joined=joined, long=long),
        lambda: genes.read(request),
        lambda: scans.read(request) if scans and apart else None,
    )
    cohort = _with_scans(cohort, None) if long else cohort
    cohort = _derived(scoring.scored(replace(cohort, files=genes.files), *typed), t_score_reference)
    cohort = _with_scans(cohort, visits) if apart else cohort
    absent = [
        label(n) for n in dict.fromkeys(predictors) if n != "sex" and not usable(cohort.frame, [n])
    ]
    why = "Left out, because your data lack them or they do not vary"
    return cohort.adding(
        cautions=[f"{why}: {listing(absent, 20)}. So is whatever needs them."] * bool(absent)
    )
