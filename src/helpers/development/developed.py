"""`develop`: one call fits a model on everyone, and corrects its performance by the bootstrap."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.arrays import Floats, Integers
from helpers.bone.saved_models import Equation
from helpers.development import causes, fitting, optimism
from helpers.development.design import Design
from helpers.development.imputing import imputed, pooled
from helpers.errors import InputError
from helpers.evaluation import Outcome, TimeToEvent
from helpers.evaluation.judgement import checked_thresholds
from helpers.evaluation.sample_size import require_events

_COLUMNS = ["apparent", "optimism", "corrected"]


class Developed:
    """The result of `develop`."""

    def __init__(
        self, sample: optimism.Sample, resamples: int | Integers, thresholds: Floats, seed: int
    ) -> None:
        self.sample, self.design, self.outcome = sample, sample.design, sample.outcome
        #: "logistic", "cox" or "fine_gray".
        self.kind = fitting.kind_of(sample.outcome)
        self._fits = self._each_imputation(sample.outcome)
        slopes = np.mean([each.slopes for each in self._fits], axis=0)
        level = float(np.mean([each.level for each in self._fits]))
        self._model = fitting.Fit(slopes, level, self.kind != "logistic")
        self._plan = resamples, thresholds, seed

    def _each_imputation(self, outcome: Outcome) -> list[fitting.Fit]:
        return [fitting.fit(x, outcome, self.design.names) for x in self.sample.matrices]

    def _pooled(self, fits: list[fitting.Fit], contrasts: Floats) -> pd.DataFrame:
        """Sums of the coefficients, in the predictors' own units, each given as a row."""
        rows, count = contrasts / self.sample.scale, len(self.design.names)
        blocks = (np.asarray(each.variance)[-count:, -count:] for each in fits)
        variances = np.array([((rows @ block) * rows).sum(axis=1) for block in blocks])
        estimates = np.array([rows @ each.slopes for each in fits])
        return pooled(estimates, np.maximum(variances, 1e-300), len(self.outcome) - count - 1)

    def _table(self, fits: list[fitting.Fit]) -> pd.DataFrame:
        table = self._pooled(fits, np.eye(len(self.design.names)))
        return table.set_axis(pd.Index(self.design.names, name="term"))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Log odds or log hazard ratios, as `estimate`, `se`, `low`, `high`, `p` and `df`, pooled."""
        return self._table(self._fits)

    @cached_property
    def _bootstrap(self) -> tuple[pd.DataFrame, Floats, dict[str, int]]:
        resamples, thresholds, seed = self._plan
        each = (optimism.measured(self.outcome, risk, thresholds) for risk in self.fitted)
        apparent = np.mean(list(each), axis=0)
        gaps, risks, failed = optimism.bootstrap(
            self.sample, self._model, resamples, thresholds, seed
        )
        columns = apparent, gaps.mean(axis=0), apparent - gaps.mean(axis=0)
        return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True))), risks, dict(failed)

    @property
    def fitted(self) -> list[Floats]:
        """Everyone's risk, in each imputation."""
        return [self._model.risk(x) for x in self.sample.matrices]

    @property
    def performance(self) -> pd.DataFrame:
        """A row for each measure, with the columns apparent, optimism and corrected."""
        names = pd.Index(optimism.MEASURES, name="measure")
        return self._bootstrap[0].iloc[: len(names)].set_axis(names)

    @property
    def net_benefit(self) -> pd.DataFrame:
        """The same columns, with a row for each threshold."""
        return (
            self._bootstrap[0]
            .iloc[len(optimism.MEASURES) :]
            .set_axis(pd.Index(self._plan[1], name="threshold"))
        )

    @property
    def failed(self) -> dict[str, int]:
        """How many resamples could not be fitted or judged, for each reason."""
        return self._bootstrap[2]

    @property
    def shrinkage(self) -> float:
        """The factor that would undo the overfitting, or the corrected slope over the apparent one."""
        slope = self.performance.loc["calibration_slope"]
        return float(np.clip(slope["corrected"] / slope["apparent"], 0, 1))

    @property
    def instability(self) -> pd.DataFrame:
        """For up to 5,000 people, their `risk`, its 95% range over the resamples, and its mean `change`."""
        followed, again = self.sample.followed, self._bootstrap[1]
        risk = np.mean(self.fitted, axis=0)[followed]
        low, high = np.quantile(again, [0.025, 0.975], axis=0)
        columns = {
            "risk": risk,
            "low": low,
            "high": high,
            "change": np.abs(again - risk).mean(axis=0),
        }
        return pd.DataFrame(columns, self.sample.frame.index[followed])

    def _final(self, shrunk: bool) -> fitting.Fit:
        if not (shrunk or (self._model.timed and len(self._fits) > 1)):
            return self._model
        slopes = self._model.slopes * (self.shrinkage if shrunk else 1)
        levels = [fitting.with_slopes(slopes, x, self.outcome).level for x in self.sample.matrices]
        return fitting.Fit(slopes, float(np.mean(levels)), self._model.timed)

    def _rows(self, frame: pd.DataFrame) -> Floats:
        tidy = self.design.tidy(frame)
        for name, levels in self.design.levels.items():
            tidy[name] = tidy[name].where(tidy[name].isin(levels))
        return self.sample.standard(self.design.matrix(tidy))

    def risk(self, frame: pd.DataFrame, *, shrunk: bool = False) -> pd.Series:
        """Each row's risk, by the horizon if there is one. A blank or a new category gives NaN."""
        return pd.Series(self._final(shrunk).risk(self._rows(frame)), frame.index)

    def _steps(self, slopes: Floats, outcome: TimeToEvent) -> tuple[Floats, Floats]:
        found = [fitting.baseline(x @ slopes, outcome) for x in self.sample.matrices]
        return np.mean([steps for steps, _ in found], axis=0), found[0][1]

    def equation(self, *, shrunk: bool = False, times: Sequence[float] = ()) -> Equation:
        """The whole model. With follow-up, it has a baseline at the horizon and at other `times`."""
        final = self._final(shrunk)
        slopes = final.slopes / self.sample.scale
        terms, start = self.design.terms(slopes), -float(slopes @ self.sample.centre)
        if not isinstance(self.outcome, TimeToEvent):
            return Equation(intercept=final.level + start, terms=terms)
        (steps, at), horizon = self._steps(final.slopes, self.outcome), self.outcome.horizon
        years = sorted({*times, horizon})
        hazard = [
            np.exp(final.level) * steps[at <= t].sum() / steps[at <= horizon].sum() for t in years
        ]
        return Equation(intercept=start, terms=terms, years=years, hazard=hazard)

    def effect(self, name: str, values: ArrayLike, typical: Mapping[str, object]) -> pd.DataFrame:
        """The odds or hazard ratio of each value of one predictor, against a `typical` person."""
        people = pd.DataFrame({**typical, name: np.asarray(values)})
        contrasts = self.design.matrix(people) - self.design.matrix(pd.DataFrame([typical]))
        table = np.exp(self._pooled(self._fits, contrasts)[["estimate", "low", "high"]])
        return table.set_axis(pd.Index(people[name], name="value"))

    @cached_property
    def _causes(self) -> dict[str, tuple[TimeToEvent, list[fitting.Fit]]]:
        if not (isinstance(self.outcome, TimeToEvent) and self.kind == "fine_gray"):
            raise InputError("Cause-specific models need follow-up in which death competes.")
        require_events(int((self.outcome.event == 2).sum()), "a model of death")
        alone = {
            "event": causes.one_cause(self.outcome, 1),
            "death": causes.one_cause(self.outcome, 2),
        }
        return {name: (each, self._each_imputation(each)) for name, each in alone.items()}

    @property
    def cause_specific(self) -> pd.DataFrame:
        """Beside a Fine-Gray model, the coefficients of a Cox model of the event, and one of death."""
        return pd.concat(
            {n: self._table(fits) for n, (_, fits) in self._causes.items()}, names=["cause"]
        )

    def cause_specific_risk(self, frame: pd.DataFrame) -> pd.Series:
        """Each row's risk by the horizon, from those two models."""
        found = []
        for outcome, fits in self._causes.values():
            slopes = np.mean([each.slopes for each in fits], axis=0)
            found.append(causes.Cause(slopes, *self._steps(slopes, outcome)))
        horizon = getattr(self.outcome, "horizon", 0)
        return pd.Series(
            causes.risk_from_causes(self._rows(frame), found[0], found[1], horizon), frame.index
        )

    def _repr_html_(self) -> str:
        return self.performance.round(3).to_html()


