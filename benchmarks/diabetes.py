"""Times forest SHAP and imputation at the paper's size, beside their peers.

shapiq is no dependency of the book. To time it too, install it and the same scikit-learn in another
environment, and name that Python in SHAPIQ_PYTHON.
"""

import timing  # isort: skip

import os
import pickle
import subprocess
import sys
import tempfile

import numpy as np
import shap
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import KNNImputer

from helpers.learning import shap_values
from helpers.learning.imputation import NearestImputer
from helpers.studies import diabetes
from helpers.studies.diabetes.modelling import standard_splits
from helpers.tables import Request

PEER_ROWS = (
    16  # the peers explain row by row, so their time for the test set is scaled up from these
)
SHAPIQ = """
import pickle, sys, time, shapiq
model, rows = pickle.load(open(sys.argv[1], "rb"))
explainer = shapiq.TreeExplainer(model, class_index=1)
explainer.explain(rows[0])
start = time.perf_counter()
explainer.explain_X(rows)
print(time.perf_counter() - start)
"""

patients = diabetes.load(Request(), simulate=diabetes.Settings(46_226, 731)).frame
tests = diabetes.predictors(patients)
splits = standard_splits(tests, patients.osteoporosis, 731, sound=False)
x, test = splits.x["training"].to_numpy(), splits.x["test"].to_numpy()
forest = ExtraTreesClassifier(200, random_state=731).fit(x, splits.y["training"])
few, scale = test[:PEER_ROWS], len(test) / PEER_ROWS

explainer, found = shap.TreeExplainer(forest), []
theirs = timing.seconds(lambda: found.append(explainer.shap_values(few)[..., 1]), 1)
print(
    f"Largest gap from shap: {np.abs(shap_values(forest, few).values - found[0]).max():.0e}",
    file=sys.stderr,
)
ours, work = (
    timing.seconds(lambda: shap_values(forest, test), 2),
    f"SHAP, 200 trees, {len(test):,} rows",
)
timing.compare(work, ours, f"shap {shap.__version__}", theirs * scale)
timing.compare(
    f"SHAP, 200 trees, {PEER_ROWS} rows",
    timing.seconds(lambda: shap_values(forest, few)),
    "shap",
    theirs,
)
if python := os.environ.get("SHAPIQ_PYTHON"):
    with tempfile.NamedTemporaryFile() as file:
        pickle.dump((forest, few), file)
        file.flush()
        seconds = float(subprocess.check_output([python, "-c", SHAPIQ, file.name]).split()[-1])
    timing.compare(work, ours, "shapiq", seconds * scale)

ours = timing.seconds(lambda: NearestImputer().fit_transform(tests), 2)
theirs = timing.seconds(lambda: KNNImputer().fit_transform(tests), 1)
timing.compare(f"Imputation, {len(tests):,} patients", ours, "scikit-learn's KNNImputer", theirs)
