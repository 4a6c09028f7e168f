"""The older methods that the hip network is set against, on the same women and weights."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers.arrays import Floats
from helpers.cache import cached
from helpers.errors import EstimationError
from helpers.evaluation import Outcome, evaluate
from helpers.learning.networks_search import Splits, member
from helpers.parallel import starmap

#: A kernel SVM's time grows with the square of its rows, so it gets a sample of this many.
MOST_FOR_SVM = 3000


class WeightedNeighbours(BaseEstimator):
    """k-nearest neighbours in which each neighbour counts by her censoring weight."""

    def __init__(self, k: int = 50) -> None:
        self.k = k

    def fit(self, x: Floats, y: np.ndarray, sample_weight: Floats) -> Self:
        self.index_ = NearestNeighbors(n_neighbors=min(self.k, len(y) - 1)).fit(x)
        self.case_, self.weight_ = y, sample_weight
        return self

    def predict_proba(self, x: Floats) -> Floats:
        near = self.index_.kneighbors(x, return_distance=False)
        risk = np.average(self.case_[near], axis=1, weights=self.weight_[near])
        return np.column_stack([1 - risk, risk])


@cached
def _fit(estimator: Any, x: Floats, y: np.ndarray, weight: Floats) -> Pipeline:
    if isinstance(estimator, SVC) and len(y) > MOST_FOR_SVM:
        # Evenly spaced in order of outcome, so that the cases keep their share.
        rows = np.argsort(y, kind="stable")[np.linspace(0, len(y) - 1, MOST_FOR_SVM).astype(int)]
        x, y, weight = x[rows], y[rows], weight[rows]
    fill = SimpleImputer(strategy="median", keep_empty_features=True)
    pipeline = Pipeline([("fill", fill), ("scale", StandardScaler()), ("model", clone(estimator))])
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        try:
            return pipeline.fit(x, y, model__sample_weight=weight / weight.mean())
        except ConvergenceWarning:
            raise EstimationError(f"{type(estimator).__name__} did not converge.") from None


def _task(estimator: Any, x: pd.DataFrame, outcome: Outcome) -> tuple[Any, ...]:
    rows = member({}, x, outcome, 0)
    return estimator, rows.x, rows.y, rows.weight


def scores(pipeline: Pipeline, x: pd.DataFrame) -> Floats:
    """Risks or, from an SVM, distances from its boundary. Higher is worse."""
    if hasattr(pipeline, "predict_proba"):
        return pipeline.predict_proba(x.to_numpy(float))[:, 1]
    return pipeline.decision_function(x.to_numpy(float))


def tuned(options: Sequence[Any], x: pd.DataFrame, outcome: Outcome, splits: Splits) -> Pipeline:
    """Fit the estimator with the best held-out AUC. Filling and scaling stay inside each fold."""
    best = options[0]
    if len(options) > 1:
        tasks = [_task(o, x.iloc[rows], outcome.take(rows)) for o in options for rows, _ in splits]
        fits, held_out = iter(starmap(_fit, tasks)), np.empty((len(options), len(x)))
        for values in held_out:
            for _, rows in splits:
                values[rows] = scores(next(fits), x.iloc[rows])
        named = {str(number): values for number, values in enumerate(held_out)}
        best = options[evaluate(outcome, named, measures=["auc"]).summary["estimate"].argmax()]
    return _fit(*_task(best, x, outcome))
