"""How often a study of Dubbo's size shows an effect that the generator was given."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from helpers.arrays import Floats
from helpers.cache import cached
from helpers.evaluation import Judgement, TimeToEvent, evaluate, reclassification, wilson
from helpers.evaluation.estimates import COLUMNS, wald
from helpers.parallel import starmap
from helpers.published import paper
from helpers.studies.dubbo import fractures
from helpers.studies.dubbo.cohort import Settings, simulated
from helpers.studies.dubbo.generator import generate
from helpers.studies.dubbo.schema import follow_up
from helpers.survival.fine_gray import FineGrayFitter, solve

Models = Mapping[str, list[str]]
SHOWS = "Share that show it"


@cached
def _columns(settings: Settings, names: list[str]) -> pd.DataFrame:
    return simulated(settings, generate.function).frame[names]


def _people(settings: Settings, site: str, predictors: list[str]) -> pd.DataFrame:
    """Two chapters study the same cohorts. Only these columns are worth keeping."""
    return _columns(settings, sorted({"sex", *predictors, *follow_up(site)}))


def _judged(table: pd.DataFrame, models: Models, years: float, folds: int) -> Judgement:
    """The chapters' cross-validated Cox models, without the cost of lifelines' summaries."""
    from helpers.survival.risk_sets import RiskSets

    time, case = table["time"].to_numpy(), (table["event"] == 1).to_numpy(np.intp)
    splits = list(StratifiedKFold(folds).split(time, case))  # the people are in random order
    risks: dict[str, Floats] = {name: np.empty(len(time)) for name in models}
    for name, predictors in models.items():
        x = table[predictors].to_numpy(float)
        for seen, unseen in splits:
            sets = RiskSets(x[seen], time[seen], case[seen])
            point, _ = solve(sets, predictors)
            relative = np.exp((x[unseen] - sets.means) @ point.coefficients)
            risks[name][unseen] = -np.expm1(
                -point.hazard[sets.event_times <= years].sum() * relative
            )
    return evaluate(TimeToEvent(time, case, years), risks, measures=["auc", "brier"])


@cached
def score_gains(
    settings: Settings, site: str, models: Models, years: float, folds: int, cuts: Sequence[float]
) -> pd.DataFrame:
    """What the score adds in one new cohort. Each row is turned so that higher is better."""
    full = list(models.values())[-1]
    table = fractures.survival_table(_people(settings, site, full), site, full)
    judged = _judged(table, models, years, folds)
    cox = FineGrayFitter().fit(table.assign(event=table["event"] == 1), "time", "event")
    (old, new), (before, after) = judged.risks, judged.risks.values()
    rows = {
        "Log hazard ratio": wald(cox.params_["score"], cox.standard_errors_["score"]),
        "Gain in AUC": (judged.estimate(new, "auc") - judged.estimate(old, "auc")).row(),
        "Fall in Brier score": (
            judged.estimate(old, "brier") - judged.estimate(new, "brier")
        ).row(),
        "NRI": reclassification(judged.outcome, before, after, cuts)
        .summary.loc["nri", COLUMNS]
        .tolist(),
    }
    return pd.DataFrame(rows, COLUMNS).T.rename_axis("measure")


@cached
def benefit_gains(
    settings: Settings, site: str, models: Models, years: float, folds: int, threshold: float
) -> pd.DataFrame:
    """The gains in net benefit in one new cohort, for women and for men."""
    full = list(models.values())[-1]
    groups = fractures.by_sex(_people(settings, site, full), site, full)
    judged = {name: _judged(table, models, years, folds) for name, table in groups.items()}
    return fractures.benefit_gains(judged, fractures.PAIRS[1:], [threshold]).droplevel("threshold")


def over_studies(study: cached, settings: Settings, studies: int, *design: object) -> pd.DataFrame:
    """Each gain's mean over new cohorts, and the share whose interval lies wholly above zero."""
    size = sum(paper("dubbo", "papers.decision_curve_2021.n").values())
    seeds = np.random.default_rng([settings.seed, 5]).integers(2**31, size=studies).tolist()
    runs = pd.concat(starmap(study, [(settings._replace(n=size, seed=s), *design) for s in seeds]))
    each = runs.assign(shows=runs["low"] > 0).groupby(runs.index.names, sort=False).mean()
    ends = ["{:.0%} to {:.0%}".format(*wilson(share, studies)) for share in each["shows"]]
    return pd.DataFrame(
        {"Mean gain": each["estimate"], SHOWS: each["shows"], "Its 95% interval": ends}
    )
