"""The paper's test of each feature by itself."""

import numpy as np
import pandas as pd
from scipy import stats

from helpers.cache import cached

#: Shapiro's test needs this many values in each group.
FEWEST = 3
COLUMNS = ["test", "with_fracture", "p"]


def _tests(cases: np.ndarray, others: np.ndarray) -> list[tuple[str, str, float]]:
    """For each column, since SciPy tests many at once in little more time than one."""
    normal = (np.ptp(cases, axis=0) > 0) & (np.ptp(others, axis=0) > 0)
    for group in (cases, others):
        normal[normal] = [stats.shapiro(x).pvalue >= 0.05 for x in group.T[normal]]
    higher, p = np.empty(len(normal), bool), np.empty(len(normal))
    if normal.any():
        t, p[normal] = stats.ttest_ind(cases[:, normal], others[:, normal])
        higher[normal] = t > 0
    # In a small group, SciPy's test is exact unless any of the columns has a tie.
    tied = (np.diff(np.sort(np.vstack([cases, others]), axis=0), axis=0) == 0).any(axis=0)
    for some in (~normal & tied, ~normal & ~tied):
        if some.any():
            u, p[some] = stats.mannwhitneyu(cases[:, some], others[:, some])
            higher[some] = u > len(cases) * len(others) / 2
    names = np.where(normal, "Student's t", "Mann-Whitney").tolist()
    return list(zip(names, np.where(higher, "higher", "lower").tolist(), p.tolist(), strict=True))


@cached
def compare(features: pd.DataFrame, fracture: pd.Series) -> pd.DataFrame:
    """Student's test if Shapiro's accepts both groups as normal, else Mann-Whitney. Lowest p first.

    `q` is p adjusted for the false discovery rate (Benjamini and Hochberg, 1995). A feature that
    is constant, or has under three values in a group, is left out.
    """
    case = fracture.loc[features.index].to_numpy() == 1
    rows: dict[str, tuple[str, str, float]] = {}
    varied = features.loc[:, features.max() > features.min()].astype(float)
    gaps = [column.tobytes() for column in varied.isna().to_numpy().T]
    for _, alike in varied.T.groupby(pd.factorize(np.array(gaps, object))[0]):  # the same gaps
        values = alike.to_numpy().T
        cases, others = (values[group & ~np.isnan(values[:, 0])] for group in (case, ~case))
        if min(len(cases), len(others)) >= FEWEST:
            rows |= dict(zip(alike.index, _tests(cases, others), strict=True))
    names = pd.Index([name for name in features if name in rows], name="feature")
    table = pd.DataFrame([rows[name] for name in names], names, COLUMNS)
    table["q"] = stats.false_discovery_control(table["p"]) if rows else np.nan
    return table.sort_values("p", kind="stable")


def simultaneous_means(table: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean, with t intervals that hold together 95% of the time (Bonferroni)."""
    width = stats.t.isf(0.025 / table.shape[1], table.count() - 1) * table.sem()
    return pd.DataFrame(
        {"estimate": table.mean(), "low": table.mean() - width, "high": table.mean() + width}
    )
