"""Made-up patients with diabetes, whose true risk of osteoporosis is known."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from helpers.arrays import Floats
from helpers.published import paper, settings
from helpers.studies.diabetes.schema import TESTS

MINERALS = ["total_calcium", "magnesium", "phosphate"]


def _mix(loadings: dict[str, float], z: dict[str, Floats], noise: Floats) -> Floats:
    own = np.sqrt(1 - sum(loading**2 for loading in loadings.values()))
    return own * noise + sum(loading * z[name] for name, loading in loadings.items())


def patients(
    n: int, rng: np.random.Generator, effect_size: float = 1, non_linearity: float = 1
) -> pd.DataFrame:
    """One row a patient, with the paper's share of cases, gaps in the tests, and `true_risk`."""
    given = settings("diabetes")
    female = rng.random(n) < given["female"]
    age = np.clip(rng.normal(given["age"]["mean"], given["age"]["sd"], n), 18, 98).round()
    z = {
        "female": 2.0 * (female - given["female"]),
        "age": (age - given["age"]["mean"]) / given["age"]["sd"],
    }
    for name, loadings in given["causes"].items():
        z[name] = _mix(loadings, z, rng.normal(size=n))
    values = {}
    for name, test in given["tests"].items():
        z[name] = np.clip(_mix(test["loadings"], z, rng.normal(size=n)), -4, 4)
        shift = test["sd"] * z[name]
        values[name] = test["mean"] * np.exp(shift) if test.get("log") else test["mean"] + shift
    values["hematocrit"] = 100 * values["hemoglobin"] / values["mchc"]
    values["red_blood_cells"] = 10 * values["hematocrit"] / values["mcv"]
    values["mch"] = values["mcv"] * values["mchc"] / 100

    terms = z | {
        "female": female,
        "female_by_age": female * z["age"],
        "creatinine_squared": z["creatinine"] ** 2,
    }
    linear, curved = (
        sum(size * terms[name] for name, size in given[part].items())
        for part in ("effects", "non_linear")
    )
    log_odds = effect_size * (linear + non_linearity * curved)
    # Those with the highest log odds plus logistic noise are the cases, which fixes their number.
    liability = log_odds + rng.logistic(size=n)
    cases = max(
        1, round(n * paper("diabetes", "cohort.n_osteoporosis") / paper("diabetes", "cohort.n"))
    )
    cut = np.sort(liability)[-cases]

    tests = pd.DataFrame(values)[list(TESTS)].round(2)
    gaps = pd.DataFrame(rng.random(tests.shape) < given["gaps"]["single"], columns=tests.columns)
    gaps.loc[rng.random(n) < given["gaps"]["minerals"], MINERALS] = True
    gaps.loc[gaps.sum(axis=1) > 5] = False  # the extraction's rejects are made apart from these
    facts = pd.DataFrame({"sex": np.where(female, "female", "male"), "age": age})
    return facts.join(tests.mask(gaps)).assign(
        osteoporosis=1 * (liability >= cut), true_risk=special.expit(log_odds - cut)
    )


def write_sample(folder: Path) -> None:
    """`sample.csv`: a small flat table, as a clinic might hold it."""
    sample = patients(700, np.random.default_rng(0)).drop(columns="true_risk")
    sample.insert(0, "id", [f"D{number:04}" for number in range(1, len(sample) + 1)])
    sample.to_csv(folder / "sample.csv", index=False, float_format="%g", lineterminator="\n")
