"""The paper's search for interactions between risk factors."""

from itertools import combinations, product

import numpy as np
import pandas as pd

from helpers.cache import cached, fit_once
from helpers.errors import EstimationError
from helpers.parallel import starmap
from helpers.studies.kfrs.modelling import FEWEST, FOLLOW_UP, Plan
from helpers.studies.kfrs.schema import SCHEMA
from helpers.survival import FineGrayFitter


@cached
def _interaction(
    design: pd.DataFrame, main: pd.Series, first: list[str], second: list[str]
) -> pd.Series:
    case = design["event"] == 1
    products = {}
    for a, b in product(first, second):
        if np.bincount(2 * design[a][case] + design[b][case], minlength=4).min() >= 2 * FEWEST:
            products[f"{a} x {b}"] = design[a] * design[b]
    try:
        if products:
            model = FineGrayFitter().fit(design.assign(**products), *FOLLOW_UP, initial_point=main)
            return model.wald_test(list(products))
    except EstimationError:
        pass
    return pd.Series({"chi_squared": np.nan, "df": 0, "p": np.nan})


def pairwise_tests(people: pd.DataFrame, chosen: Plan) -> pd.DataFrame:
    """A Wald test for adding each pair of factors, smallest p first. Rare pairs get none."""
    columns: dict[str, list[str]] = {}
    for label, term in chosen.terms.items():
        columns.setdefault(SCHEMA.labels[term.input], []).append(label)
    pairs, design = list(combinations(columns, 2)), chosen.design(people)
    main = fit_once(FineGrayFitter(), design, *FOLLOW_UP).params_
    tests = starmap(_interaction, [(design, main, columns[a], columns[b]) for a, b in pairs])
    index = pd.Index([f"{a} × {b}" for a, b in pairs], name="pair")
    return pd.DataFrame(tests, index, ["chi_squared", "df", "p"]).sort_values("p")
