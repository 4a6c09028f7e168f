"""For each name in book/api.md: its usual size, and what makes a call of any size."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from cohorts import competing

from helpers import development, evaluation, genetics, imaging, learning, survival, tables
from helpers.bone import density, garvan, kfrs, reference, serial
from helpers.bone.saved_models import SavedModel
from helpers.learning import elimination, imputation, networks, networks_search
from helpers.survival.cox import fit_hazards

CASES = {}
RNG = np.random.default_rng(821)
_scratch = tempfile.TemporaryDirectory()
FOLDER = Path(_scratch.name)


def case(name, size, unit="rows", detail=""):
    """A size of None marks a function whose work is fixed."""

    def register(make):
        CASES[name, detail] = size, unit, make
        return make

    return register


def _judged(n, timed):
    frame, risks = competing(n, 823)
    if timed:
        return partial(evaluation.TimeToEvent, frame.time, frame.event, 5), risks
    return partial(evaluation.Binary, frame.event == 1), risks


def _evaluate(n, timed):
    outcome, risks = _judged(n, timed)

    def work():
        judged = evaluation.evaluate(outcome(), risks)
        return judged.summary, judged.contrasts, judged.decision_curve

    return work


def _with_outcome(function, models=1):
    def make(n):
        outcome, risks = _judged(n, timed=True)
        return partial(function, outcome(), *list(risks.values())[:models])

    return make


def _curves(outcome, a, b):
    judged = evaluation.evaluate(outcome, {"a": a, "b": b})
    return judged.roc_curve, judged.calibration_curve(), judged.at_threshold(0.1)


def _follow_up(function):
    return lambda n: partial(
        function, *competing(n, 822, days=False)[0][["time", "event"]].T.values
    )


case("evaluate", 360_000, detail="two models, with follow-up")(partial(_evaluate, timed=True))
case("evaluate", 360_000, detail="a yes/no outcome")(partial(_evaluate, timed=False))
case("Binary", 360_000)(lambda n: _judged(n, False)[0])
case("TimeToEvent", 360_000)(lambda n: _judged(n, True)[0])
case("Judgement", 360_000, detail="its curves")(_with_outcome(_curves, 2))
case("Recalibration", 360_000)(_with_outcome(evaluation.Recalibration.fit))
case("youden_threshold", 360_000)(_with_outcome(evaluation.youden_threshold))
case("reclassification", 360_000)(_with_outcome(evaluation.reclassification, 2))
case("auc_interval", None)(lambda n: partial(evaluation.auc_interval, 0.7, 40, 400))
case("riley_sample_size", None)(lambda n: partial(evaluation.riley_sample_size, 12, 0.1, 0.75))
case("cumulative_incidence", 360_000)(_follow_up(survival.cumulative_incidence))
case("incidence_rate", 360_000)(_follow_up(survival.incidence_rate))


@case("completed", 360_000)
def _(n):
    frame, risks = competing(n, 823)
    outcome = evaluation.TimeToEvent(frame.time, frame.event == 1, 5)
    return partial(evaluation.completed, outcome, risks.values())


def _develop(n):
    frame = competing(n, 830)[0]
    outcome, names = (
        evaluation.TimeToEvent(frame.time, frame.event, 5),
        list(frame.filter(like="x")),
    )
    return partial(development.develop, frame, outcome, names, splines={"x0": 4}, resamples=20)


case("develop", 20_000, detail="Fine-Gray, 15 coefficients")(_develop)


@case("Developed", 20_000, detail="`performance` from 20 resamples")
def _(n):
    make = _develop(n)
    return lambda: make().performance


@case("FineGrayFitter", 360_000, detail="13 covariates")
def _(n):
    return partial(survival.FineGrayFitter().fit, competing(n, 821)[0], "time", "event")


@case("fit_hazards", 36_000, detail="Cox, 13 covariates")
def _(n):
    from lifelines import CoxPHFitter

    return partial(fit_hazards, CoxPHFitter(), competing(n, 828)[0], "fracture")


@case("shap_values", 3000, detail="50 trees")
def _(n):
    from sklearn.ensemble import RandomForestClassifier

    frame = competing(max(n, 5000), 825)[0]
    x = frame.filter(like="x")
    forest = RandomForestClassifier(50, random_state=0).fit(x[:5000], frame.event[:5000] == 1)
    return partial(learning.shap_values, forest, x[:n])


@case("NearestImputer", 50_000)
def _(n):
    x = competing(n, 826)[0].filter(like="x")
    return partial(imputation.NearestImputer().fit_transform, x.mask(RNG.random(x.shape) < 0.01))


def _network(n):
    import keras

    frame, layers = competing(n, 829)[0], keras.layers
    dense = layers.Dense(6, "tanh"), layers.Dense(1, "sigmoid")
    config = networks.blueprint(
        keras.Sequential([keras.Input((13,)), layers.Normalization(), *dense])
    )
    return (
        config,
        frame.filter(like="x"),
        evaluation.Binary(frame.event == 1),
        keras.optimizers.Adam(0.03),
    )


@case("train", 2000, detail="one network, 200 epochs")
def _(n):
    config, x, outcome, adam = _network(n)
    return partial(networks.train, [networks_search.member(config, x, outcome, 0)], adam, 200)


@case("cross_validate", 2000, detail="25 such networks")
def _(n):
    config, x, outcome, adam = _network(n)
    splits = networks_search.repeated_folds(outcome, 5, 5, 0)
    return partial(networks_search.cross_validate, {"": (config, x)}, outcome, splits, adam, 200, 0)


@case("bootstrap_elimination", 100, detail="500 features, 100 rounds")
def _(n):
    features, fractured = pd.DataFrame(RNG.normal(size=(n, 500))), np.arange(n) % 5 == 0
    return partial(
        elimination.bootstrap_elimination, features, fractured, RNG.random(n), 15, 100, 0
    )


def _patients(n):
    numbers = {"age": (60, 90), "bmi": (17, 35), "t_score": (-4, 1), "weight": (40, 99)}
    flags = [*kfrs.FACTORS, "prior_fractures", "falls"]
    columns = {name: RNG.uniform(*ends, n) for name, ends in numbers.items()}
    columns |= {name: RNG.integers(2, size=n) for name in flags}
    return pd.DataFrame(columns).assign(sex=RNG.choice(["female", "male"], n))


case("t_score", 360_000)(lambda n: partial(density.t_score, RNG.uniform(0.4, 1.2, n), "nhanes_iii"))
case("who_class", 360_000)(lambda n: partial(density.who_class, RNG.normal(size=n)))
case("z_score", None)(lambda n: partial(reference.z_score, 0.7, "female", 70))
case("garvan_risk", 360_000)(lambda n: partial(garvan.garvan_risk, _patients(n), "hip", 10))
case("ost", 360_000)(lambda n: partial(garvan.ost, (p := _patients(n)).weight, p.age))
case("kfrs_model", None)(lambda n: partial(kfrs.kfrs_model, centred=True))


@case("SavedModel", 360_000, detail="`load` and `risk`")
def _(n):
    kfrs.kfrs_model(centred=True).save(path := FOLDER / "model.json")
    patients = _patients(n)
    return lambda: SavedModel.load(path).risk(patients, 7)


@case("annual_change", 15_000)
def _(n):
    scans = {"id": RNG.integers(n // 4, size=n), "years": RNG.uniform(0, 20, n)}
    return partial(serial.annual_change, pd.DataFrame(scans).assign(bmd=RNG.uniform(0.5, 1, n)))


def _weights(variants):
    table = pd.DataFrame({"variant": [f"rs{k}" for k in range(variants)], "effect_allele": "A"})
    table = table.assign(other_allele="G", effect_weight=RNG.normal(size=variants))
    table.to_csv(path := FOLDER / "weights.csv", index=False)
    return partial(genetics.read_weights, path)


def _genotypes(people, kind="bed"):
    from bed_reader import to_bed

    weights, path = _weights(100)(), FOLDER / f"genotypes.{kind}"
    calls, ids = RNG.integers(3, size=(people, 100)), [f"P{k}" for k in range(people)]
    if kind == "bed":
        alleles = {"allele_1": ["A"] * 100, "allele_2": ["G"] * 100}
        to_bed(path, calls.astype(np.int8), {"iid": ids, "sid": list(weights.index), **alleles})
    else:
        pd.DataFrame(calls, pd.Index(ids, name="id"), weights.index + "_A").to_csv(path)
    return partial(genetics.read_genotypes, path, weights), weights


case("read_weights", 10_000, "variants")(_weights)
case("read_genotypes", 10_000, "people", "100 variants, PLINK")(lambda n: _genotypes(n)[0])
case("read_genotypes", 10_000, "people", "a table")(lambda n: _genotypes(n, "csv")[0])


@case("align", 10_000, "people")
def _(n):
    read, weights = _genotypes(n)
    return partial(genetics.align, read(), weights)


@case("polygenic_score", 10_000, "people")
def _(n):
    read, weights = _genotypes(n)
    aligned = genetics.align(read(), weights)
    return partial(genetics.polygenic_score, aligned, pd.Series("female", aligned.dosages.index))


def _scan(voxels):
    """Five cubes of 30 mm with this many voxels in all, and noise to go with them."""
    side = round((voxels / 5) ** (1 / 3))
    mask = np.pad(np.repeat(np.arange(1, 6), side**3).reshape(-1, side, side), 4).astype(np.uint8)
    images = [sitk.GetImageFromArray(a) for a in (RNG.normal(150, 80, mask.shape), mask)]
    for image in images:
        image.SetSpacing([30 / side] * 3)
    return images


def _heights(n):
    return pd.DataFrame(RNG.uniform(0.5, 1.1, (n, 3)), columns=["Ha/Hp", "Ha/Hm", "Hm/Hp"])


_LEVELS = {f"L{k}": k for k in range(1, 6)}
case("extract_features", 80_000, "voxels")(
    lambda n: partial(imaging.extract_features, *_scan(n), _LEVELS)
)
case("measure_heights", 80_000, "voxels")(
    lambda n: partial(imaging.measure_heights, _scan(n)[1], _LEVELS)
)
case("grade", 10_000)(lambda n: partial(imaging.grade, _heights(n)))
case("dice", 10_000_000, "voxels")(
    lambda n: partial(imaging.dice, *RNG.integers(2, size=(2, n), dtype=bool))
)
case("icc", 10_000)(lambda n: partial(imaging.icc, _heights(n), _heights(n)))


@case("read_image", 10_000_000, "voxels", ".nii.gz")
def _(n):
    values = RNG.integers(-200, 800, (max(4, n // 512**2), 512, 512), np.int16)
    sitk.WriteImage(sitk.GetImageFromArray(values), path := FOLDER / "scan.nii.gz", True, 1)
    return partial(imaging.read_image, path)


@case("read_table", 100_000, detail="15 columns, decimal commas")
def _(n):
    table = competing(n, 824)[0].round(2)
    table.to_csv(path := FOLDER / "table.csv", index=False, sep=";", decimal=",")
    return partial(tables.read_table, path)
