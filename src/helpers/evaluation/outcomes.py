"""What happened to each person, as weights that every measure can use in the same way."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from helpers.arrays import Floats, Integers, Mask
from helpers.errors import EstimationError, InputError
from helpers.evaluation.estimates import Estimate
from helpers.survival import follow_up
from helpers.survival.follow_up import from_the_end
from helpers.survival.incidence import aalen_johansen


class Outcome(ABC):
    """Who is a `case`, and the `weight` with which each person stands for the cohort."""

    case: Mask
    weight: Floats

    def __len__(self) -> int:
        return len(self.case)

    @cached_property
    def as_case(self) -> Floats:
        """How many of the cohort's cases each person stands for."""
        return self.weight * self.case

    @cached_property
    def as_other(self) -> Floats:
        """How many of its non-cases."""
        return self.weight * ~self.case

    def expected(self, if_case: ArrayLike, if_not: ArrayLike = 0) -> Estimate:
        """The cohort's mean of something that has one value for a case, and one for a non-case."""
        return self.mean(np.where(self.case, if_case, if_not))

    @abstractmethod
    def mean(self, values: NDArray) -> Estimate:
        """The cohort's mean of something known only for those with a known outcome."""

    @abstractmethod
    def take(self, rows: ArrayLike) -> Outcome:
        """The outcome of some of the people, checked afresh."""

    @abstractmethod
    def net_benefit(self, level: Integers, odds: Floats) -> tuple[Floats, Floats]:
        """Net benefit and its variance at rising thresholds, given as `odds`.

        A person's `level` is the number of thresholds that their risk reaches.
        """

    def risk_among(self, group: Mask) -> Estimate:
        """The observed risk in a group."""
        return self.mean(group & self.case) / self.mean(group)

    def average(self, values: NDArray) -> Estimate:
        """The cohort's mean of something known for everyone, such as a predicted risk."""
        return Estimate(float(values.mean()), values - values.mean())

    def _require_both(self, when: str = "") -> None:
        if not self.case.any():
            raise EstimationError(f"There are no events{when} among {len(self):,} people.")
        if not self.weight[~self.case].any():
            raise EstimationError(f"Everyone with a known outcome had the event{when}.")


class Binary(Outcome):
    """A yes/no outcome. For a case-control sample, `prevalence` is the population's."""

    def __init__(self, y: ArrayLike, prevalence: float | None = None) -> None:
        values = follow_up.as_floats(y, "The outcome")
        follow_up.refuse((values != 0) & (values != 1), "The outcome is neither 0 nor 1")
        if prevalence is not None and not 0 < prevalence < 1:
            raise InputError(f"prevalence must lie between 0 and 1; found {prevalence}.")
        self.case, self.prevalence, self.weight = values == 1, prevalence, np.ones(len(values))
        self._require_both()
        if prevalence is not None:
            share = values.mean()
            self.weight = np.where(self.case, prevalence / share, (1 - prevalence) / (1 - share))

    def mean(self, values: NDArray) -> Estimate:
        terms = self.weight * values
        if self.prevalence is None:
            return Estimate(float(terms.mean()), terms - terms.mean())
        # The numbers of cases and controls were chosen, so only variation within each counts.
        centre = np.where(self.case, terms[self.case].mean(), terms[~self.case].mean())
        return Estimate(float(terms.mean()), terms - centre)

    def average(self, values: NDArray) -> Estimate:
        return self.mean(values)

    def take(self, rows: ArrayLike) -> Binary:
        case = self.case[np.asarray(rows)]
        if self.prevalence is None or not case.any():
            return Binary(case)
        return Binary(case, float(np.average(case, weights=self.weight[np.asarray(rows)])))

    def net_benefit(self, level: Integers, odds: Floats) -> tuple[Floats, Floats]:
        counts = np.bincount(2 * level + self.case, minlength=2 * len(odds) + 2).reshape(-1, 2)
        sizes = counts.sum(axis=0)
        rates = from_the_end(counts)[1:] / sizes  # false and true positive rates
        share = self.prevalence or sizes[1] / len(self)
        gains = np.column_stack([-odds * (1 - share), np.full(len(odds), share)])
        variance = (gains**2 * rates * (1 - rates) / sizes).sum(axis=1)
        if self.prevalence is None:
            variance += (rates[:, 1] + odds * rates[:, 0]) ** 2 * share * (1 - share) / len(self)
        return (gains * rates).sum(axis=1), variance


