"""Whether predicted risks are the right size, and how to make them so."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from helpers.arrays import Floats
from helpers.errors import EstimationError
from helpers.evaluation.estimates import COLUMNS, Estimate, wald
from helpers.evaluation.outcomes import Binary, Outcome
from helpers.evaluation.thresholds import share_interval
from helpers.survival.incidence import Z95


def _margin(risk: Floats) -> float:
    """Stands in for risks of exactly 0 and 1, whose logits are infinite."""
    distance = np.minimum(risk, 1 - risk)
    return max(float(distance[distance > 0].min(initial=0.01)) / 2, 1e-15)


def _logit(risk: Floats, margin: float) -> Floats:
    return special.logit(np.clip(risk, margin, 1 - margin))


def _regress(outcome: Outcome, x: Floats, offset: Floats | float) -> tuple[Floats, float]:
    """Weighted logistic regression on the rows of `x`. Returns the last coefficient's SE too."""
    weight, y = outcome.weight, outcome.case

    def loss(beta: Floats) -> tuple[float, Floats]:
        fitted = special.expit(beta @ x + offset)
        return -weight @ np.log(np.where(y, fitted, 1 - fitted) + 1e-300), fitted

    beta = np.zeros(len(x))
    beta[0] = special.logit(np.average(y, weights=weight)) - np.mean(offset)
    current, fitted = loss(beta)
    for _ in range(60):
        information = (x * (weight * fitted * (1 - fitted))) @ x.T
        if np.linalg.cond(information) > 1e13:
            break
        step = np.linalg.solve(information, x @ (weight * (y - fitted)))
        if np.abs(step).max() < 1e-9:
            bread = np.linalg.inv(information)
            if isinstance(outcome, Binary) and outcome.prevalence is None:
                return beta, float(np.sqrt(bread[-1, -1]))
            return beta, outcome.mean(len(outcome) * (bread[-1] @ x) * (y - fitted)).se
        while (trial := loss(beta + step))[0] > current * (1 + 1e-12) and np.abs(
            step
        ).max() > 1e-12:
            step = step / 2
        beta, (current, fitted) = beta + step, trial
    raise EstimationError(
        "The calibration slope has no finite value: the risks are constant, "
        "or there is separation between cases and non-cases."
    )


def _line(outcome: Outcome, logit: Floats) -> tuple[Floats, float]:
    return _regress(outcome, np.stack([np.ones(len(logit)), logit]), 0.0)


def calibration_intercept(outcome: Outcome, risk: Floats) -> list[float]:
    """The shift on the logit scale that makes the mean risk right. Zero is ideal."""
    beta, se = _regress(outcome, np.ones((1, len(risk))), _logit(risk, _margin(risk)))
    return wald(beta[0], se)


def calibration_slope(outcome: Outcome, risk: Floats) -> list[float]:
    """The slope of the outcome on logit(risk). Below one, the risks are too extreme."""
    beta, se = _line(outcome, _logit(risk, _margin(risk)))
    return wald(beta[1], se)


def observed_expected(outcome: Outcome, risk: Floats) -> list[float]:
    """The observed risk over the mean predicted one, with its interval on the log scale."""
    ratio = outcome.mean(outcome.case) / outcome.average(risk)
    width = np.exp(Z95 * ratio.se / ratio.value)
    return [ratio.value, ratio.se, ratio.value / width, ratio.value * width]


def brier(outcome: Outcome, risk: Floats) -> Estimate:
    """The mean squared difference between outcome and risk."""
    return outcome.mean((outcome.case - risk) ** 2)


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
    def fit(cls, outcome: Outcome, risk: ArrayLike) -> "Recalibration":
        values = np.asarray(risk, dtype=float)
        beta, _ = _line(outcome, _logit(values, _margin(values)))
        return cls(float(beta[0]), float(beta[1]), _margin(values))

    def __call__(self, risk: ArrayLike) -> Floats:
        logit = _logit(np.asarray(risk, dtype=float), self.margin)
        return special.expit(self.intercept + self.slope * logit)
