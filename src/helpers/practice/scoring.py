"""Applies published and saved models to each row of a table."""

import re
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from helpers import tables
from helpers.advice import Fix
from helpers.bone import density, garvan
from helpers.bone.calculators import CALCULATORS, Score, calculator
from helpers.bone.saved_models import SavedModel, as_number
from helpers.errors import InputError, listing, nearest
from helpers.practice import example, provenance
from helpers.studies.dubbo.schema import COHORT
from helpers.tables import FEWEST_SHOWN, Cohort, Column, cells

_USUAL = {"weight": (40, 110), "t_score": (-4, 0.4)}  # where a median lies, unless in lb or g/cm2
#: Each model's scores, under the word with which their columns start.
Chosen = dict[str, list[Score]]


def choose(models: list[str], model_file: str = "", horizon: float | None = None) -> Chosen:
    """The named published models and any saved one. With neither, all the published ones.

    A published model also gives a risk at a `horizon` that lies between two of its own.
    """
    names = models or ([] if model_file else list(CALCULATORS))
    chosen = {name: calculator(name).scores() for name in names}
    for scores in chosen.values() if horizon else ():
        models_of = {
            id(s.model): s.model for s in scores if s.model and horizon not in s.model.horizons
        }
        scores += [
            Score.of(model.only_at(horizon), horizon, version="interpolated")
            for model in models_of.values()
            if horizon and model.horizons[0] < horizon < model.horizons[-1]
        ]
    if model_file:
        # A Keras file can hold code, so the same network is read from the numbers beside it.
        saved = SavedModel.load(re.sub(r"\.keras$", ".json", model_file))
        if saved.horizons and horizon not in saved.horizons:
            years = listing((f"{year:g}" for year in saved.horizons), 40, "or")
            raise InputError(
                f"The saved model gives risks at {years}{' years' * saved.in_years}.",
                Fix(["horizon"], note=years),
            )
        chosen["saved"] = [Score.of(saved, horizon if saved.horizons else None)]
    return chosen


def column_name(family: str, score: Score) -> str:
    return f"{family}_" + re.sub(r"[^\w.]+", "_", score.name).lower()


def _columns(scores: list[Score]) -> dict[str, Column]:
    columns = {
        i.name: replace(i.column, median=_USUAL.get(i.name)) for s in scores for i in s.inputs
    }
    by_sex = any(equation.sex for s in scores if s.model for equation in s.model.equations)
    return ({"sex": garvan.SEX.column} if by_sex else {}) | columns


def _read_by(chosen: Chosen) -> dict[str, Column]:
    return _columns([score for scores in chosen.values() for score in scores])


def _assumed(chosen: Chosen, assume: dict[str, str]) -> dict[str, Any]:
    """The stated values, in our codes. One for a model that is not chosen is passed over."""
    columns, values = _read_by(chosen), {}
    known = _read_by(choose([]) | chosen)
    for name, text in assume.items():
        if name not in known:
            raise InputError(f"assume: no model reads {name!r}. {nearest(name, known)}")
        inputs = (i for scores in chosen.values() for s in scores for i in s.inputs)
        medians = [i.median for i in inputs if i.name == name and i.median is not None]
        if text == "median" and medians and known[name].kind != "sex":
            values[name] = medians[-1]
        elif name in columns:
            alone = tables.Schema((replace(columns[name], blank="refuse", required=True),))
            table = tables.Table("", pd.DataFrame({name: [text]}))
            try:
                values[name] = (
                    tables.Draft(table, alone, tables.Request()).cohort().frame.iloc[0, 0]
                )
            except InputError:
                raise InputError(
                    f"assume: {name} must be {columns[name].expected}; found {text!r}."
                ) from None
    return values


def check(
    models: list[str], model_file: str, horizon: float | None, assume: dict[str, str]
) -> None:
    """Refuse parameters that no table could make right."""
    _assumed(choose(models, model_file, horizon), assume)


