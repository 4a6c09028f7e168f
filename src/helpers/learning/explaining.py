"""SHAP values of any fitted binary classifier, by the best method for its kind."""

from __future__ import annotations  # else reading a signature needs the imports that are put off

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from helpers.errors import InputError
from helpers.learning.tree_shap import forest_shap

if TYPE_CHECKING:
    import shap

_BOOSTED = ("GradientBoostingClassifier", "XGBClassifier", "LGBMClassifier", "CatBoostClassifier")
BACKGROUND_ROWS = 40


def method_for(model: Any) -> str:
    """One of "forest", "boosting", "linear" or, for the rest, the slow and approximate "permutation"."""
    if isinstance(model, RandomForestClassifier | ExtraTreesClassifier | DecisionTreeClassifier):
        return "forest"
    if type(model).__name__.endswith(_BOOSTED):
        return "boosting"
    return "linear" if hasattr(model, "coef_") else "permutation"


def scale_for(model: Any) -> str:
    """The unit of the model's SHAP values."""
    return "log odds" if method_for(model) in ("boosting", "linear") else "probability"


def shap_values(model: Any, X: Any) -> shap.Explanation:
    """Each predictor's share of each row's prediction for the positive class.

    Forests and single trees get exact path-dependent values in probability, equal to those of
    `shap.TreeExplainer`. Boosted and linear models are explained in log odds. Any other model
    is explained in probability by permutation. The last two take the rows of `X` as background.
    """
    import shap

    if len(getattr(model, "classes_", [])) != 2:
        raise InputError("shap_values needs a fitted classifier with two classes.")
    frame = pd.DataFrame(X)
    fitted_on = list(getattr(model, "feature_names_in_", []))
    if isinstance(X, pd.DataFrame) and fitted_on and list(X.columns) != fitted_on:
        raise InputError("X must have the columns that the model was fitted on, in the same order.")
    x, method = frame.to_numpy(float), method_for(model)
    if method != "boosting" and x.shape[1] != model.n_features_in_:
        raise InputError(
            f"The model has {model.n_features_in_} predictors, and X has {x.shape[1]}."
        )

    if method == "forest":
        values, base = forest_shap(
            [tree.tree_ for tree in getattr(model, "estimators_", [model])], x
        )
    elif method == "linear":
        values, base = model.coef_[0] * (x - x.mean(axis=0)), model.decision_function(X).mean()
    elif method == "boosting":
        explained = shap.TreeExplainer(model)(X, check_additivity=False)
        values, base = explained.values, explained.base_values.ravel()
    else:

        def predict(rows: Any) -> Any:
            return model.predict_proba(
                pd.DataFrame(rows, columns=fitted_on) if fitted_on else rows
            )[:, 1]

        background = shap.maskers.Independent(x, max_samples=BACKGROUND_ROWS)
        explainer = shap.PermutationExplainer(predict, background, seed=0)
        explained = explainer(x, max_evals=2 * x.shape[1] + 1, silent=True)
        values, base = explained.values, explained.base_values
    names = [str(name) for name in frame.columns]
    return shap.Explanation(values, np.broadcast_to(base, len(x)).copy(), x, feature_names=names)
