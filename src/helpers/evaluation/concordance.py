"""Concordance with competing risks (Wolbers, Blanche, Koller, Witteman and Gerds, 2014)."""

import numpy as np
from numba import njit

from helpers.arrays import Floats, Integers
from helpers.evaluation.discrimination import Ranking
from helpers.evaluation.estimates import Estimate
from helpers.evaluation.outcomes import TimeToEvent


@njit(cache=True)
def _earlier(order: Integers, rank: Integers, gives: Floats, asks: Floats, size: int) -> Floats:
    """Per person: `asks` times the `gives` of those earlier in `order`, as (ranked lower, all)."""
    tree, at, total = np.zeros(size + 1), np.zeros(size), 0.0  # a Fenwick tree over the ranks
    out = np.zeros((2, len(rank)))
    for i in order:
        if asks[i]:
            lower, node = at[rank[i]] / 2, rank[i]
            while node:
                lower += tree[node]
                node &= node - 1
            out[0, i], out[1, i] = asks[i] * lower, asks[i] * total
        if gives[i]:
            at[rank[i]] += gives[i]
            total += gives[i]
            node = rank[i] + 1
            while node <= size:
                tree[node] += gives[i]
                node += node & -node
    return out


def concordance(outcome: TimeToEvent, ranking: Ranking) -> Estimate:
    """The chance that a case outranks someone who fractures later, or who dies first.

    Only cases by the horizon count. The standard error takes the censoring weights as known.
    """
    n, size = len(outcome), len(ranking.values)
    case, dead = outcome.weight * outcome.case, outcome.weight * (outcome.ended & ~outcome.case)

    # Those still followed after the horizon all come later than every case.
    early = np.flatnonzero(outcome.time <= outcome.horizon)
    early = early[np.lexsort((2 - outcome.event[early], outcome.time[early]))]  # death, case, lost
    later = np.concatenate([early, np.flatnonzero(outcome.time > outcome.horizon)])
    followed = outcome.uncensored(outcome.time[outcome.case])
    paired = np.zeros(n)
    paired[outcome.case] = case[outcome.case] / np.where(followed > 0, followed, np.inf)

    def pairs(order: Integers, as_case: Floats, as_other: Floats) -> Floats:
        """Each person's (concordant, all) weight, over pairs whose case is first in `order`."""
        lower, total = _earlier(order, ranking.rank, as_case, as_other, size)
        reverse = np.ascontiguousarray(order[::-1])
        as_first = _earlier(reverse, ranking.rank, as_other, as_case, size)
        return as_first + np.stack([total - lower, total])

    sums = pairs(later, paired, np.ones(n)) + pairs(np.ascontiguousarray(early[::-1]), case, dead)
    # Cases that share a time do not form a pair. The pass above counted each such pair once.
    cases = early[outcome.case[early]]
    _, first, counts = np.unique(outcome.time[cases], return_index=True, return_counts=True)
    for start, count in zip(first[counts > 1], counts[counts > 1], strict=True):
        tied = cases[start : start + count]
        _, rank = np.unique(ranking.rank[tied], return_inverse=True)
        order, ones = np.arange(count), np.ones(count)
        lower, total = _earlier(order, rank, paired[tied], ones, count)
        sums[:, tied] -= _earlier(order[::-1].copy(), rank, ones, paired[tied], count)
        sums[:, tied] -= [total - lower, total]
    concordant, total = sums.sum(axis=1)
    value = concordant / total if total > 1e-9 else np.nan
    return Estimate(float(value), (sums[0] - value * sums[1]) * 2 * n / max(total, 1e-9))
