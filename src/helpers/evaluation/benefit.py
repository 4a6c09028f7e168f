"""Decision curves (Vickers and Elkin, 2006)."""

import numpy as np
import pandas as pd

from helpers.arrays import Floats, Mask
from helpers.evaluation.estimates import Estimate
from helpers.evaluation.outcomes import Outcome
from helpers.survival.incidence import Z95


def net_benefit(outcome: Outcome, risk: Floats, thresholds: Floats) -> pd.DataFrame:
    """Net true positives per person from treating those whose risk reaches each threshold.

    NB(p) = TP/n - FP/n * p/(1 - p). With follow-up times, TP/n comes from the Aalen-Johansen
    incidence among the treated, so that death is not read as censoring.
    """
    level = np.searchsorted(thresholds, risk, side="right")
    value, variance = outcome.net_benefit(level, thresholds / (1 - thresholds))
    width = Z95 * np.sqrt(variance)
    columns = {
        "threshold": thresholds,
        "net_benefit": value,
        "low": value - width,
        "high": value + width,
    }
    return pd.DataFrame(columns)


def benefit_of(outcome: Outcome, treated: Mask, threshold: float) -> Estimate:
    """The net benefit of one decision, in the form that paired differences need."""
    if not treated.any():
        return Estimate(0.0, np.zeros(len(outcome)))
    share, risk = outcome.average(1.0 * treated), outcome.risk_among(treated)
    gain = (risk.value - threshold) / (1 - threshold)
    influence = gain * share.influence + share.value * risk.influence / (1 - threshold)
    return Estimate(share.value * gain, influence)
