"""The weighted risk sets of the Fine-Gray likelihood, summed in time linear in the people.

The distinct times of the event of interest cut follow-up into bins. A person in bin b was at risk
at the first b of those times. After a competing event at T, they stay in later risk sets, with
weight G(t-) / G(T-), where G is the Kaplan-Meier chance of remaining uncensored.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from helpers.arrays import Floats, Integers, weighted_gram
from helpers.survival.follow_up import from_the_end


@njit(cache=True)
def _centred_rows(x: Floats, order: Integers, means: Floats) -> Floats:
    out = np.empty(x.shape)
    for i in range(len(order)):
        for j in range(x.shape[1]):
            out[i, j] = x[order[i], j] - means[j]
    return out


@njit(cache=True, fastmath={"contract"})
def _sums(
    x: Floats, risk: Floats, bins: Integers, carry: Floats, g: Floats
) -> tuple[Floats, Floats]:
    """For each event time, the risk set's total weight and its weighted mean covariates."""
    (n, p), times = x.shape, len(g)
    total, mean = np.empty(times), np.empty((times, p))
    weight, moment, i = 0.0, np.zeros(p), n - 1
    for k in range(times - 1, -1, -1):
        while i >= 0 and bins[i] > k:
            weight += risk[i]
            for j in range(p):
                moment[j] += risk[i] * x[i, j]
            i -= 1
        total[k] = weight
        for j in range(p):
            mean[k, j] = moment[j]
    weight, moment, i = 0.0, np.zeros(p), 0
    for k in range(times):
        while i < n and bins[i] <= k:
            if carry[i]:
                weight += risk[i] * carry[i]
                for j in range(p):
                    moment[j] += risk[i] * carry[i] * x[i, j]
            i += 1
        total[k] += g[k] * weight
        for j in range(p):
            mean[k, j] = (mean[k, j] + g[k] * moment[j]) / total[k]
    return total, mean


@njit(cache=True, fastmath={"contract"})
def _influence(
    x: Floats,
    time: Floats,
    event: Integers,
    risk: Floats,
    bins: Integers,
    carry: Floats,
    event_times: Floats,
    g: Floats,
    hazard: Floats,
    mean: Floats,
) -> Floats:
    """Each person's eta + psi (Fine and Gray 1999), in one pass through time."""
    n, p = x.shape
    out = np.empty((n, p))
    past0, past1 = 0.0, np.zeros(p)  # hazard, and hazard x mean, up to now
    future0, future1 = 0.0, np.zeros(p)  # the same from now on, times G
    dead0, dead1 = 0.0, np.zeros(p)  # those carried on after a competing event
    q, compensator = np.zeros(p), np.zeros(p)
    for k in range(len(g)):
        future0 += g[k] * hazard[k]
        for j in range(p):
            future1[j] += g[k] * hazard[k] * mean[k, j]

    start = k = 0
    while start < n:
        stop, censored = start, 0
        while stop < n and time[stop] == time[start]:
            censored += event[stop] == 0
            stop += 1
        if censored:
            for j in range(p):
                q[j] = (dead1[j] * future0 - dead0 * future1[j]) / (n - start)
                compensator[j] += q[j] * censored / (n - start)
        if k < len(g) and event_times[k] == time[start]:
            past0 += hazard[k]
            future0 -= g[k] * hazard[k]
            for j in range(p):
                past1[j] += hazard[k] * mean[k, j]
                future1[j] -= g[k] * hazard[k] * mean[k, j]
            k += 1
        for i in range(start, stop):
            exposure = past0 + carry[i] * future0
            for j in range(p):
                expected = x[i, j] * exposure - past1[j] - carry[i] * future1[j]
                out[i, j] = -risk[i] * expected - compensator[j]
            if event[i] == 0:
                for j in range(p):
                    out[i, j] += q[j]
            elif event[i] == 1:
                for j in range(p):
                    out[i, j] += x[i, j] - mean[bins[i] - 1, j]
            else:
                dead0 += risk[i] * carry[i]
                for j in range(p):
                    dead1[j] += risk[i] * carry[i] * x[i, j]
        start = stop
    return out


@dataclass(frozen=True)
class Point:
    """The likelihood at one value of the coefficients."""

    coefficients: Floats
    log_likelihood: float
    score: Floats
    risk: Floats
    hazard: Floats
    mean: Floats


class RiskSets:
    """A cohort sorted by time, with centred covariates. Ties follow Breslow, as in R's `crr`."""

    def __init__(self, x: Floats, time: Floats, event: Integers) -> None:
        order = np.argsort(time)
        self.means = np.ones(len(x)) @ x / len(x)
        self.x = _centred_rows(np.ascontiguousarray(x), order, self.means)
        self.time, self.event = time[order], event[order]

        starts = np.flatnonzero(np.append(True, self.time[1:] != self.time[:-1]))
        sizes = np.diff(starts, append=len(time))
        censored = np.add.reduceat(self.event == 0, starts, dtype=np.intp)
        events = np.add.reduceat(self.event == 1, starts, dtype=np.intp)
        g_before = np.append(1.0, np.cumprod(1 - censored / (len(time) - starts))[:-1])

        has_event = events > 0
        self.event_times, self.events = (
            self.time[starts[has_event]],
            events[has_event].astype(float),
        )
        self.g = g_before[has_event]
        self.bins = np.repeat(np.cumsum(has_event.astype(np.intp)), sizes)
        self.carry = (self.event == 2) / np.repeat(g_before, sizes)
        cases = self.x[self.event == 1]
        self.observed = np.add.reduceat(cases, np.cumsum(events[has_event]) - events[has_event])
        self.observed_total = self.observed.sum(axis=0)

    def at(self, coefficients: Floats) -> Point:
        risk = np.exp(self.x @ coefficients)
        total, mean = _sums(self.x, risk, self.bins, self.carry, self.g)
        log_likelihood = self.observed_total @ coefficients - self.events @ np.log(total)
        score = self.observed_total - self.events @ mean
        return Point(coefficients, float(log_likelihood), score, risk, self.events / total, mean)

    def information(self, point: Point) -> Floats:
        past = np.append(0, np.cumsum(point.hazard))[self.bins]
        future = np.append(from_the_end(self.g * point.hazard), 0)[self.bins]
        expected = point.risk * (past + self.carry * future)
        return weighted_gram(self.x, expected) - weighted_gram(point.mean, self.events)

    def score_variance(self, point: Point) -> Floats:
        """The middle of the sandwich, with the term for having estimated G."""
        people = self.x, self.time, self.event, point.risk, self.bins, self.carry
        influence = _influence(*people, self.event_times, self.g, point.hazard, point.mean)
        return influence.T @ influence