def _checked(resamples: int | ArrayLike, people: int) -> int | Integers:
    rows = np.asarray(resamples)
    fits = rows.dtype.kind in "iu" and rows.size and rows.ndim in (0, 2)
    if not fits or (rows.min() < 0 or rows.max() >= people if rows.ndim else rows < 1):
        raise InputError(
            f"resamples is a count from 1 up, or a row of row numbers from 0 to {people - 1:,} for each resample."
        )
    return rows if rows.ndim else int(rows)


def develop(
    frame: pd.DataFrame,
    outcome: Outcome,
    predictors: Sequence[str],
    *,
    splines: Mapping[str, int] | None = None,
    interactions: Sequence[str | Sequence[str]] = (),
    resamples: int | ArrayLike = 200,
    imputations: int = 20,
    thresholds: ArrayLike | None = None,
    seed: int = 1,
) -> Developed:
    """Fit a logistic model to a `Binary` outcome, or to a `TimeToEvent` a Cox or Fine-Gray model.

    Columns of text or categories get a coefficient for each level but the commonest. `splines`
    gives a number of knots, as in `{"age": 4}`, and an interaction is written `"age:sex"`. Gaps in
    the predictors are imputed so many times. `resamples` is a count, or an array of row numbers
    with a row for each resample. The bootstrap runs when its results are first asked for. Rows are
    matched to the outcome by position.
    """
    if len(frame) != len(outcome):
        raise InputError(f"The table has {len(frame):,} rows, and the outcome {len(outcome):,}.")
    require_events(int(min(outcome.case.sum(), (~outcome.case).sum())), "developing a model")
    design = Design(frame, predictors, splines or {}, interactions)
    tidy = design.tidy(frame)
    if (gaps := tidy.isna().any(axis=None)) and imputations < 2:
        raise InputError("Gaps need at least two imputations.")
    draws = (
        np.random.default_rng([seed, 0, number]) for number in range(imputations if gaps else 1)
    )
    matrices = [imputed(tidy, outcome, design, rng) for rng in draws]
    centre, spread = matrices[0].mean(axis=0), matrices[0].std(axis=0)
    scale = np.where(spread > 0, spread, 1)
    sample = optimism.Sample(
        tidy, outcome, design, centre, scale, [(x - centre) / scale for x in matrices]
    )
    cuts = checked_thresholds(np.arange(1, 51) / 100 if thresholds is None else thresholds)
    return Developed(sample, _checked(resamples, len(frame)), cuts, seed)
