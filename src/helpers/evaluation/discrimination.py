"""How well a score ranks people: AUC, the ROC and precision-recall curves, average precision."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize

from helpers.arrays import Floats, Integers
from helpers.evaluation.estimates import COLUMNS, Estimate, on_logit_scale
from helpers.evaluation.outcomes import Binary, Outcome
from helpers.survival.follow_up import from_the_end
from helpers.survival.incidence import Z95


@dataclass(frozen=True)
class Ranking:
    """A score's distinct `values`, each person's `rank`, and the weight of each class at each."""

    values: Floats
    rank: Integers
    cases: Floats
    controls: Floats

    @classmethod
    def of(cls, outcome: Outcome, score: Floats) -> Ranking:
        values, rank = np.unique(score, return_inverse=True)
        cases, controls = (
            np.bincount(rank, w).astype(float) for w in (outcome.as_case, outcome.as_other)
        )
        return cls(values, rank, cases, controls)

    @property
    def beats(self) -> Floats:
        """The share of non-cases that each value outranks. Ties count a half."""
        return (np.cumsum(self.controls) - self.controls / 2) / self.controls.sum()

    @property
    def auc(self) -> float:
        return float(self.cases @ self.beats / self.cases.sum())

    def curve(self) -> pd.DataFrame:
        """What follows from flagging everyone at or above each value, highest first."""
        true, false = from_the_end(self.cases), from_the_end(self.controls)
        columns = {
            "threshold": self.values,
            "sensitivity": true / true[0],
            "false_positive_rate": false / false[0],
            "precision": true / np.maximum(true + false, 1e-300),
        }
        return pd.DataFrame(columns)[self.cases + self.controls > 0][::-1].reset_index(drop=True)


def auc(outcome: Outcome, ranking: Ranking) -> Estimate:
    """The chance that a case outranks a non-case; ties count a half.

    For a binary outcome the standard error is DeLong's (1988). With follow-up, non-cases include
    those who died first (Blanche, Dartigues and Jacqmin-Gadda, 2013).
    """
    cases = ranking.cases / ranking.cases.sum()
    beats, beaten_by = ranking.beats, from_the_end(cases) - cases / 2
    value, n = ranking.auc, len(outcome)
    as_case = (beats - value) * n / ranking.cases.sum()
    as_control = (beaten_by - value) * n / ranking.controls.sum()
    influence = outcome.expected(as_case[ranking.rank], as_control[ranking.rank]).influence
    if isinstance(outcome, Binary):  # DeLong divides by each class's size less one
        size = np.where(outcome.case, outcome.case.sum(), n - outcome.case.sum())
        influence = influence * np.sqrt((n - 1) / n * size / np.where(size > 1, size - 1, np.nan))
    return Estimate(value, influence)


def _hanley_mcneil(value: float, cases: float, controls: float) -> float:
    two_cases, two_controls = value / (2 - value) - value**2, 2 * value**2 / (1 + value) - value**2
    variance = value * (1 - value) + (cases - 1) * two_cases + (controls - 1) * two_controls
    return float(np.sqrt(variance / (cases * controls)))


def _interval(value: float, se: float, cases: int, controls: int) -> list[float]:
    if 1e-9 < value < 1 - 1e-9:
        return on_logit_scale(value, se)
    # A perfect order has no variance. Its interval holds the AUCs that could have produced it.
    least = optimize.brentq(
        lambda a: 1 - a - Z95 * _hanley_mcneil(a, cases, controls), 1e-6, 1 - 1e-9
    )
    return [1.0, se, least, 1.0] if value > 0.5 else [0.0, se, 0.0, 1 - least]


def auc_row(outcome: Outcome, estimate: Estimate) -> list[float]:
    """An AUC with its interval on the logit scale, which holds its level when events are few."""
    cases = int(outcome.case.sum())
    return _interval(estimate.value, estimate.se, cases, len(outcome) - cases)


def average_precision(outcome: Outcome, ranking: Ranking) -> list[float]:
    """The mean precision over the cases, with the logit interval of Boyd, Eng and Page (2013)."""
    true = from_the_end(ranking.cases)
    flagged = np.maximum(true + from_the_end(ranking.controls), 1e-300)
    value = min(1.0, float(ranking.cases @ (true / flagged) / true[0]))
    return on_logit_scale(value, np.sqrt(value * (1 - value) / outcome.case.sum()))


def auc_interval(value: float, cases: int, controls: int) -> pd.Series:
    """An interval for a published AUC from its counts alone (Hanley and McNeil, 1982)."""
    se = _hanley_mcneil(value, cases, controls)
    return pd.Series(_interval(value, se, cases, controls), COLUMNS)
