"""The Fine-Gray model of a subdistribution hazard."""

from __future__ import annotations  # else reading a signature needs the imports that are put off

from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from helpers.arrays import Floats
from helpers.errors import EstimationError, InputError, listing
from helpers.survival.design import Design, check_identified
from helpers.survival.follow_up import check_horizon, checked
from helpers.survival.incidence import Z95

if TYPE_CHECKING:
    from helpers.survival.risk_sets import Point, RiskSets

MOST_STEPS = 40
TOLERANCE = 1e-9  # of a Newton step, in standard deviations of each covariate


def ratio_table(coefficients: pd.Series, errors: pd.Series) -> pd.DataFrame:
    """Coefficients with their Wald intervals and tests, under lifelines' column names."""
    low, high, z = coefficients - Z95 * errors, coefficients + Z95 * errors, coefficients / errors
    return pd.DataFrame(
        {
            "coef": coefficients,
            "exp(coef)": np.exp(coefficients),
            "se(coef)": errors,
            "coef lower 95%": low,
            "coef upper 95%": high,
            "exp(coef) lower 95%": np.exp(low),
            "exp(coef) upper 95%": np.exp(high),
            "z": z,
            "p": 2 * special.ndtr(-z.abs()),
        }
    )


def solve(sets: RiskSets, names: list[str], start: Floats | None = None) -> tuple[Point, Floats]:
    """The likelihood's maximum and the information there. A step that does harm is shortened."""
    gram = sets.x.T @ sets.x / len(sets.x)
    check_identified(gram, sets.means, names)
    spread = np.sqrt(np.diag(gram))

    point = sets.at(np.zeros(len(names)) if start is None else start)
    for _ in range(MOST_STEPS):
        information = sets.information(point)
        scaled = information / np.outer(spread, spread) / sets.events.sum()
        sizes, directions = np.linalg.eigh(scaled)
        if not sizes[0] > 1e-11:  # the likelihood has gone flat: an estimate runs to infinity
            raise separation(names, directions[:, 0])
        step = np.linalg.solve(information, point.score)
        if np.abs(step * spread).max() < TOLERANCE:
            return point, information
        for halvings in range(30):
            with np.errstate(all="ignore"):
                trial = sets.at(point.coefficients + step / 2**halvings)
            if trial.log_likelihood >= point.log_likelihood - 1e-10 * abs(point.log_likelihood):
                break
        if not (
            np.isfinite(trial.log_likelihood)
            and trial.risk.max() < 1e100
            and trial.hazard.max() < 1e100
        ):
            raise separation(names, step * spread)
        point = trial
    raise EstimationError(f"The fit did not converge in {MOST_STEPS} steps.")