def _require(draft: tables.Draft, chosen: Chosen, assumed: dict[str, Any]) -> None:
    """Each predictor must be read or assumed. The advice keeps the models that the table feeds."""
    there = {*draft.frame, *assumed}
    lacking = {family: [n for n in _columns(s) if n not in there] for family, s in chosen.items()}
    fed = [family for family, names in lacking.items() if not names]
    for family, names in ((f, n) for f, n in lacking.items() if n):
        if names == ["t_score"] and any("bmd" in name.lower() for name in draft.mapper.theirs):
            note = "nhanes_iii for a Hologic scanner, or your young adults' [mean, SD] in g/cm2"
            fixes = [Fix(["t_score_reference"], note=note)]
        elif fed and family in CALCULATORS:
            note = f"those that your table can feed, so not {listing(set(chosen) - set(fed))}"
            fixes = [Fix(["models"], [name for name in fed if name in CALCULATORS], note)]
        else:
            note = "for everyone. If you have it under another heading, give that in `columns`"
            fixes = [
                Fix(["assume", n], note=f"{draft.schema.by_name[n].expected} {note}") for n in names
            ]
        text = f"The table lacks {listing(names, 30)}, needed by {family}."
        draft.found.problem(
            f"{text} Map each with `columns`, or state a value with `assume`.", *fixes, need=True
        )


def load(
    request: tables.Request,
    chosen: Chosen,
    assume: dict[str, str],
    *,
    t_score_reference: str | list[float] = "",
    simulate: example.Settings,
) -> Cohort:
    """The patients, with stated values in their gaps.

    Linked are the table `as_written`, to hand back with the risks, and what was `assumed` for whom.
    """
    columns, values = _read_by(chosen), _assumed(chosen, assume)
    columns |= {name: replace(columns[name], blank="assumed") for name in values if name in columns}
    if from_bmd := bool(t_score_reference) and "t_score" in columns:
        columns = {"bmd_neck": COHORT.by_name["bmd_neck"]} | columns
        del columns["t_score"]
    schema = tables.Schema((tables.PERSON, *columns.values()), siblings=("t_score", "bmd_neck"))
    if request.data:
        table = tables.requested(request)
        own = [replace(c, own=True) for c in columns.values() if c.label == c.name]
        draft = tables.Draft(table, schema + tables.Schema(tuple(own)), request)
        if from_bmd:
            draft.needs_one_of(["bmd_neck"])
        _require(draft, chosen, values | {"t_score": None} if from_bmd else values)
        cohort = draft.cohort().adding(as_written=table.as_written())
    else:
        clinic = example.clinic(*simulate).filter(schema.by_name)
        if absent := [name for name in columns if name not in clinic and name not in values]:
            raise InputError(
                f"The example clinic has no {listing(absent)}. Give your table with -p data FILE."
            )
        cohort = Cohort(clinic, schema, "synthetic").adding(
            as_written=clinic.filter(["id", "sex", "age"])
        )
    people, record = cohort.frame.copy(), pd.DataFrame(index=cohort.frame.index)
    if from_bmd:
        people["t_score"] = density.t_score(people["bmd_neck"], t_score_reference)
        cohort = cohort.adding(
            f"T-scores come from femoral neck BMD, against the reference {t_score_reference}."
        )
    for each in (
        i
        for scores in chosen.values()
        for s in scores
        for i in s.inputs
        if i.levels and i.name in people
    ):
        spellings = {cells.code(level): level for level in each.levels}
        theirs = people[each.name]
        people[each.name] = cells.each(theirs, cells.code).map(spellings).fillna(theirs)
    for name, value in values.items():
        known = people[name] if name in people else pd.Series(np.nan, people.index)
        record[name] = pd.Series(value, people.index).where(known.isna())
        people[name] = known.astype(object).where(known.notna(), value).infer_objects()
    cautions = [
        f"In {n:,} rows, assumed {name} = {values[name]}."
        for name, n in record.count().items()
        if n
    ]
    if any(s.model and s.model.data == "synthetic" for scores in chosen.values() for s in scores):
        cautions.append(
            "The saved model was fitted on synthetic data. Its risks mean nothing for real people."
        )
    return replace(cohort, frame=people).adding(cautions=cautions, assumed=record)


