"""Cox and Fine-Gray fits that fail loudly, fill gaps from their own rows, and cross-validate.

A `table` here has the columns `time` and `event`, and one numeric column a predictor.
"""

import contextlib
import copy
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from helpers.arrays import Floats
from helpers.cache import cached
from helpers.errors import EstimationError, listing
from helpers.parallel import starmap
from helpers.survival.design import check_identified
from helpers.survival.fine_gray import FineGrayFitter
from helpers.survival.follow_up import check_horizon

_OUTCOME = ["time", "event"]


@contextlib.contextmanager
def converging(what: str) -> Iterator[None]:
    """Name the fit in any error. lifelines' guesses at a cause are dropped: `start` finds those."""
    from lifelines.exceptions import ConvergenceError, ConvergenceWarning

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings(
                "error", category=ConvergenceWarning, module="lifelines.fitters"
            )
            yield
    except ConvergenceError, ConvergenceWarning:
        raise EstimationError(f"The model of {what} did not converge.") from None
    except EstimationError as error:
        raise EstimationError(f"In the model of {what}: {error}") from None


def start(table: pd.DataFrame) -> Floats:
    """An `initial_point` for lifelines, whose search from zero can overshoot and never return.

    With no competing event, Fine and Gray's model is Cox's. Its search shortens any step that
    makes the fit worse, and names the cause if there is no solution.
    """
    near = FineGrayFitter().fit(table.assign(event=table["event"] == 1), "time", "event")
    return (near.params_ * table[near.params_.index].std()).to_numpy()


def hazard_ratios(summary: pd.DataFrame) -> pd.DataFrame:
    """A fitter's `summary` as `estimate`, `low`, `high` and `p`."""
    columns = ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]
    table = summary[columns].set_axis(["estimate", "low", "high", "p"], axis=1)
    return table.rename_axis("predictor")


@dataclass(frozen=True)
class HazardModel:
    """What a fit leaves behind. `baseline` is the cumulative hazard at predictors of zero."""

    #: One row a predictor, under lifelines' column names.
    summary: pd.DataFrame
    medians: pd.Series
    baseline: pd.Series
    longest: float
    #: For each predictor, the p-value of the test of proportional hazards, if it was asked for.
    proportional: pd.Series | None = None

    @property
    def ratios(self) -> pd.DataFrame:
        return hazard_ratios(self.summary)

    def hazard(self, years: float) -> float:
        check_horizon(years, self.longest)
        return float(np.append(0, self.baseline)[self.baseline.index.searchsorted(years, "right")])

    def risk(self, table: pd.DataFrame, years: float) -> Floats:
        """Each row's risk by `years`. Gaps take the medians of the rows that were fitted."""
        filled = table[self.summary.index].fillna(self.medians)
        relative = np.exp(filled.to_numpy(float) @ self.summary["coef"].to_numpy())
        return -np.expm1(-self.hazard(years) * relative)


def _on_event_times(table: pd.DataFrame) -> pd.DataFrame:
    """Move each censoring back to the event before it. No risk set changes, so neither does the
    fit, but lifelines loops over distinct times and now has far fewer.
    """
    events = np.unique(table["time"][table["event"] == 1])
    last = events.searchsorted(table["time"], "right") - 1
    return table.assign(time=np.where(last < 0, table["time"], events[last]))


@cached
def fit_hazards(fitter: Any, table: pd.DataFrame, what: str, test: bool = False) -> HazardModel:
    """Fit an unfitted `CoxPHFitter`, for which death is censoring, or a `FineGrayFitter`."""
    medians, longest = table.drop(columns=_OUTCOME).median(), float(table["time"].max())
    table, fitter = table.fillna(medians).reset_index(drop=True), copy.deepcopy(fitter)
    with converging(what):
        if medians.isna().any():
            raise EstimationError(f"{listing(medians.index[medians.isna()])} has no values.")
        if not (table["event"] == 1).any():
            raise EstimationError("there are no fractures.")
        if isinstance(fitter, FineGrayFitter):
            fitter.fit(table, "time", "event")
            return HazardModel(fitter.summary, medians, fitter.baseline_cumulative_hazard_, longest)
        x = table[medians.index]
        check_identified(x.cov(ddof=0).to_numpy(), x.mean().to_numpy(), list(x))
        table = _on_event_times(table.assign(event=table["event"] == 1))
        try:
            first, step = start(table), 0.95
        except EstimationError:
            if not np.any(fitter.penalizer):
                raise
            first, step = None, 0.1  # with a penalty, even separated data have a solution
        options = {"initial_point": first, "fit_options": {"step_size": step}}
        fitter.fit(table, "time", "event", batch_mode=True, **options)
    # lifelines gives the baseline at the predictors' means.
    baseline = fitter.baseline_cumulative_hazard_.iloc[:, 0] * np.exp(-x.mean() @ fitter.params_)
    proportional = None
    if test:
        from lifelines.statistics import proportional_hazard_test

        tests = proportional_hazard_test(fitter, table, time_transform="km").summary
        proportional = tests["p"].reindex(medians.index)
    return HazardModel(fitter.summary, medians, baseline, longest, proportional)


def held_out_risks(
    fitter: Any,
    table: pd.DataFrame,
    models: Mapping[str, list[str]],
    what: str,
    *,
    years: float,
    folds: int,
    seed: int,
) -> dict[str, Floats]:
    """For each set of predictors, everyone's risk from a model that was fitted without them."""
    case = table["event"] == 1
    if min(case.sum(), (~case).sum()) < folds:
        raise EstimationError(
            f"{folds} folds need {folds} people with {what}, and {folds} without."
        )
    splits = list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(table, case))
    tasks = [
        (fitter, table.iloc[rows][[*_OUTCOME, *names]], f"{what} ({model}, fold {number})")
        for model, names in models.items()
        for number, (rows, _) in enumerate(splits, start=1)
    ]
    fits, risks = iter(starmap(fit_hazards, tasks)), {}
    for model in models:
        risks[model] = np.empty(len(table))
        for _, rows in splits:
            risks[model][rows] = next(fits).risk(table.iloc[rows], years)
    return risks