class FineGrayFitter:
    """Regression for the cumulative incidence of event 1, when event 2 can prevent it.

    F(t | x) = 1 - exp(-H0(t) exp(x'b)) (Fine and Gray, 1999). Censoring must not depend on the
    covariates, and everyone enters at time zero. Standard errors are the sandwich of R's
    `cmprsk::crr`, with the term for estimating the censoring distribution.

    After `fit`: `params_`, `standard_errors_`, `variance_matrix_`, `log_likelihood_`, `summary`,
    `baseline_cumulative_hazard_` (at covariates of zero) and `schoenfeld_residuals_` (one row an
    event time, summed over ties).
    """

    def fit(
        self,
        frame: pd.DataFrame,
        duration_col: str,
        event_col: str,
        formula: str | None = None,
        initial_point: pd.Series | None = None,
    ) -> Self:
        """Fit on the columns in `formula`, such as `"C(band) + smoking * sex"`, or on all others.

        The search starts from zero or, where it names them, from a similar model's `params_`.
        """
        from helpers.survival.risk_sets import RiskSets

        vars(self).clear()  # a failed refit must not leave the earlier fit in place
        if absent := [name for name in (duration_col, event_col) if name not in frame]:
            raise InputError(f"There is no column {listing(map(repr, absent))}.")
        time, event = checked(frame[duration_col], frame[event_col])
        if not (event == 1).any():
            raise EstimationError(f"There are no events of interest among {len(event):,} people.")
        covariates = frame.drop(columns=[duration_col, event_col])
        design = Design(covariates, formula)
        sets = RiskSets(design.matrix(covariates), time, event)
        start = pd.Series(initial_point, dtype=float).reindex(design.names, fill_value=0.0)
        point, information = solve(sets, design.names, start.to_numpy())

        bread = np.linalg.inv(information)
        names, times = (
            pd.Index(design.names, name="covariate"),
            pd.Index(sets.event_times, name="time"),
        )
        self._design, self._means, self._longest = design, sets.means, float(time.max())
        self._hazard = pd.Series(np.cumsum(point.hazard), times)  # at the covariates' means
        self.events_ = pd.Series(sets.events.astype(int), times, name="events")
        self.params_ = pd.Series(point.coefficients, names, name="coef")
        self.variance_matrix_ = pd.DataFrame(
            bread @ sets.score_variance(point) @ bread, names, names
        )
        self.standard_errors_ = pd.Series(np.sqrt(np.diag(self.variance_matrix_)), names, name="se")
        self.log_likelihood_ = point.log_likelihood
        self.schoenfeld_residuals_ = pd.DataFrame(
            sets.observed - sets.events[:, None] * point.mean, times, names
        )
        self._bread = bread
        return self

    @property
    def summary(self) -> pd.DataFrame:
        return ratio_table(self.params_, self.standard_errors_)

    @property
    def baseline_cumulative_hazard_(self) -> pd.Series:
        return self._hazard * np.exp(-self._means @ self.params_)

    def _repr_html_(self) -> str | None:
        return self.summary.round(3).to_html() if hasattr(self, "params_") else None

    def _hazard_at(self, times: Floats) -> Floats:
        check_horizon(times, self._longest)
        return np.append(0, self._hazard)[np.searchsorted(self._hazard.index, times, side="right")]

    def predict_cumulative_incidence(self, frame: pd.DataFrame, times: ArrayLike) -> pd.DataFrame:
        """Risks with one row a time and one column a person, as lifelines lays them out."""
        asked = np.atleast_1d(np.asarray(times, dtype=float))
        relative = np.exp((self._design.matrix(frame) - self._means) @ self.params_.to_numpy())
        risks = -np.expm1(-np.outer(self._hazard_at(asked), relative))
        return pd.DataFrame(risks, pd.Index(asked, name="time"), frame.index)

    def wald_test(self, names: list[str]) -> pd.Series:
        """The joint test that these coefficients are all zero."""
        values = self.params_[names].to_numpy()
        statistic = values @ np.linalg.solve(self.variance_matrix_.loc[names, names], values)
        p = special.chdtrc(len(names), statistic)
        return pd.Series({"chi_squared": statistic, "df": len(names), "p": p})

    def coefficients_over_time(self, bins: int = 10) -> pd.DataFrame:
        """Each coefficient within periods of equally many events, from scaled residuals.

        Flat lines support proportional hazards (Grambsch and Therneau, 1994).
        """
        total = self.events_.sum()
        period = ((self.events_.cumsum() - self.events_ / 2) * bins // total).to_numpy()
        events = self.events_.groupby(period).sum()
        middle = (self.events_ * self.events_.index).groupby(period).sum() / events
        mean = self.schoenfeld_residuals_.groupby(period).sum().div(events, axis=0).to_numpy()
        estimate = (self.params_.to_numpy() + total * mean @ self._bread).ravel()
        se = np.sqrt(np.outer(total / events, np.diag(self._bread))).ravel()
        index = pd.MultiIndex.from_product(
            [middle, self.params_.index], names=["time", "covariate"]
        )
        bounds = {"estimate": estimate, "low": estimate - Z95 * se, "high": estimate + Z95 * se}
        return pd.DataFrame(bounds, index).reset_index()


def separation(names: list[str], direction: Floats) -> EstimationError:
    involved = np.array(names)[np.abs(direction) > 0.3 * np.abs(direction).max()].tolist()
    return EstimationError(
        f"The fit did not converge, because of separation in {listing(map(repr, involved))}: "
        "all of the events, or none, fall on one side of it. Drop it, or merge its categories."
    )
