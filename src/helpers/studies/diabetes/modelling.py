"""The costly steps of the modelling chapters, each computed once."""

import warnings
from collections import ChainMap
from typing import Any

import numpy as np
import pandas as pd
from imblearn import FunctionSampler
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler

from helpers.arrays import Floats
from helpers.cache import cached
from helpers.errors import EstimationError
from helpers.evaluation import Binary, evaluate
from helpers.learning.explaining import method_for, shap_values
from helpers.learning.imputation import MOST_DONORS, NearestImputer
from helpers.parallel import starmap
from helpers.studies.diabetes import splitting
from helpers.studies.diabetes.splitting import Splits
from helpers.studies.diabetes.variants import Variant, in_series

#: A kernel SVM's work grows with the square of its rows, so it trains on no more than these.
MOST_KERNEL_ROWS = 10_000
#: A model with no exact SHAP method is explained for these first rows only.
MOST_PERMUTED_ROWS = 200


def standard_splits(
    x: pd.DataFrame, y: pd.Series, seed: int, *, sound: bool, balanced: bool = True
) -> Splits:
    """The paper's steps, which the benchmark chapter writes out, in either order."""
    prepare = make_pipeline(NearestImputer(n_neighbors=5), StandardScaler())
    balance = make_pipeline(
        RandomUnderSampler(sampling_strategy=splitting.two_to_one, random_state=seed),
        SMOTE(random_state=seed),
        splitting.rounding("female"),
    )
    arrange = splitting.split_then_balance if sound else splitting.balance_then_split
    return arrange(x, y, prepare, balance if balanced else FunctionSampler(validate=False), seed)


def size_limits(patients: int, splits: Splits) -> str:
    """What was done about the quadratic steps, if the cohort is large enough to need it."""
    notes = []
    if patients * (0.65 if splits.sound else 1) > MOST_DONORS:
        notes.append(
            f"imputation looked for neighbours among {MOST_DONORS:,} evenly spread patients"
        )
    if len(splits.y["training"]) > MOST_KERNEL_ROWS:
        notes.append(f"kernel SVMs trained on {MOST_KERNEL_ROWS:,} evenly spread rows")
    return f"This cohort is large, so {', and '.join(notes)}." if notes else ""


def _fit(variant: Variant, x: pd.DataFrame, y: pd.Series, seed: int) -> Any:
    if variant.kind == "SVM" and len(y) > MOST_KERNEL_ROWS:
        rows = np.linspace(0, len(y) - 1, MOST_KERNEL_ROWS).astype(int)
        x, y = x.iloc[rows], y.iloc[rows]
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        return variant.build(seed).fit(x, y)


def _risks(model: Any, splits: Splits, name: str) -> Floats:
    return model.predict_proba(splits.x[name])[:, 1].astype(float)


@cached
def _validation_risks(series: list[Variant], splits: Splits, seed: int) -> dict[str, Floats]:
    """One variant, or forests of rising size, each of which adds its trees to the one before."""
    first, *larger = series
    x, y = splits.x["training"], splits.y["training"]
    try:
        model = _fit(first, x, y, seed)
    except ConvergenceWarning:
        return {}
    risks = {first.name: _risks(model, splits, "validation")}
    for variant in larger:
        model.set_params(warm_start=True, **variant.settings).fit(x, y)
        risks[variant.name] = _risks(model, splits, "validation")
    return risks


def validation_risks(variants: list[Variant], splits: Splits, seed: int) -> dict[str, Floats]:
    """Each variant's risks for the validation set. One that does not converge is left out."""
    tasks = [(series, splits, seed) for series in in_series(variants)]
    risks = ChainMap(*starmap(_validation_risks, tasks))
    found = {variant.name: risks[variant.name] for variant in variants if variant.name in risks}
    if not found:
        raise EstimationError("None of the variants converged.")
    return found


def league(
    variants: list[Variant], risks: dict[str, Floats], y: pd.Series, threshold: float = 0.5
) -> pd.DataFrame:
    """Every variant's validation measures, best AUC first."""
    judged = evaluate(Binary(y), risks, measures=["auc", "average_precision", "brier"])
    measures = pd.concat([judged.summary, judged.at_threshold(threshold)])["estimate"].unstack()
    table = measures.loc[
        list(risks), ["auc", "average_precision", "brier", "accuracy", "sensitivity", "f1"]
    ]
    table.insert(0, "family", pd.Series({variant.name: variant.family for variant in variants}))
    return table.sort_values("auc", ascending=False, kind="stable").rename_axis(columns=None)


@cached
def fitted(variant: Variant, splits: Splits, seed: int) -> Any:
    """One variant, fitted on the training set."""
    return _fit(variant, splits.x["training"], splits.y["training"], seed)


@cached
def held_out_risks(model: Any, splits: Splits) -> dict[str, Floats]:
    """Fit an estimator on the training set, and predict the other two."""
    model = clone(model).fit(splits.x["training"], splits.y["training"])
    return {name: _risks(model, splits, name) for name in ("validation", "test")}


@cached
def explained(variant: Variant, splits: Splits, seed: int) -> Any:
    """The SHAP values of the test set, with predictors in their own units."""
    model = fitted(variant, splits, seed)
    rows = slice(MOST_PERMUTED_ROWS if method_for(model) == "permutation" else None)
    explanation = shap_values(model, splits.x["test"].iloc[rows])
    explanation.data = splits.in_units("test").iloc[rows].to_numpy()
    return explanation
