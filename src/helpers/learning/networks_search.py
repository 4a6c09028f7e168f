"""Choosing and inspecting networks: repeated cross-validation, learning curves and importance."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from helpers.arrays import Floats, Integers
from helpers.errors import EstimationError
from helpers.evaluation import Outcome, evaluate
from helpers.evaluation.calibration import brier
from helpers.learning.comparing import Splits, by_repeat
from helpers.learning.networks import CHECKPOINTS, Config, Member, Network, train


def member(config: Config, x: pd.DataFrame, outcome: Outcome, seed: int) -> Member:
    """A network to train on these people. Those with no weight count through the others'."""
    known = outcome.weight > 0
    return Member(
        config, x.to_numpy(float)[known], outcome.case[known], outcome.weight[known], seed
    )


def strata(outcome: Outcome) -> Integers:
    """Cases, non-cases and, if there are enough to share out, those lost to follow-up."""
    lost = outcome.weight == 0
    return outcome.case + 2 * (lost & (lost.sum() >= 20))


def repeated_folds(outcome: Outcome, folds: int, repeats: int, seed: int) -> Splits:
    """Training and held-out rows, one repeat after another, with the cases spread evenly."""
    if min(outcome.case.sum(), (~outcome.case).sum()) < folds:
        raise EstimationError(f"{folds} folds need {folds} cases and {folds} non-cases.")
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    return list(splitter.split(outcome.case, strata(outcome)))


@dataclass(frozen=True)
class Trial:
    """One candidate's networks, one for each split."""

    x: pd.DataFrame
    outcome: Outcome
    splits: Splits
    networks: list[Network]

    def held_out(self, checkpoint: int = -1) -> Floats:
        """One row a repeat: each person's risk from the network that never saw them."""
        x, pairs = self.x.to_numpy(float), zip(self.splits, self.networks, strict=True)
        return by_repeat(self.splits, (net.risk(x[rows], checkpoint) for (_, rows), net in pairs))

    def scores(self) -> pd.Series:
        """The held-out AUC and Brier score, averaged over the repeats."""
        risks = {str(number): risk for number, risk in enumerate(self.held_out())}
        summary = evaluate(self.outcome, risks, measures=["auc", "brier"]).summary
        return summary["estimate"].groupby("measure").mean()

    def learning_curve(self, epochs: int) -> pd.DataFrame:
        """The mean Brier score on the training rows and on the held-out rows, as training goes."""
        x, rows = self.x.to_numpy(float), []
        seen = [(x[kept], self.outcome.take(kept)) for kept, _ in self.splits]
        for step in range(CHECKPOINTS + 1):
            pairs = zip(seen, self.networks, strict=True)
            scores = {
                "Training folds": [brier(y, n.risk(part, step)).value for (part, y), n in pairs],
                "Held-out folds": [brier(self.outcome, r).value for r in self.held_out(step)],
            }
            rows += [(step * epochs // CHECKPOINTS, k, np.mean(v)) for k, v in scores.items()]
        return pd.DataFrame(rows, columns=["epoch", "rows", "brier"])


def cross_validate[Key: Hashable](
    candidates: Mapping[Key, tuple[Config, pd.DataFrame]],
    outcome: Outcome,
    splits: Splits,
    optimizer: Any,
    epochs: int,
    seed: int,
) -> dict[Key, Trial]:
    """Train every candidate, a blueprint with its inputs, on the training rows of every split."""
    outcomes = [outcome.take(rows) for rows, _ in splits]
    members = [
        member(config, x.iloc[rows], outcomes[number], seed + number)
        for config, x in candidates.values()
        for number, (rows, _) in enumerate(splits)
    ]
    trained = iter(train(members, optimizer, epochs))
    return {
        key: Trial(x, outcome, splits, [next(trained) for _ in splits])
        for key, (_, x) in candidates.items()
    }


def still_learning(network: Network, x: pd.DataFrame) -> bool:
    """Whether the last tenth of training moved the risks by over a twentieth of their size."""
    before, after = (network.risk(x.to_numpy(float), step) for step in (-2, -1))
    return bool(np.abs(after - before).mean() > 0.05 * after.mean())


def importance(
    network: Network, x: pd.DataFrame, outcome: Outcome, seed: int, shuffles: int = 10
) -> pd.DataFrame:
    """The AUC lost when one input is shuffled. Estimates and paired intervals are averaged."""
    rng, values, rows = np.random.default_rng(seed), x.to_numpy(float), {}
    whole = network.risk(values)
    for column, name in enumerate(x):
        losses = []
        for _ in range(shuffles):
            shuffled = values.copy()
            shuffled[:, column] = rng.permutation(values[:, column])
            pair = {"shuffled": network.risk(shuffled), "whole": whole}
            losses.append(evaluate(outcome, pair, measures=["auc"]).contrasts)
        rows[name] = pd.concat(losses)[["estimate", "low", "high"]].mean()
    return pd.DataFrame(rows).T.rename_axis("input").sort_values("estimate", ascending=False)
