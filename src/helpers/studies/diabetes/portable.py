"""The model that a sound run saves for use."""

import pandas as pd
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from helpers.bone.saved_models import Equation, SavedModel, inputs_of
from helpers.cache import fit_once
from helpers.learning import resampling
from helpers.studies.diabetes.cohort import Study
from helpers.studies.diabetes.schema import SCHEMA


def portable_model(study: Study, seed: int, synthetic: bool) -> tuple[SavedModel, pd.Series]:
    """A logistic regression that can leave the building, and its risks for the test set.

    It learns from the unbalanced training set, with medians in the gaps, so it needs no donors.
    """
    rows = resampling.three_way(study.y, seed)
    names = ["sex" if name == "female" else name for name in study.x]
    inputs = inputs_of(study.patients.loc[rows["training"]], SCHEMA, names)
    x = study.x.fillna({column: i.median for column, i in zip(study.x, inputs, strict=True)})
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    fitted = fit_once(pipeline, x.loc[rows["training"]], study.y[rows["training"]])
    model = SavedModel(
        kind="logistic",
        outcome="osteoporosis",
        data="synthetic" if synthetic else "user",
        inputs=inputs,
        equations=[Equation.of_logistic(fitted, names)],
    )
    return model, model.risk(x.loc[rows["test"]].rename(columns={"female": "sex"}))
