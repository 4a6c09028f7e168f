"""What follows from acting on a score at one threshold."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.arrays import Mask
from helpers.evaluation.discrimination import Ranking
from helpers.evaluation.estimates import COLUMNS, Estimate
from helpers.evaluation.outcomes import Outcome
from helpers.survival.follow_up import as_floats
from helpers.survival.incidence import Z95


def wilson(share: float, people: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of so many people."""
    if not people:
        return np.nan, np.nan
    pull = Z95**2 / people
    width = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    return max((share + pull / 2 - width) / (1 + pull), 0), min(
        (share + pull / 2 + width) / (1 + pull), 1
    )


def share_interval(share: Estimate, people: int) -> list[float]:
    """Wilson's interval, at the size of a plain sample that would be as precise."""
    variance = np.mean(share.influence**2) / len(share.influence)
    size = share.value * (1 - share.value) / variance if variance > 1e-20 else people
    return [share.value, float(np.sqrt(variance)), *wilson(share.value, size)]


def youden_threshold(outcome: Outcome, score: ArrayLike) -> float:
    """The threshold with the largest sensitivity + specificity - 1, midway between two scores."""
    curve = Ranking.of(outcome, as_floats(score, "The score")).curve()
    best = int((curve.sensitivity - curve.false_positive_rate).round(12).argmax())
    return float(curve.threshold.iloc[best : best + 2].mean())


def at_threshold(outcome: Outcome, flagged: Mask) -> pd.DataFrame:
    """Sensitivity, specificity, predictive values, accuracy, F1 and Youden's J."""
    case, everyone = outcome.case, np.ones(len(outcome), bool)
    shares = {
        "sensitivity": (flagged, case),
        "specificity": (~flagged, ~case),
        "ppv": (case, flagged),
        "npv": (~case, ~flagged),
        "accuracy": (case == flagged, everyone),
    }
    found = {
        n: outcome.mean(hit & among) / outcome.mean(among) for n, (hit, among) in shares.items()
    }
    rows = {name: share_interval(found[name], int(shares[name][1].sum())) for name in shares}
    rows["f1"] = (outcome.mean(2.0 * (case & flagged)) / outcome.mean(1.0 * case + flagged)).row(
        0, 1
    )
    both = found["sensitivity"] + found["specificity"]
    rows["youden_j"] = Estimate(both.value - 1, both.influence).row(-1, 1)
    return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS).rename_axis("measure")
