"""Nearest-neighbour imputation that is fast enough for a whole hospital."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numba import njit
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from helpers.arrays import Floats, Integers
from helpers.errors import InputError

MOST_DONORS = 50_000
_ROWS, _DONORS = 128, 2048  # a block of distances that stays in the processor's cache


@njit(cache=True)
def _keep_nearest(
    squares: Floats,
    shared: Floats,
    pattern: Integers,
    rows: Floats,
    donors: Floats,
    distances: Floats,
    values: Floats,
) -> None:
    """Update, for each gap of each row, the sorted list of nearest donors that have that value."""
    last = distances.shape[2] - 1
    for i in range(len(rows)):
        gaps = np.flatnonzero(np.isnan(rows[i]))
        worst = np.inf
        for j in range(len(donors)):
            if squares[i, j] >= worst * shared[i, pattern[j]] or not shared[i, pattern[j]]:
                continue
            distance, worst = squares[i, j] / shared[i, pattern[j]], 0.0
            for f in gaps:
                if distance < distances[i, f, last] and not np.isnan(donors[j, f]):
                    k = last
                    while k and distances[i, f, k - 1] > distance:
                        distances[i, f, k], values[i, f, k] = (
                            distances[i, f, k - 1],
                            values[i, f, k - 1],
                        )
                        k -= 1
                    distances[i, f, k], values[i, f, k] = distance, donors[j, f]
                worst = max(worst, distances[i, f, last])


class NearestImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills a gap with the mean of the nearest people who have that value.

    It gives the values of scikit-learn's `KNNImputer`, except where distances tie. The work grows
    with rows times donors, so past `most_donors` an even spread of the rows serves as donors.
    """

    def __init__(self, n_neighbors: int = 5, most_donors: int = MOST_DONORS) -> None:
        self.n_neighbors, self.most_donors = n_neighbors, most_donors

    def fit(self, X: Any, y: Any = None) -> Self:
        x = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        if (empty := np.isnan(x).all(axis=0)).any():
            raise InputError(
                f"{self.get_feature_names_out()[empty][0]} has no values to impute from."
            )
        self.means_ = np.nanmean(x, axis=0)
        self.donors_ = x[np.linspace(0, len(x) - 1, min(len(x), self.most_donors)).astype(int)]
        return self

    def transform(self, X: Any) -> Floats:
        x = validate_data(
            self, X, dtype=float, ensure_all_finite="allow-nan", reset=False, copy=True
        )
        donors = np.ascontiguousarray(self.donors_ - self.means_)
        has, known = ~np.isnan(donors), np.nan_to_num(donors)
        pattern = pd.factorize(
            np.array([row.tobytes() for row in np.packbits(has, axis=1)], object)
        )[0]
        patterns = has[np.unique(pattern, return_index=True)[1]].astype(float)
        # Over the columns that both have, sum (a - b)^2 = a^2 . has + has . b^2 - 2 a . b
        right = np.hstack([has, known**2, -2 * known])

        incomplete = np.flatnonzero(np.isnan(x).any(axis=1))
        for start in range(0, len(incomplete), _ROWS):
            which = incomplete[start : start + _ROWS]
            rows = np.ascontiguousarray(x[which] - self.means_)
            present, filled = ~np.isnan(rows), np.nan_to_num(rows)
            left, shared = np.hstack([filled**2, present, filled]), present @ patterns.T
            distances = np.full((*rows.shape, self.n_neighbors), np.inf)
            values = np.zeros_like(distances)
            for first in range(0, len(donors), _DONORS):
                block = slice(first, first + _DONORS)
                _keep_nearest(
                    left @ right[block].T,
                    shared,
                    pattern[block],
                    rows,
                    donors[block],
                    distances,
                    values,
                )
            found = np.maximum(np.isfinite(distances).sum(axis=2), 1)
            x[which] = np.where(present, x[which], self.means_ + values.sum(axis=2) / found)
        return x
