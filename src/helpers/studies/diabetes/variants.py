"""Our list of 70 model variants. The paper names its families and six variants, but not the rest."""

import importlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from helpers.errors import InputError, nearest

_CLASSES = {
    "LR": "sklearn.linear_model.LogisticRegression",
    "SGD": "sklearn.linear_model.SGDClassifier",
    "LDA": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
    "QDA": "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis",
    "NB": "sklearn.naive_bayes.GaussianNB",
    "LinearSVM": "sklearn.svm.LinearSVC",
    "SVM": "sklearn.svm.SVC",
    "KNN": "sklearn.neighbors.KNeighborsClassifier",
    "DT": "sklearn.tree.DecisionTreeClassifier",
    "RF": "sklearn.ensemble.RandomForestClassifier",
    "ET": "sklearn.ensemble.ExtraTreesClassifier",
    "Bagging": "sklearn.ensemble.BaggingClassifier",
    "Ada": "sklearn.ensemble.AdaBoostClassifier",
    "GB": "sklearn.ensemble.GradientBoostingClassifier",
    "HistGB": "sklearn.ensemble.HistGradientBoostingClassifier",
    "XGB": "xgboost.XGBClassifier",
    "LGBM": "lightgbm.LGBMClassifier",
    "Cat": "catboost.CatBoostClassifier",
    "MLP": "sklearn.neural_network.MLPClassifier",
}
_ALWAYS: dict[str, dict[str, Any]] = {
    "LR": {"max_iter": 1000},
    "SGD": {"loss": "log_loss"},
    "XGB": {"n_jobs": 1},
    "LGBM": {"n_jobs": 1, "verbose": -1},
    "Cat": {"thread_count": 1, "verbose": False, "allow_writing_files": False},
    "MLP": {"early_stopping": True, "learning_rate_init": 0.003},
}
#: Family, then variant: the class's key above, an underscore and a suffix, with its settings.
FAMILIES: dict[str, dict[str, dict[str, Any]]] = {
    "Linear": {
        **{f"LR_C{c:g}": {"C": c} for c in (0.001, 0.01, 0.1, 1, 100)},
        "LR_lasso": {"C": 0.1, "l1_ratio": 1, "solver": "liblinear"},
        "LR_elastic": {"C": 0.1, "l1_ratio": 0.5, "solver": "saga"},
        "SGD_ridge": {"alpha": 0.01},
        "SGD_elastic": {"alpha": 0.01, "penalty": "elasticnet"},
        "LDA_shrunk": {"solver": "lsqr", "shrinkage": "auto"},
    },
    "SVM": {
        **{f"LinearSVM_C{c:g}": {"C": c} for c in (0.001, 0.1, 1)},
        **{f"SVM_rbf_C{c:g}": {"C": c} for c in (0.3, 1, 5)},
        "SVM_cubic": {"kernel": "poly", "coef0": 1, "C": 0.3},
    },
    "Decision tree": {
        **{f"DT_depth{d}": {"max_depth": d} for d in (3, 5, 8, 12)},
        "DT_entropy": {"criterion": "entropy", "max_depth": 8},
        "DT_leaf20": {"min_samples_leaf": 20},
        "DT_full": {},
    },
    "Ensemble": {
        **{f"RF_{n}": {"n_estimators": n} for n in (50, 100, 200, 500)},
        "RF_entropy": {"criterion": "entropy"},
        "RF_depth8": {"max_depth": 8},
        "RF_leaf10": {"min_samples_leaf": 10},
        **{f"ET_{n}": {"n_estimators": n} for n in (50, 100, 200)},
        "ET_balanced": {"class_weight": "balanced"},
        "ET_entropy": {"criterion": "entropy"},
        "ET_depth10": {"max_depth": 10},
        "Bagging_20": {"n_estimators": 20, "max_features": 0.6},
    },
    "Boosting": {
        **{f"Ada_{n}": {"n_estimators": n} for n in (50, 100)},
        "GB_100": {"max_features": "sqrt"},
        "GB_depth5": {"max_depth": 5, "max_features": "sqrt"},
        "HistGB_100": {},
        "HistGB_slow": {"learning_rate": 0.03, "max_iter": 200},
        **{f"XGB_depth{d}": {"max_depth": d, "learning_rate": 0.1} for d in (3, 6, 9)},
        "XGB_300": {"n_estimators": 300, "learning_rate": 0.05, "subsample": 0.8},
        **{f"LGBM_leaves{n}": {"num_leaves": n} for n in (7, 31, 63)},
        "LGBM_300": {"n_estimators": 300, "learning_rate": 0.05},
        **{f"Cat_depth{d}": {"depth": d, "iterations": 200} for d in (4, 6, 7)},
    },
    "Other": {
        **{f"KNN_{k}": {"n_neighbors": k} for k in (3, 5, 11, 25, 51)},
        **{f"KNN_weighted{k}": {"n_neighbors": k, "weights": "distance"} for k in (11, 25)},
        "NB_gaussian": {},
        **{f"QDA_{r:g}": {"reg_param": r} for r in (0.05, 0.5)},
        **{f"MLP_{n}": {"hidden_layer_sizes": (n,)} for n in (16, 64, 128)},
        "MLP_64_32": {"hidden_layer_sizes": (64, 32)},
        "MLP_penalised": {"hidden_layer_sizes": (64,), "alpha": 0.1},
    },
}


@dataclass(frozen=True)
class Variant:
    """A named configuration. Its library is imported only when it is built."""

    name: str
    family: str
    settings: dict[str, Any]

    @property
    def kind(self) -> str:
        return self.name.split("_")[0]

    @property
    def call(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{_CLASSES[self.kind].rsplit('.', 1)[1]}({arguments})"

    def build(self, seed: int) -> Any:
        """An unfitted estimator that gives probabilities."""
        module, name = _CLASSES[self.kind].rsplit(".", 1)
        seeded = {} if self.kind in ("LDA", "QDA", "NB", "KNN") else {"random_state": seed}
        model = getattr(importlib.import_module(module), name)(
            **_ALWAYS.get(self.kind, {}) | self.settings | seeded
        )
        if self.family == "SVM":
            from sklearn.calibration import CalibratedClassifierCV

            return CalibratedClassifierCV(model, cv=2, ensemble=False)
        return model


VARIANTS = {
    name: Variant(name, family, s)
    for family, members in FAMILIES.items()
    for name, s in members.items()
}


def in_series(variants: list[Variant]) -> list[list[Variant]]:
    """Forests that differ only in size go together, the smallest first. Others stand alone."""
    series = defaultdict(list)
    for variant in variants:
        grows = variant.kind in ("RF", "ET") and list(variant.settings) == ["n_estimators"]
        series[variant.kind if grows else variant.name].append(variant)
    return [
        sorted(each, key=lambda v: v.settings.get("n_estimators", 0)) for each in series.values()
    ]


def chosen(variants: list[str]) -> list[Variant]:
    """The named variants, or all of them."""
    for name in variants:
        if name not in VARIANTS:
            raise InputError(f"There is no variant {name!r}. {nearest(name, VARIANTS)}")
    return [VARIANTS[name] for name in dict.fromkeys(variants or VARIANTS)]