class TimeToEvent(Outcome):
    """Event 1 by the horizon. Event 2 (death) before it makes a person a non-case.

    People censored earlier get no weight, and the rest are weighted by the inverse of the chance
    of remaining uncensored, as in R's `riskRegression::Score`. To treat death as censoring,
    pass `event == 1`. With no competing event, `evaluate` uses no weights: each censored person
    counts as a case in part, by the chance that people with their risks have. Late entry is not
    supported.
    """

    def __init__(self, time: ArrayLike, event: ArrayLike, horizon: float) -> None:
        self.time, self.event = follow_up.checked(time, event)
        self.horizon = float(horizon)
        follow_up.check_horizon(horizon, self.time.max())
        self._weigh()
        self._require_both(f" by the horizon of {horizon:g}")

    def _weigh(self) -> None:
        time, within = self.time, self.time <= self.horizon
        self.case = within & (self.event == 1)
        self.lost = within & (self.event == 0)
        # Those last seen exactly at the horizon are known non-cases. R hands their weight to those
        # seen later, which is sound only while those are not the fewer.
        if (self.lost & (time == self.horizon)).sum() > (~within).sum():
            self.lost &= time < self.horizon
        self.ended = within & (self.event != 0)

        # `passed` counts the censoring times that each person outlasted.
        self._loss_times, self._lost_at = np.unique(time[self.lost], return_counts=True)
        self._passed = np.full(len(time), len(self._loss_times))
        self._passed[within] = np.searchsorted(self._loss_times, time[within])
        beyond = from_the_end(np.bincount(self._passed, minlength=len(self._loss_times) + 1))[1:]
        self._outlasting = np.maximum(beyond, 1)
        self._loss_rate = self._lost_at / (beyond + self._lost_at)
        self._uncensored = np.append(1, np.cumprod(1 - self._loss_rate))
        self.weight = np.where(self.lost, 0, 1 / self._uncensored[self._passed])

    def uncensored(self, times: Floats) -> Floats:
        """G(t): the chance of still being followed just after t."""
        return self._uncensored[np.searchsorted(self._loss_times, times, side="right")]

    def mean(self, values: NDArray) -> Estimate:
        terms = self.weight * values
        # The weights are estimates too: someone lost at u passes their share to those still there.
        sums = np.bincount(self._passed, terms, minlength=len(self._loss_times) + 1)
        inherited = np.append(from_the_end(sums)[1:] / self._outlasting, 0)
        rate = np.append(self._loss_rate, 0)
        paid = np.append(0, np.cumsum(inherited * rate))
        correction = self.lost * (inherited * (1 - rate))[self._passed] - paid[self._passed]
        return Estimate(float(terms.mean()), terms + correction - terms.mean())

    def take(self, rows: ArrayLike) -> TimeToEvent:
        return TimeToEvent(self.time[np.asarray(rows)], self.event[np.asarray(rows)], self.horizon)

    def risk_among(self, group: Mask) -> Estimate:
        """The Aalen-Johansen incidence in a group, with the group's own censoring."""
        influence = np.zeros(len(self))
        if not (group & self.case).any():
            return Estimate(0.0, influence)
        part = object.__new__(TimeToEvent)  # unchecked: a small group may hold only cases
        part.time, part.event, part.horizon = self.time[group], self.event[group], self.horizon
        part._weigh()
        risk = part.mean(part.case)
        influence[group] = risk.influence / group.mean()
        return Estimate(risk.value, influence)

    @cached_property
    def _cells(self) -> tuple[Integers, int]:
        """Each person's cell in a table of (time, event), with no more rows than are needed."""
        times = np.unique(self.time[self.ended])
        row = np.searchsorted(times, self.time, side="right")
        return 3 * row + self.event * self.ended, 3 * len(times) + 3

    def net_benefit(self, level: Integers, odds: Floats) -> tuple[Floats, Floats]:
        cells, size = self._cells
        order = np.argsort(level.astype(np.min_scalar_type(len(odds))), kind="stable")
        groups = np.split(cells[order], np.cumsum(np.bincount(level, minlength=len(odds) + 1))[:-1])
        counts, people = np.zeros(size), 0
        share, risk, variance = np.zeros((3, len(odds) + 1))
        for k in range(len(odds) - 1, -1, -1):  # lowering the threshold only ever adds people
            share[k], risk[k], variance[k] = share[k + 1], risk[k + 1], variance[k + 1]
            if len(added := groups[k + 1]):
                np.add.at(counts, added, 1.0)
                people += len(added)
                curve, spread = aalen_johansen(counts.reshape(-1, 3))
                share[k], risk[k], variance[k] = people / len(self), curve[-1], spread[-1]
        share, gain = share[:-1], risk[:-1] * (1 + odds) - odds
        spread = (share * (1 + odds)) ** 2 * variance[:-1] + gain**2 * share * (1 - share) / len(
            self
        )
        return share * gain, spread
