"""Harrell's optimism bootstrap: how much better a model looks on the people who made it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers.arrays import Floats, Integers
from helpers.development.design import Design
from helpers.development.fitting import Fit, fit
from helpers.development.imputing import imputed
from helpers.errors import EstimationError
from helpers.evaluation import Outcome, completed, scales
from helpers.evaluation.discrimination import Ranking
from helpers.evaluation.logistic import fit_logistic
from helpers.parallel import starmap
from helpers.survival.follow_up import from_the_end

MEASURES = ["auc", "brier", "observed_expected", "calibration_slope"]
#: The risks of at most so many people are followed from resample to resample.
MOST_FOLLOWED = 5000
#: Rows in all the resamples of one task: enough to be worth sending to another process.
TASK_ROWS = 10_000_000


@dataclass(frozen=True)
class Sample:
    """The people, and one standardised matrix for each imputation of their gaps."""

    frame: pd.DataFrame
    outcome: Outcome
    design: Design
    centre: Floats
    scale: Floats
    matrices: list[Floats]

    @property
    def followed(self) -> slice:
        return slice(None, None, -(-len(self.frame) // MOST_FOLLOWED))

    def standard(self, matrix: Floats) -> Floats:
        return (matrix - self.centre) / self.scale


def measured(outcome: Outcome, risk: Floats, thresholds: Floats) -> Floats:
    """`evaluate`'s measures, and then net benefit at each threshold, without their errors."""
    known = completed(outcome, [risk])
    cases, others, people = known.as_case, known.as_other, len(risk)
    ranking = Ranking.of(known, risk)
    brier = (cases @ (1 - risk) ** 2 + others @ risk**2) / people
    line = np.stack([np.ones(people), scales.logit(risk, scales.margin_of(risk))])
    slope = fit_logistic(line, cases, cases + others, ["", "the risk"], 0, np.array([0.0, 1]))[0][1]
    first = np.searchsorted(ranking.values, thresholds)
    true, false = (np.append(from_the_end(w), 0)[first] for w in (ranking.cases, ranking.controls))
    benefit = (true - false * thresholds / (1 - thresholds)) / people
    ratio = cases.sum() / people / known.average(risk).value
    return np.array([ranking.auc, brier, ratio, slope, *benefit])


def _resamples(
    sample: Sample, model: Fit, thresholds: Floats, seed: int, given: dict[int, Integers | None]
) -> list[tuple[Floats, Floats] | str]:
    """For each: its optimism and the followed people's risks, or else why it failed."""
    found: list[tuple[Floats, Floats] | str] = []
    people, gaps = len(sample.frame), sample.frame.isna().any(axis=None)
    # In order of time, every resample finds its risk sets sorted.
    order = np.argsort(getattr(sample.outcome, "time", np.zeros(people)), kind="stable")
    original = sample.outcome.take(order)
    for number, listed in given.items():
        rng, everyone = (
            np.random.default_rng([seed, 1, number]),
            sample.matrices[number % len(sample.matrices)],
        )
        drawn = rng.integers(people, size=people) if listed is None else listed
        rows = np.repeat(order, np.bincount(drawn, minlength=people)[order])
        try:
            outcome, x = sample.outcome.take(rows), everyone.take(rows, axis=0)
            if gaps:
                x = sample.standard(imputed(sample.frame.iloc[rows], outcome, sample.design, rng))
            again = fit(x, outcome, sample.design.names, model)
            risk = again.risk(everyone)
            own = measured(outcome, again.risk(x) if gaps else risk[rows], thresholds)
            found.append((own - measured(original, risk[order], thresholds), risk[sample.followed]))
        except EstimationError as error:
            found.append(str(error))
    return found


def bootstrap(
    sample: Sample, model: Fit, resamples: int | Integers, thresholds: Floats, seed: int
) -> tuple[Floats, Floats, Counter[str]]:
    """Each resample's optimism, its risks for the followed people, and the reasons for failures."""
    listed = [None] * resamples if isinstance(resamples, int) else list(resamples)
    effort = len(sample.frame) * (10 if len(sample.matrices) > 1 else 3 if model.timed else 1)
    size, numbered = max(1, TASK_ROWS // effort), list(enumerate(listed))
    size = -(-len(listed) // -(-len(listed) // size))
    parts = (dict(numbered[start : start + size]) for start in range(0, len(listed), size))
    results = starmap(_resamples, [(sample, model, thresholds, seed, part) for part in parts])
    found = [each for part in results for each in part]
    failed = Counter(each for each in found if isinstance(each, str))
    if not (fitted := [each for each in found if not isinstance(each, str)]):
        raise EstimationError(f"Every resample failed. {failed.most_common(1)[0][0]}")
    return np.array([each[0] for each in fitted]), np.array([each[1] for each in fitted]), failed
