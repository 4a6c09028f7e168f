"""The CT study's generator, batches and models."""

import ast
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import FloatDistribution
from scipy import special, stats
from sklearn.feature_selection import RFE
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from statsmodels.stats.multitest import multipletests
from support import ROOT

from helpers.bone.saved_models import SavedModel
from helpers.errors import InputError
from helpers.imaging.network import architecture
from helpers.learning import elimination
from helpers.learning.tuning import tune
from helpers.studies import radiomics
from helpers.studies.radiomics import (
    arithmetic,
    batches,
    modelling,
    scans,
    schema,
    segmenting,
    univariate,
)
from helpers.studies.radiomics.generator import generate, training_spines
from helpers.studies.radiomics.phantom import Spine, draw
from helpers.tables import Request

SAMPLE = ROOT / "data/synthetic/radiomics"


def load(path, wanted, labels=""):
    return radiomics.load(Request(str(path)), labels, wanted, simulate=None)


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("BONEBOOK_JOBS", "1")


def test_the_cohort_has_the_papers_counts():
    study = generate(109, 3)
    women = study.women
    assert (women.fracture.sum(), women.t_score_total_hip.count()) == (23, 100)
    added = [
        len(b.fractures) - len(a.fractures)
        for a, b in zip(study.baseline, study.follow_up, strict=True)
    ]
    assert added == list(women.fracture)
    assert not {s.seed for s in study.baseline} & {s.seed for s in training_spines(200, 3)}


@pytest.mark.parametrize("effect", [0, 1])
def test_a_large_cohort_returns_table_1_and_the_assumed_effect(effect):
    study = generate(8000, 1, effect)
    women = study.women.assign(quality=[spine.quality for spine in study.baseline])
    fit = sm.Logit(women.fracture, sm.add_constant(women[["age_years", "quality"]])).fit(disp=0)
    assert fit.params["quality"] == pytest.approx(-effect, abs=0.1)
    cases = women[women.fracture == 1]
    for row in arithmetic.paper("table_1.continuous"):
        mean, sd = row["fracture"].values()
        assert cases[row["variable"]].mean() == pytest.approx(mean, abs=0.2 * sd)
    assert women.true_risk.mean() == pytest.approx(23 / 109, abs=1e-3)


@pytest.mark.parametrize("name", ["age_years", "t_score_total_hip", "frax_major_percent"])
def test_the_self_tests_truth_is_what_the_women_with_a_fracture_average_over_many_cohorts(name):
    misses = pd.Series(
        study.women.query("fracture == 1")[name].mean() - study.expected_with_fracture(name)
        for study in (generate(109, seed) for seed in range(100))
    )
    assert abs(misses.mean()) < 3 * misses.sem()


def test_the_outcome_leaves_no_trace_in_the_baseline_scans():
    assert generate(40, 1, effect=0).baseline == generate(40, 1, effect=3).baseline


def test_bone_is_darker_with_age_poor_quality_and_voltage():
    def density(spine):
        phantom = draw(spine)
        return phantom.hounsfield[phantom.classes == 2].mean()

    usual = Spine(1, 0, 0)
    changes = [{"older_by": 10}, {"quality": -1}, {"kvp": 140}]
    drops = [density(usual) - density(replace(usual, **change)) for change in changes]
    assert drops == pytest.approx([18, 25, density(usual) / 10], abs=1.5)


def test_the_chapter_builds_the_network_that_the_others_use():
    script = ast.parse((ROOT / "notebooks/radiomics/segmentation.py").read_text(encoding="utf-8"))
    (function,) = (node for node in script.body if getattr(node, "name", "") == "unet")
    namespace = {}
    exec(ast.unparse(function), namespace)
    assert architecture(namespace["unet"]()) == segmenting.standard_layers()


def test_a_briefly_trained_network_outlines_and_names_unseen_spines():
    network = segmenting.trained(segmenting.standard_layers(), 12, 400, 7)
    found = segmenting.examine(network, generate(30, 7).follow_up[:6])
    assert found.dice.mean() > max(0.9, found.filter(like="threshold").mean().max())
    assert not found.misnamed.any()


@pytest.fixture
def files(tmp_path):
    scan, mask = SAMPLE / "sample_scan.nii.gz", SAMPLE / "sample_mask.nii.gz"
    sitk.WriteImage(sitk.ReadImage(scan) + 1024, tmp_path / "raw.nrrd")
    sitk.WriteImage(sitk.ChangeLabel(sitk.ReadImage(mask), {5: 0}), tmp_path / "four.nrrd")
    rows = [(scan, mask), ("raw.nrrd", mask), (scan, "four.nrrd"), (None, mask)]
    table = pd.DataFrame(rows, range(2, 6), ["scan", "mask"]).map(str, na_action="ignore")
    return scans.Files.named_in(table, str(tmp_path / "table.csv"), "1,2,3,4,5")


