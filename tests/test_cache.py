import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from support import ROOT

from helpers.cache import cached, fit_once
from helpers.studies import diabetes
from helpers.studies.diabetes import modelling
from helpers.studies.diabetes.variants import VARIANTS, chosen
from helpers.survival import FineGrayFitter
from helpers.tables import Request

calls = []


@cached
def step(value, scale=1):
    calls.append(value)
    time.sleep(0.05)
    return len(calls)


def test_equal_arguments_share_a_result_and_different_ones_do_not(tmp_path):
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", "y"]})
    assert step(frame) == step(frame.T.T.infer_objects(), scale=1)
    others = [
        frame.assign(a=[1.0, 2.5]),
        frame.set_axis([5, 6]),
        frame.rename(columns={"a": "c"}),
        frame[::-1],
    ]
    others += [
        LogisticRegression(),
        LogisticRegression(C=2),
        np.zeros(2),
        np.zeros((2, 1)),
        1,
        1.0,
        True,
    ]
    assert len({step(value) for value in [frame, *others]}) == len(others) + 1
    (tmp_path / "f").write_text("one")
    first = step(tmp_path / "f")
    (tmp_path / "f").write_text("two")
    assert step(tmp_path / "f") != first


def test_callers_at_the_same_time_compute_once():
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(step, ["together"] * 3))) == 1


def test_a_notebooks_function_is_refused():
    def layer(): ...

    layer.__module__ = "__main__"
    with pytest.raises(TypeError, match="defined in a notebook"):
        step({"activation": layer})
    with pytest.raises(TypeError, match="defined in a notebook"):
        cached(layer)


def test_only_the_best_offer_of_a_contest_is_kept():
    for name, score in [("good", 2), ("best", 3), ("poor", 1)]:
        step.offer_if_best(f"offered {name}", name, score=score, contest="one")
    step.offer_if_best("offered alone", "alone", score=0, contest="two")
    assert [step(name) for name in ("best", "alone")] == ["offered best", "offered alone"]
    assert all(isinstance(step(name), int) for name in ("good", "poor"))


def test_fit_once_gives_a_fitted_copy_that_can_predict():
    people, blank = pd.read_csv(ROOT / "data/synthetic/kfrs/sample.csv"), FineGrayFitter()
    given, formula = (people, "time_years", "event"), "age + C(sex)"
    plain = FineGrayFitter().fit(*given, formula=formula)
    for _ in range(2):
        risks = fit_once(blank, *given, formula=formula).predict_cumulative_incidence(people, 5)
        pd.testing.assert_frame_equal(risks, plain.predict_cumulative_incidence(people, 5))
    assert not hasattr(blank, "params_")
    assert len(fit_once(blank, *given, formula="age").params_) == 1


def test_no_diabetes_model_is_fitted_twice(monkeypatch):
    monkeypatch.setenv("BONEBOOK_JOBS", "1")
    splits = modelling.standard_splits(diabetes.cohort(Request(), 1500, 4), 4, sound=False)
    variants = chosen(["LR_C1", "DT_depth3", "ET_200", "NB_gaussian"])
    risks = modelling.validation_risks(variants, splits, 4)
    winner = VARIANTS[modelling.league(variants, risks, splits.y["validation"]).index[0]]
    trees = ExtraTreesClassifier(n_estimators=200, random_state=4)  # the leakage chapter's
    expected = clone(trees).fit(splits.x["training"], splits.y["training"])
    expected = expected.predict_proba(splits.x["test"])[:, 1]

    monkeypatch.setattr(BaseEstimator, "_validate_params", lambda model: pytest.fail("a refit"))
    model = modelling.fitted(winner, splits, 4)
    assert (model.predict_proba(splits.x["validation"])[:, 1] == risks[winner.name]).all()
    assert (modelling.held_out_risks(trees, splits)["test"] == expected).all()
