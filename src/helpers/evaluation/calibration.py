"""Whether predicted risks are the right size, and how to make them so."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from helpers.arrays import Floats
from helpers.errors import EstimationError
from helpers.evaluation.completion import completed
from helpers.evaluation.estimates import COLUMNS, Estimate, wald
from helpers.evaluation.logistic import fit_logistic
from helpers.evaluation.outcomes import Binary, Outcome
from helpers.evaluation.scales import logit, margin_of
from helpers.evaluation.thresholds import share_interval
from helpers.survival.incidence import Z95


def covariance(outcome: Outcome, x: Floats, information: Floats, fitted: Floats) -> Floats:
    """Of a logistic regression's coefficients. Under weights, it is a sandwich."""
    bread = np.linalg.inv(information).astype(float)
    if isinstance(outcome, Binary) and outcome.prevalence is None:
        return bread
    pulls = [outcome.expected(z * (1 - fitted), -z * fitted).influence for z in bread @ x]
    return np.atleast_2d(np.cov(pulls)) * len(outcome)


def regress(outcome: Outcome, x: Floats, offset: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """Weighted logistic regression on the rows of `x`: the coefficients and their covariance."""
    cases, weight = outcome.as_case, outcome.as_case + outcome.as_other
    try:
        beta, information, fitted = fit_logistic(x, cases, weight, [""] * len(x), offset)
    except EstimationError:
        raise EstimationError(
            "The calibration slope has no finite value: the risks are constant, "
            "or there is separation between cases and non-cases."
        ) from None
    return beta, covariance(outcome, x, information, fitted)


def _line(outcome: Outcome, risk: Floats) -> tuple[Floats, Floats]:
    return regress(outcome, np.stack([np.ones(len(risk)), logit(risk, margin_of(risk))]))


def calibration_intercept(outcome: Outcome, risk: Floats) -> list[float]:
    """The shift on the logit scale that makes the mean risk right. Zero is ideal."""
    beta, variance = regress(outcome, np.ones((1, len(risk))), logit(risk, margin_of(risk)))
    return wald(beta[0], np.sqrt(variance[0, 0]))


def calibration_slope(outcome: Outcome, risk: Floats) -> list[float]:
    """The slope of the outcome on logit(risk). Below one, the risks are too extreme."""
    beta, variance = _line(outcome, risk)
    return wald(beta[1], np.sqrt(variance[1, 1]))


def observed_expected(outcome: Outcome, risk: Floats) -> list[float]:
    """The observed risk over the mean predicted one, with its interval on the log scale."""
    ratio = outcome.expected(1) / outcome.average(risk)
    width = np.exp(Z95 * ratio.se / ratio.value)
    return [ratio.value, ratio.se, ratio.value / width, ratio.value * width]


def brier(outcome: Outcome, risk: Floats) -> Estimate:
    """The mean squared difference between outcome and risk."""
    return outcome.expected((1 - risk) ** 2, risk**2)


def calibration_curve(outcome: Outcome, risk: Floats, groups: int) -> pd.DataFrame:
    """Predicted against observed risk, in groups of about equal size. Equal risks stay together."""
    edges = np.unique(np.quantile(risk, np.linspace(0, 1, groups + 1)[1:-1], method="lower"))
    group = np.searchsorted(edges, risk)
    rows: list[list[float]] = []
    for members in (group == number for number in np.unique(group)):
        predicted = (outcome.average(risk * members) / outcome.average(1.0 * members)).value
        observed = share_interval(outcome.risk_among(members), int(members.sum()))
        rows.append([len(rows) + 1, int(members.sum()), predicted, *observed])
    return pd.DataFrame(rows, columns=["group", "people", "predicted", "observed", *COLUMNS[1:]])


@dataclass(frozen=True)
class Recalibration:
    """logit(new risk) = intercept + slope x logit(old risk). Fit it on data the model never saw."""

    intercept: float = 0.0
    slope: float = 1.0
    margin: float = 1e-15

    @classmethod
    def fit(cls, outcome: Outcome, risk: ArrayLike, *, slope: bool = True) -> Recalibration:
        """Call the result on risks to repair them. `slope=False` fits only the intercept."""
        values = np.asarray(risk, dtype=float)
        known = completed(outcome, [values])
        beta = _line(known, values)[0] if slope else [calibration_intercept(known, values)[0], 1]
        return cls(float(beta[0]), float(beta[1]), margin_of(values))

    def __call__(self, risk: ArrayLike) -> Floats:
        old = logit(np.asarray(risk, dtype=float), self.margin)
        return special.expit(self.intercept + self.slope * old)