def _reasons(people: pd.DataFrame, score: Score) -> pd.Series:
    """Why a row gets no risk, or "" if it gets one."""
    reason = pd.Series("", people.index)
    sexes = [equation.sex for equation in score.model.equations] if score.model else [None]
    if None not in sexes:
        uncovered = people["sex"].notna() & ~people["sex"].isin(sexes)
        reason[uncovered] += "the model does not cover this sex; "
    for item in score.inputs:
        values = people[item.name] if item.levels else as_number(people[item.name])
        if item.levels:
            reason[values.notna() & ~values.isin(item.levels)] += (
                f"{item.name} is a category that the model does not know; "
            )
        reason[values.isna()] += f"{item.name} is blank; "
        if item.kind in ("number", "count"):
            outside = (values < item.low) | (values > item.high)
            reason[outside] += f"{item.name} is outside {item.low:g} to {item.high:g}; "
    return reason.str.removesuffix("; ")


@dataclass(frozen=True)
class Scored:
    """A column for each score, and one for each model that says why a row has none."""

    values: pd.DataFrame
    reasons: pd.DataFrame
    #: Which of the scores are risks.
    risks: list[str]
    #: The user's table, with all of this and its provenance after their own columns.
    output: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """Counts and quartiles. Those of a handful of rows would be the rows themselves."""
        spread = {
            name: tables.spread(v) if v.count() >= FEWEST_SHOWN else "too few to show"
            for name, v in self.values.items()
        }
        columns = {"scored": self.values.count(), "no_risk": self.values.isna().sum()}
        return pd.DataFrame(columns | {"Median (quartiles)": pd.Series(spread)}).rename_axis(
            "column"
        )

    @property
    def refusals(self) -> pd.DataFrame:
        """How many rows each reason applies to."""
        long = self.reasons.melt(var_name="model", value_name="reason").query("reason != ''")
        each = long.assign(reason=long["reason"].str.split("; ")).explode("reason")
        return each.value_counts().to_frame("rows")


def score(cohort: Cohort, chosen: Chosen) -> Scored:
    """Apply each model. If the table has its columns already, the new ones are numbered: `saved2_`."""
    people, theirs, assumed = cohort.frame, cohort.linked["as_written"], cohort.linked["assumed"]

    def unused(word: str, endings: list[str]) -> str:
        numbered = (word + str(number) * (number > 1) for number in count(1))
        return next(w for w in numbered if not {f"{w}_{end}" for end in endings} & set(theirs))

    values, reasons, risks, about = {}, {}, [], {}
    for family, scores in chosen.items():
        names = [column_name("", each)[1:] for each in scores]
        family = unused(family, [*names, "no_risk_because"])
        reasons[family] = why = about[f"{family}_no_risk_because"] = _reasons(people, scores[0])
        for name, each in zip(names, scores, strict=True):
            values[f"{family}_{name}"] = each.compute(people).where(why == "")
            risks += [f"{family}_{name}"] * bool(each.model)
        about |= provenance.columns(family, scores[0], assumed)
    start = unused("assumed", list(assumed))
    added = pd.DataFrame(values | about).join(assumed.add_prefix(f"{start}_"))
    output = pd.concat([theirs, added], axis=1).reset_index(drop=True)
    return Scored(pd.DataFrame(values), pd.DataFrame(reasons), risks, output)


def described(chosen: Chosen) -> pd.DataFrame:
    """What each model gives."""
    about = {name: each.about for name, each in CALCULATORS.items()}
    gives = {f: about.get(f, f"Your saved model, of {s[0].name}") for f, s in chosen.items()}
    return pd.Series(gives).rename_axis("model").to_frame("gives")


def needs(chosen: Chosen) -> pd.DataFrame:
    """What each model reads."""
    rows = {
        (family, i.name): [
            i.label,
            f"{i.low:g} to {i.high:g} {i.unit}"
            if i.kind in ("number", "count")
            else listing(i.levels, 30, "or")
            if i.levels
            else i.column.expected,
        ]
        for family, scores in chosen.items()
        for i in scores[0].inputs
    }
    return pd.DataFrame(rows, ["meaning", "range"]).T.rename_axis(["model", "column"])