@pytest.mark.pyradiomics
def test_a_batch_goes_on_past_bad_patients_and_resumes(files, monkeypatch):
    read, stop_at = [], ["four.nrrd"]

    def counted(path):
        if path.name in stop_at:
            raise KeyboardInterrupt
        read.append(path.name)
        return sitk.ReadImage(path)

    monkeypatch.setattr(scans, "read_mask", counted)
    with pytest.raises(KeyboardInterrupt):
        files.measure()
    read.clear(), stop_at.clear()
    batch = files.measure()
    assert read == ["four.nrrd"]
    assert batch.levels.groupby("patient").size().to_dict() == {2: 5, 4: 4}
    assert batch.problems.to_numpy().tolist() == [
        [3, "the scan's values are not Hounsfield units", True],
        [4, "L5 is missing", False],
        [5, "the scan or the mask is not named", True],
    ]


@pytest.mark.pyradiomics
def test_a_batch_on_two_cores_equals_one_on_one(files, monkeypatch, tmp_path):
    found = []
    for jobs in "12":
        monkeypatch.setenv("BONEBOOK_JOBS", jobs)
        monkeypatch.setenv("BONEBOOK_CACHE", str(tmp_path / jobs))
        found.append(files.measure(batches.Extraction()).levels)
    pd.testing.assert_frame_equal(*found, check_exact=True)


def test_without_masks_the_message_says_how_to_get_them(tmp_path):
    (tmp_path / "t.csv").write_text("id,scan\n1,a.nii\n")
    with pytest.raises(InputError, match="TotalSegmentator"):
        load(tmp_path / "t.csv", schema.PATIENTS, "verse")


def test_the_mean_leaves_out_fractured_and_missing_levels():
    index = pd.MultiIndex.from_tuples(
        [(7, "L1"), (7, "L2"), (7, "L4"), (9, "L2")], names=["patient", "level"]
    )
    levels = pd.DataFrame({"Ha": 1.0, "original_glcm_X": [100.0, 2, 4, 5]}, index)
    table = batches.feature_table(levels, pd.Series([True, False, False, False], index))
    expected = [[np.nan, 2, np.nan, 4, np.nan, 3], [np.nan, 5, np.nan, np.nan, np.nan, 5]]
    np.testing.assert_array_equal(table, expected)
    assert list(table)[::5] == ["L1_glcm_X", "mean_glcm_X"]


def test_ready_features_are_told_from_other_columns(tmp_path):
    table = pd.read_csv(SAMPLE / "sample.csv").assign(surname="x", diagnostics_shape_hash="y")
    table.to_csv(tmp_path / "ready.csv", index=False, sep=";", decimal=",")
    cohort = load(tmp_path / "ready.csv", schema.FOR_MODELS)
    np.testing.assert_allclose(cohort.linked["features"], table.filter(like="L3_"))
    assert "surname" not in cohort.frame


def test_each_feature_gets_the_test_that_its_distribution_asks_for():
    case = pd.Series(np.arange(80) < 30).astype(int)
    normal = (
        np.concatenate([stats.norm.ppf(np.linspace(0.02, 0.98, n)) for n in (30, 50)]) - 0.6 * case
    )
    tests = univariate.compare(
        pd.DataFrame({"a": normal, "b": np.exp(-3 * normal), "c": 1.0}), case
    )
    assert tests.loc["a"].tolist()[:3] == [
        "Student's t",
        "lower",
        pytest.approx(sm.stats.ttest_ind(normal[:30], normal[30:])[1]),
    ]
    assert tests.loc["b"].tolist()[:2] == ["Mann-Whitney", "higher"] and "c" not in tests.index
    np.testing.assert_allclose(tests.q, multipletests(tests.p, method="fdr_bh")[1])


@settings(max_examples=30)
@given(st.integers(4, 60), st.integers(1, 200), st.integers(0, 99), st.sampled_from([0, 1, 30]))
def test_the_ridge_equals_scikit_learns_from_any_start(rows, features, seed, astray):
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2.0
    x = rng.standard_t(3, (rows, features)) + 2 * rng.normal(size=(rows, 1)) + y[:, None]
    copies = rng.integers(1, 4, rows).astype(float)  # bootstrap samples repeat rows
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, y, copies).coef_[0]
    dual = astray * rng.normal(size=rows + 1) / np.abs(x @ x.T).max()
    elimination.ridge_logistic(x @ x.T, y, copies, dual)
    np.testing.assert_allclose(dual[:-1] @ x, theirs, atol=1e-5)


