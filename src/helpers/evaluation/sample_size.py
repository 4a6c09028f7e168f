"""How many people and events a model needs."""

import math

import numpy as np
import pandas as pd
from scipy import special

from helpers.errors import EstimationError, InputError
from helpers.evaluation.outcomes import Outcome, TimeToEvent

#: Below this many events, nothing is fitted.
FEWEST_EVENTS = 10
#: Judging a model precisely takes this many events (Collins, Ogundimu and Altman, 2016).
EVENTS_TO_VALIDATE = 100
#: The share of the largest possible R-squared to expect when nothing is known (Riley, 2020).
USUAL_SHARE = 0.15


def _most_r_squared(share: float, follow_up: bool) -> float:
    """The largest Cox-Snell R-squared, when this share of the people have the event."""
    rest = -share if follow_up else (1 - share) * math.log1p(-share)
    return -math.expm1(2 * (share * math.log(share) + rest))


def _r_squared(share: float, auc: float) -> float:
    """Cox-Snell R-squared, if the linear predictor is normal in each class."""
    shift = math.sqrt(2) * special.ndtri(auc)
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    weights, start = weights / weights.sum(), special.logit(share) - shift**2 / 2
    fitted = share * weights @ special.log_expit(start + shift * (z + shift))
    fitted += (1 - share) * weights @ special.log_expit(-start - shift * z)
    return 1 - (1 - _most_r_squared(share, False)) * math.exp(-2 * fitted)


def riley_sample_size(
    coefficients: int,
    prevalence: float,
    auc: float | None = None,
    *,
    r_squared: float | None = None,
    follow_up: float | None = None,
    horizon: float | None = None,
) -> pd.Series:
    """The people needed to develop a model, by each criterion of Riley and others (2019).

    `prevalence` is the share who have the event. For a time to an event, add the mean `follow_up`
    and the `horizon`, in one unit. Give the `auc` or the Cox-Snell `r_squared` that you expect.
    With neither, the model is taken to explain 15% of what could be explained.
    """
    if not 0 < prevalence < 1 or not (auc is None or 0.5 < auc < 1):
        raise InputError("prevalence must lie between 0 and 1, and auc between 0.5 and 1.")
    if (follow_up is None) != (horizon is None):
        raise InputError("For a time to an event, give both follow_up and horizon.")
    most = _most_r_squared(prevalence, follow_up is not None)
    r2 = r_squared or (_r_squared(prevalence, auc) if auc else USUAL_SHARE * most)
    if not 0 < r2 < min(most, 0.9):
        raise InputError(f"R-squared must lie between 0 and {min(most, 0.9):.3f}; found {r2:g}.")

    def for_shrinkage(factor: float) -> float:
        return coefficients / ((factor - 1) * math.log(1 - r2 / factor))

    variance = prevalence * (1 - prevalence)
    if follow_up and horizon:  # of the risk by the horizon, at a constant rate
        hazard = prevalence / follow_up * horizon
        variance = (hazard * math.exp(-hazard)) ** 2 / prevalence
    sizes = {
        "shrinkage of at most 10%": for_shrinkage(0.9),
        "optimism in R² of at most 0.05": for_shrinkage(r2 / (r2 + 0.05 * most)),
        "mean risk within 0.05": (1.96 / 0.05) ** 2 * variance,
    }
    return pd.Series({name: math.ceil(size) for name, size in sizes.items()}, name="people")


def require_events(events: int, what: str, least: int = FEWEST_EVENTS) -> None:
    if events < least:
        found = "1 case is" if events == 1 else f"{events:,} cases are"
        raise EstimationError(f"{found} too few for {what}: the least is {least}.")


def events_needed(
    events: int,
    coefficients: int,
    what: str,
    least: int = FEWEST_EVENTS,
    *,
    among: Outcome | None = None,
) -> str:
    """Refuse a hopeless fit. Return a caution if Riley's criteria ask for more people, or else "".

    `among` is the outcome of those who are fitted. Without it, one in ten is taken to be a case.
    """
    require_events(events, what, least)
    people, times = len(among) if among else 10 * events, {}
    if isinstance(among, TimeToEvent):
        events = int((among.event == 1).sum())  # a model of hazards learns from them all
        times = {"follow_up": float(among.time.mean()), "horizon": among.horizon}
    needed = riley_sample_size(coefficients, events / people, **times).max()
    if needed <= people:
        return ""
    return (
        f"{people:,} people with {events:,} events{' in all of their follow-up' * bool(times)} are few for {what}. "
        "By Riley's criteria for the size of a study, and for a model of modest strength, "
        f"{coefficients:,} coefficients need about {needed:,} people with "
        f"{math.ceil(needed * events / people):,} events. Expect it to overfit."
    )
