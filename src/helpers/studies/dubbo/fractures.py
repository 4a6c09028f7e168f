"""The tables, model sets and comparisons of the two chapters on Cox models."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import EstimationError, UnmetNeed, listing
from helpers.evaluation import Judgement, TimeToEvent, evaluate, events_needed
from helpers.studies.dubbo.predictors import groups, numbers, usable
from helpers.studies.dubbo.schema import SITES, follow_up, label, per_unit
from helpers.survival import FineGrayFitter
from helpers.survival.cox import hazard_ratios, held_out_risks

#: Each model of net benefit, with the one that it should beat.
PAIRS = [
    ("Base", "Treat all"),
    ("Base + BMD", "Base"),
    ("Base + score", "Base"),
    ("Full", "Base + BMD"),
]


def survival_table(people: pd.DataFrame, site: str, predictors: Sequence[str]) -> pd.DataFrame:
    """`time`, `event` (0 censored, 1 fracture at this site, 2 death) and the predictors."""
    time, event = follow_up(site)
    return numbers(people, predictors).assign(time=people[time], event=people[event])


def by_sex(people: pd.DataFrame, site: str, predictors: Sequence[str]) -> dict[str, pd.DataFrame]:
    """One such table for women and one for men, or one for everyone if sex was not recorded."""
    return dict(list(survival_table(people, site, predictors).groupby(groups(people)))[::-1])


def site_tables(
    people: pd.DataFrame, sites: Sequence[str], predictors: Sequence[str], years: float
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """One such table for each site that was recorded and has enough fractures, and any cautions."""
    recorded = [site for site in sites if set(follow_up(site)) <= set(people)]
    tables = {SITES[site]: survival_table(people, site, predictors) for site in recorded}
    kept, cautions = enough(tables, years)
    if absent := [SITES[site].lower() for site in sites if site not in recorded]:
        cautions.append(f"Left out, because your data have no follow-up for it: {listing(absent)}.")
    return kept, cautions


def for_each[R](
    tables: Mapping[str, pd.DataFrame],
    step: Callable[[str, pd.DataFrame], R],
    caution: Callable[[str], None],
) -> dict[str, R]:
    """`step(name, table)` for each table. One that cannot be fitted is left out, unless all are."""
    done: dict[str, R] = {}
    reasons = []
    for name, table in tables.items():
        try:
            done[name] = step(name, table)
        except EstimationError as error:
            reasons.append(f"{name}: left out. {error}")
    if not done:
        raise EstimationError(" ".join(reasons))
    for reason in reasons:
        caution(reason)
    return done


def site_of(name: str) -> str:
    """The site that a name on the page stands for."""
    return next(site for site in SITES if SITES[site] == name)


def counts(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each table's people and person-years, and how many ended in each way."""
    rows = {
        name: [len(t), round(t["time"].sum()), *np.bincount(t["event"], minlength=3)[[1, 2, 0]]]
        for name, t in tables.items()
    }
    return pd.DataFrame(rows, ["people", "Person-years", "fracture", "death", "neither"]).T


def enough(
    tables: Mapping[str, pd.DataFrame], years: float
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The tables with enough fractures by the horizon to be modelled, and any cautions."""
    kept, cautions = {}, []
    for name, table in tables.items():
        try:
            outcome = TimeToEvent(table["time"], table["event"] == 1, years)
            cases, what = int(outcome.case.sum()), f"the model ({name.lower()})"
            cautions.append(events_needed(cases, table.shape[1] - 2, what, among=outcome))
            kept[name] = table
        except EstimationError as error:
            cautions.append(f"{name}: left out. {error}")
    if not kept:
        raise EstimationError(" ".join(cautions))
    return kept, cautions


def judge(
    fitter: Any,
    table: pd.DataFrame,
    models: Mapping[str, list[str]],
    name: str,
    *,
    years: float,
    folds: int,
    seed: int,
) -> Judgement:
    """Cross-validate the models, and judge them with death treated as the fitter treats it."""
    what = f"fracture in {name.lower()}" if "fracture" not in name else name.lower()
    risks = held_out_risks(fitter, table, models, what, years=years, folds=folds, seed=seed)
    event = table["event"] if isinstance(fitter, FineGrayFitter) else table["event"] == 1
    outcome, cuts = TimeToEvent(table["time"], event, years), np.arange(1, 51) / 100
    measures = ["auc", "brier", "observed_expected", "calibration_slope"]
    return evaluate(outcome, risks, measures=measures, thresholds=cuts)


def with_and_without(people: pd.DataFrame, predictors: Sequence[str]) -> dict[str, list[str]]:
    """The usable predictors and then, if there is a score, the same with it."""
    if not (clinical := usable(people, [name for name in predictors if name != "score"])):
        raise UnmetNeed("Your data hold none of the predictors. Name yours with -p columns.")
    return {"Without score": clinical} | (
        {"With score": [*clinical, "score"]} if "score" in people else {}
    )


def readable_ratios(summary: pd.DataFrame) -> pd.DataFrame:
    """Hazard ratios for a page. BMD's is for 0.1 g/cm2 less, since nobody differs by a whole one."""
    ratios = hazard_ratios(summary)
    bone = [name for name in ratios.index if name.startswith("bmd_")]
    ratios.loc[bone, ["estimate", "high", "low"]] = ratios.loc[bone].to_numpy()[:, :3] ** -0.1
    return ratios.rename(lambda n: f"{label(n)} (per 0.1 g/cm² less)" if n in bone else per_unit(n))


def four_models(people: pd.DataFrame, base: Sequence[str]) -> dict[str, list[str]]:
    """The thesis's four models of net benefit, less those whose predictors the cohort lacks."""
    added = {
        "Base": [],
        "Base + score": ["score"],
        "Base + BMD": ["bmd_neck"],
        "Full": ["bmd_neck", "score"],
    }
    shared = [name for name in base if name != "sex"]
    if not usable(people, shared):
        raise UnmetNeed("Your data hold none of base_predictors. Name yours with -p columns.")
    return {
        model: usable(people, [*shared, *more])
        for model, more in added.items()
        if len(usable(people, more)) == len(more)
    }


def benefit_gains(
    judged: Mapping[str, Judgement], pairs: Sequence[tuple[str, str]], at: Sequence[float]
) -> pd.DataFrame:
    """Paired differences in net benefit, for each group and each pair of models that it has."""
    gains = {
        (group, f"{model} over {reference}"): result.benefit_difference(model, reference, at)
        for group, result in judged.items()
        for model, reference in pairs
        if {model, reference} <= {*result.risks, "Treat all"}
    }
    return pd.concat(gains, names=["group", "comparison"])


def result_name(*words: str) -> str:
    """A group and a comparison as a key of results.json."""
    return re.sub(r"\W+", "_", " ".join(["gain", *words]).lower())


def side_by_side(
    judged: Mapping[tuple[str, str], Judgement], model: str, threshold: float
) -> pd.DataFrame:
    """One model's calibration and net benefit, in each group and each analysis."""
    rows = {}
    for key, result in judged.items():
        alone = evaluate(
            result.outcome, {model: result.risks[model]}, measures=["observed_expected"]
        )
        rows[*key, "observed_expected"] = alone.summary.iloc[0]
        rows[*key, "net_benefit"] = alone.benefit_difference(model, "Treat none", threshold).iloc[0]
    return pd.DataFrame(rows).T.rename_axis(["group", "analysis", "measure"])