@pytest.mark.parametrize("features", [9, 60])
def test_elimination_keeps_what_scikit_learns_keeps(features):
    rng, y = np.random.default_rng(1), np.arange(40) % 2.0
    for x in rng.normal(size=(8, 40, features)):
        rows, left = rng.integers(40, size=30), np.arange(features)
        while len(left) > 3:
            staying = len(left) - max(1, len(left) // 5)
            peer = RFE(LogisticRegression(tol=1e-10), n_features_to_select=staying, step=features)
            left = left[peer.fit(x[rows][:, left], y[rows]).get_support()]
        np.testing.assert_array_equal(elimination.survivors(x, y, rows, 3), left)


def test_of_identical_features_the_first_survive():
    x, y = np.tile(np.arange(10.0)[:, None], 12), 1.0 * (np.arange(10) > 4)
    assert elimination.survivors(x, y, np.arange(10), 4).tolist() == [0, 1, 2, 3]


def test_matching_prefers_a_true_signal_to_a_stronger_proxy_of_age():
    rng = np.random.default_rng(2)
    age, signal = rng.normal(size=(2, 600))
    case = rng.random(600) < special.expit(-2 + 1.6 * age + signal)
    table = pd.DataFrame(rng.normal(size=(600, 20))).assign(signal=signal, proxy=age)
    assert elimination.bootstrap_elimination(table, case, age, 1, 30, 0).index[0] == "signal"
    assert (
        elimination.bootstrap_elimination(table, case, rng.random(600), 1, 30, 0).index[0]
        == "proxy"
    )


def test_tuning_finds_the_setting_that_a_ring_needs():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["a", "b"])
    ring = (np.hypot(x.a, x.b) > 1.2).astype(int)
    tuned = tune(SVC(), {"gamma": FloatDistribution(1e-3, 1e6, log=True)}, x, ring, 12, 0)
    assert tuned.auc > 0.98 and tuned.settings["gamma"] < 100


def test_imputation_learns_only_from_training_rows():
    table = pd.DataFrame(
        {"a": [0, 1, 10, 0.4, 0.4], "b": [2, 4, 50, np.nan, 999], "c": [1, 1, 1, 5, 6]}
    )
    filled = modelling.impute(KNNImputer(n_neighbors=2), table, table.index[:3])
    assert filled.loc[3].to_dict() == pytest.approx({"a": 0.4, "b": 3})


def test_noise_predicts_only_when_selection_sees_the_test_set():
    recipe = modelling.Recipe(KNNImputer(), LogisticRegression(C=0.1), 0.4, 20, 25)
    women = generate(109, 1).women
    honest, leaky = (
        modelling.resplit(recipe, 642, women, 12, 1, select_on_everyone=x).mean()
        for x in (False, True)
    )
    assert honest == pytest.approx(0.5, abs=0.1) and leaky > 0.75


def test_the_saved_model_gives_true_risks_and_holds_no_patient(tmp_path):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(
        {"L1_glcm_A": rng.normal(500, 40, 20_000), "L2_glcm_B": rng.normal(0, 0.01, 20_000)}
    )
    truth = special.expit(-2 + (x.L1_glcm_A - 500) / 50 - 60 * x.L2_glcm_B)
    y = rng.random(len(x)) < truth
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")).fit(
        x, y
    )
    modelling.saved(pipeline, x, y.mean()).save(tmp_path / "model.json")
    assert (SavedModel.load(tmp_path / "model.json").risk(x) - truth).abs().mean() < 0.01
    inputs = json.loads((tmp_path / "model.json").read_text())["inputs"]
    assert not x.isin([i[key] for i in inputs for key in ("low", "high", "median")]).any(axis=None)


def test_a_subgroup_without_fractures_has_no_sensitivity():
    fracture, flagged = pd.Series([1, 1, 0, 0, 0]), pd.Series([True, False, True, False, False])
    table = modelling.classification({"All": flagged, "Some": flagged[2:]}, fracture)
    np.testing.assert_allclose(table.estimate, [3 / 5, 1 / 2, 2 / 3, 2 / 3, np.nan, 2 / 3])


def test_the_papers_arithmetic():
    assert arithmetic.held_out() == (9, 35)
    interval = arithmetic.published_auc("radiomics")
    assert interval[["se", "low", "high"]].tolist() == pytest.approx([0.088, 0.59, 0.94], abs=0.005)
    assert [arithmetic.fewest_fractures(group) for group in ("kvp_120", "kvp_140")] == [11, 4]
