"""Cumulative incidence (Aalen-Johansen) and incidence rates."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from helpers.arrays import Floats
from helpers.errors import EstimationError, InputError
from helpers.survival.follow_up import check_horizon, checked, from_the_end

Z95 = float(special.ndtri(0.975))


def aalen_johansen(counts: NDArray) -> tuple[Floats, Floats]:
    """The incidence of event 1 and its variance, from counts of events 0, 1, 2 at each time.

    F(t) is the sum, over times up to t, of S(t-) d1 / n. The variance is the delta method's,
    which equals the infinitesimal jackknife of R's `survfit`.
    """
    wanted, ended = counts[:, 1], counts[:, 1] + counts[:, 2]
    at_risk = np.maximum(from_the_end(ended + counts[:, 0]), 1.0)
    before = np.concatenate([[1.0], np.cumprod(1 - ended / at_risk)[:-1]])
    step = before * wanted / at_risk
    incidence = np.cumsum(step)

    greenwood = ended / (at_risk * np.maximum(at_risk - ended, 1.0))
    linear = greenwood * incidence + step / at_risk
    constant = (linear + step / at_risk) * incidence + step * (before - step) / at_risk
    variance = incidence * (incidence * np.cumsum(greenwood) - 2 * np.cumsum(linear))
    return incidence, np.maximum(variance + np.cumsum(constant), 0)


def log_log_interval(risk: ArrayLike, se: ArrayLike) -> tuple[Floats, Floats]:
    """A 95% interval that stays between 0 and 1."""
    p = np.asarray(risk, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        width = np.exp(np.nan_to_num(Z95 * np.asarray(se) / (p * -np.log(p)), posinf=0, neginf=0))
    return p**width, p ** (1 / width)


def cumulative_incidence(
    time: ArrayLike, event: ArrayLike, times: ArrayLike | None = None, *, cause: int = 1
) -> pd.DataFrame:
    """The share of people who have had the event by each time, when death can come first.

    Returns `estimate`, `se`, `low` and `high`, at `times` or at every observed time. Ties are
    kept as they are. Without competing events this is one minus Kaplan-Meier.
    """
    observed, events = checked(time, event)
    if cause not in (1, 2):
        raise InputError(f"cause must be 1 or 2; found {cause}.")
    if not (events == cause).any():
        raise EstimationError(f"There are no events of cause {cause} among {len(events):,} people.")
    grid, position = np.unique(observed, return_inverse=True)
    counts = np.bincount(3 * position + events, minlength=3 * len(grid)).reshape(-1, 3)
    incidence, variance = aalen_johansen(counts[:, [0, cause, 3 - cause]])
    asked = grid if times is None else np.atleast_1d(np.asarray(times, dtype=float))
    check_horizon(asked, grid[-1])
    at = np.searchsorted(grid, asked, side="right")
    estimate, se = np.append(0, incidence)[at], np.sqrt(np.append(0, variance)[at])
    low, high = log_log_interval(estimate, se)
    columns = {"estimate": estimate, "se": se, "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index(asked, name="time"))


def incidence_rate(time: ArrayLike, event: ArrayLike, *, per: float = 1000) -> pd.Series:
    """Events of cause 1 for each `per` person-years, with the exact Poisson 95% interval."""
    years, events = checked(time, event)
    count, exposure = int((events == 1).sum()), years.sum()
    if exposure == 0:
        raise EstimationError("Nobody has any follow-up time, so there is no rate.")
    low = special.gammaincinv(count, 0.025) if count else 0.0
    bounds = {"estimate": count, "low": low, "high": special.gammaincinv(count + 1, 0.975)}
    rates = {name: per * value / exposure for name, value in bounds.items()}
    return pd.Series({"events": count, "person_years": exposure, **rates})
