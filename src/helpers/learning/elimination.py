"""Recursive feature elimination in matched bootstrap samples."""

from typing import Any

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike, NDArray

from helpers.arrays import Floats, Integers
from helpers.cache import cached
from helpers.errors import InputError

#: The most matched pairs in one sample, so that the time does not grow with the cohort.
MOST_PAIRS = 100
#: The share of the remaining features that each step drops.
DROPPED = 0.2


def matched_samples(
    case: NDArray[np.bool_], on: NDArray[Any], rounds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Row numbers, a round a row: resampled cases, then the nearest resampled control to each."""
    cases, controls = np.flatnonzero(case), np.flatnonzero(~case)
    samples = []
    for _ in range(rounds):
        drawn = rng.choice(cases, min(len(cases), MOST_PAIRS))
        pool = rng.choice(controls, len(controls))
        samples.append([*drawn, *pool[np.abs(on[drawn, None] - on[pool]).argmin(axis=1)]])
    return np.array(samples)


@njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _solve(system: Floats) -> None:
    """Gaussian elimination, in place, of a symmetric matrix's upper half and its right side.

    For matrices this small, calling LAPACK takes longer than the arithmetic.
    """
    n = len(system)
    for i in range(n):
        for j in range(i + 1, n):
            ratio = system[i, j] / system[i, i]
            for k in range(np.uintp(j), np.uintp(n + 1)):
                system[j, k] -= ratio * system[i, k]
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            system[i, n] -= system[i, j] * system[j, n]
        system[i, n] /= system[i, i]


@njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def ridge_logistic(gram: Floats, y: Floats, copies: Floats, dual: Floats) -> None:
    """Move `dual` to the solution of `LogisticRegression(C=1)`, by Newton's method.

    At the optimum the coefficients are x'a, where a = copies (y - p) sums to zero. So the fit
    needs only `gram`, which is xx', however many features there are. `dual` is a, then the intercept.
    """
    n = len(y)
    system, score = np.ones((n + 1, n + 2)), np.empty(n)
    for _ in range(200):
        np.dot(gram, dual[:n], score)
        for i in range(n):
            p = 1 / (1 + np.exp(-score[i] - dual[n]))
            spread = copies[i] * max(p * (1 - p), 1e-12)
            for j in range(i, n):
                system[i, j] = gram[i, j]
            system[i, i] += 1 / spread
            system[i, n], system[i, n + 1] = 1, (copies[i] * (y[i] - p) - dual[i]) / spread
        system[n, n], system[n, n + 1] = 0, -dual[:n].sum()
        _solve(system)
        step = system[:, n + 1].copy()
        np.dot(gram, step[:n], score)
        furthest = max(score.max() + step[n], -score.min() - step[n])
        step *= np.log1p(furthest) / furthest if furthest > 1 else 1  # a full one could overshoot
        dual += step
        if furthest < 1e-4:  # the error that is left is about its square
            return


@njit(cache=True)
def _survivors(x: Floats, y: Floats, copies: Floats, keep: int) -> Integers:
    """The features left after repeatedly dropping those of least weight. Of equals, the first stay."""
    left, count = np.arange(len(x)), len(x)
    gram, dual = np.dot(x.T, x), np.zeros(len(y) + 1)
    while count > keep:
        ridge_logistic(gram, y, copies, dual)  # from the last step's solution, which is near
        weight = np.abs(np.dot(x[:count], dual[:-1]))
        staying = max(keep, count - max(1, int(DROPPED * count)))
        bar = np.partition(weight, count - staying)[count - staying]
        ties, kept = staying - (weight > bar).sum(), 0
        for j in range(count):  # those that stay move to the front
            ties -= weight[j] == bar
            if weight[j] > bar or (weight[j] == bar and ties >= 0):
                left[kept] = left[j]
                for i in range(len(y)):
                    x[kept, i], x[j, i] = x[j, i], x[kept, i]
                kept += 1
        gram -= np.dot(x[staying:count].T, x[staying:count])
        count = staying
    return left[:count]


def survivors(x: Floats, y: Floats, rows: Integers, keep: int) -> Integers:
    """The `keep` features that recursive elimination leaves, in a sample of rows with repeats."""
    copies = np.bincount(rows).astype(float)
    distinct = np.flatnonzero(copies)
    return _survivors(x[distinct].T.copy(), y[distinct], copies[distinct], keep)


@cached
def bootstrap_elimination(
    features: pd.DataFrame, case: ArrayLike, match_on: ArrayLike, keep: int, rounds: int, seed: int
) -> pd.Series:
    """The share of rounds in which each feature was among the last `keep`, highest first.

    Each round pairs resampled cases with the controls nearest in `match_on`, and eliminates
    standardised features by their weight in a ridge logistic regression.
    """
    case = np.asarray(case, bool)
    if case.all() or not case.any() or features.isna().any(axis=None):
        raise InputError("Elimination needs cases and controls, and features without blanks.")
    x = ((features - features.mean()) / features.std(ddof=0).replace(0, 1)).to_numpy(float)
    rows = matched_samples(case, np.asarray(match_on, float), rounds, np.random.default_rng(seed))
    x, y = np.ascontiguousarray(x), case.astype(float)
    kept = np.concatenate([survivors(x, y, sample, keep) for sample in rows])
    share = np.bincount(kept, minlength=x.shape[1]) / rounds
    return pd.Series(share, features.columns, name="kept").sort_values(
        ascending=False, kind="stable"
    )
