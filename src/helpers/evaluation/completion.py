"""Outcomes of the censored, filled in from their risks, when no event competes.

Where death counts as censoring, those at high risk are censored first. One curve of weights then
lets the young stand in for the old, and a correct model seems to overstate risk. So a Cox model of
the event on the judged risks gives each censored person their chance of being a case by the horizon.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from helpers.arrays import Floats, Integers, Mask
from helpers.errors import EstimationError
from helpers.evaluation import scales
from helpers.evaluation.estimates import Estimate
from helpers.evaluation.outcomes import Outcome, TimeToEvent
from helpers.survival.fine_gray import solve
from helpers.survival.follow_up import from_the_end

EVENTS_PER_TERM = 10


def _terms(scores: list[Floats], most: int) -> Floats:
    """A spline of each score, as at most so many principal components, with one row a person."""
    rows = []
    for score in scores:
        if score.min() < 0 or score.max() > 1:
            score = stats.rankdata(score) / (len(score) + 1)
        scaled = scales.log_hazard(score, scales.margin_of(score))
        rows += [row for row in scales.spline(scaled, scales.knots_of(scaled, 3)) if np.ptp(row)]
    if not rows:
        raise EstimationError("The risks are constant.")
    standard = np.array([(row - row.mean()) / row.std() for row in rows])
    sizes, directions = np.linalg.eigh(standard @ standard.T)
    return standard.T @ directions[:, sizes > 1e-4 * sizes[-1]][:, -most:]


class Completed(TimeToEvent):
    """Someone censored before the horizon counts as part case and part non-case."""

    def __init__(self, outcome: TimeToEvent, scores: list[Floats]) -> None:
        from helpers.survival.risk_sets import RiskSets

        vars(self).update(vars(outcome))
        self.scores, case = scores, self.case
        x = _terms(scores, max(1, int(case.sum()) // EVENTS_PER_TERM))
        sets = RiskSets(x, np.minimum(self.time, self.horizon), case.astype(np.intp))
        point, information = solve(sets, [f"term {k}" for k in range(x.shape[1])])
        self._x, self._point, self._information = x - sets.means, point, information
        self._relative = np.exp(self._x @ point.coefficients)
        self._steps, self._at_risk = point.hazard, sets.events / point.hazard
        self._bin = np.searchsorted(sets.event_times, self.time, side="right")
        self._rows, self._hazard = np.flatnonzero(self.lost), np.append(0, np.cumsum(point.hazard))
        self._remaining = self._hazard[-1] - self._hazard[self._bin[self._rows]]
        self.as_case = case.astype(float)
        self.as_case[self._rows] = -np.expm1(-self._relative[self._rows] * self._remaining)
        self.as_other = 1 - self.as_case

    @cached_property
    def _sensitivity(self) -> tuple[Floats, Floats]:
        """How each person moves the coefficients, and how those move the censored's remaining hazard."""
        x, point, bins, rows = self._x, self._point, self._bin, self._rows
        drift = np.vstack([0 * point.mean[0], np.cumsum(point.hazard[:, None] * point.mean, 0)])
        residual = self.case[:, None] * (x - point.mean[np.maximum(bins - 1, 0)])
        residual -= self._relative[:, None] * (x * self._hazard[bins, None] - drift[bins])
        slope = x[rows] * self._remaining[:, None] - (drift[-1] - drift[bins[rows]])
        return residual @ np.linalg.inv(self._information), slope

    def expected(self, if_case: ArrayLike, if_not: ArrayLike = 0) -> Estimate:
        gap = np.broadcast_to(np.subtract(if_case, if_not, dtype=float), len(self))
        terms, rows = if_not + gap * self.as_case, self._rows
        stake = gap[rows] * self.as_other[rows] * self._relative[rows]
        waiting = np.cumsum(np.bincount(self._bin[rows], stake, len(self._steps) + 1))[:-1]
        share = np.append(0, waiting / self._at_risk)
        owed = np.cumsum(share * np.append(0, self._steps))
        fitting = self.case * share[self._bin] - self._relative * owed[self._bin]
        pull, slope = self._sensitivity
        fitting += pull @ (stake @ slope)
        return Estimate(float(terms.mean()), terms - terms.mean() + fitting)

    def risk_among(self, group: Mask) -> Estimate:
        return self.expected(group) / self.average(1.0 * group)

    def net_benefit(self, level: Integers, odds: Floats) -> tuple[Floats, Floats]:
        value, variance = np.zeros((2, len(odds)))
        treated = from_the_end(np.bincount(level, minlength=len(odds) + 1))[1:]
        for k in np.flatnonzero(treated):
            flagged = level > k
            benefit = self.expected(flagged, -odds[k] * flagged)
            value[k], variance[k] = benefit.value, benefit.se**2
        return value, variance


def completed(outcome: Outcome, risks: Iterable[ArrayLike]) -> Outcome:
    """The outcome against which these risks are judged. With competing events, it is unchanged."""
    if not isinstance(outcome, TimeToEvent) or (outcome.event == 2).any():
        return outcome
    known = outcome.scores if isinstance(outcome, Completed) else []
    given = (np.asarray(risk, dtype=float) for risk in risks)
    new = [risk for risk in given if not any(np.array_equal(risk, each) for each in known)]
    if not new or not outcome.lost.any():
        return outcome
    try:
        return Completed(outcome, known + new)
    except EstimationError:  # the risks say nothing, or everything, about who fractures
        return outcome
