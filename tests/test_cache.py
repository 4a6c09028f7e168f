import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import ROOT

from helpers import fingerprint
from helpers.cache import cached, fit_once
from helpers.parallel import starmap
from helpers.survival import FineGrayFitter

calls = []


@cached
def step(value, scale=1):
    calls.append(value)
    time.sleep(0.05)
    return len(calls)


@cached
def doubled(value):
    return 2 * value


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


def test_fit_once_gives_a_fitted_copy_that_can_predict():
    people, blank = pd.read_csv(ROOT / "data/synthetic/kfrs/sample.csv"), FineGrayFitter()
    given, formula = (people, "time_years", "event"), "age + C(sex)"
    plain = FineGrayFitter().fit(*given, formula=formula)
    for _ in range(2):
        risks = fit_once(blank, *given, formula=formula).predict_cumulative_incidence(people, 5)
        pd.testing.assert_frame_equal(risks, plain.predict_cumulative_incidence(people, 5))
    assert not hasattr(blank, "params_")
    assert len(fit_once(blank, *given, formula="age").params_) == 1


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b"", lambda b: b[:-3] + b"K\x07."])
def test_a_damaged_entry_is_computed_again(damage, monkeypatch):
    monkeypatch.setenv("BONEBOOK_JOBS", "1")
    [entry] = doubled.entries([(21,)])
    for call in (doubled, lambda x: starmap(doubled, [(x,)])[0]):
        assert call(21) == 42
        entry.write_bytes(damage(entry.read_bytes()))
        assert call(21) == 42


MINE = """
import pathlib
from factors import FACTORS

class Mine:
    def fit(self, x):
        pathlib.Path("fits").open("a").write("+")
        self.value = x * FACTORS["by"] + {}
"""
USE = "from helpers.cache import fit_once; import mine; print(fit_once(mine.Mine(), 10).value)"


def test_an_edit_to_the_users_own_modules_is_noticed(tmp_path):
    def run(script=USE):
        return subprocess.check_output(
            [sys.executable, "-B", "-c", script], cwd=tmp_path, text=True
        ).split()

    (tmp_path / "factors.py").write_text("FACTORS = {'by': 2}")
    (tmp_path / "mine.py").write_text(MINE.format(0))
    assert run() == run() == ["20"] and (tmp_path / "fits").read_text() == "+"
    (tmp_path / "mine.py").write_text(MINE.format(1))
    assert run() == ["21"]
    # Edited under a running session: the old code's result must not be kept as the new code's.
    edit = """; open('factors.py', 'w').write("FACTORS = {'by': 3}"); """
    assert run(USE + edit + USE) == ["21", "21"]
    assert run() == ["31"]


def test_what_tensorflow_generates_is_not_taken_for_the_users_code():
    import tensorflow as tf

    def doubled(x):
        return 2 * x

    before = fingerprint.own_files()
    converted = tf.autograph.to_graph(doubled)
    assert converted.ag_module.__file__ and fingerprint.own_files() == before
