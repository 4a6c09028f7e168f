"""The leakage chapter's comparison of the published order with the sound one."""

import pandas as pd

from helpers.evaluation import Judgement, evaluate


def aucs(orders: dict[str, Judgement]) -> pd.DataFrame:
    """Each model's AUC in each order."""
    return pd.concat(
        {label: j.summary.xs("auc", level="measure") for label, j in orders.items()},
        names=["order"],
    )


def gain(judged: Judgement) -> pd.Series:
    """The first model's AUC minus the second's, with its paired interval."""
    reverse = evaluate(judged.outcome, dict(reversed(judged.risks.items())), measures=["auc"])
    return reverse.contrasts.iloc[0]


def mean_risks(judged: Judgement) -> str:
    """A sentence that sets the mean risk before and after recalibration beside the truth."""
    before, after = (risk.mean() for risk in judged.risks.values())
    return (
        f"Of the test set, {judged.outcome.case.mean():.1%} are cases. The mean predicted risk is "
        f"{before:.1%} as fitted, and {after:.1%} after recalibration."
    )
