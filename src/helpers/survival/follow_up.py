"""The checks on times and events that every estimator shares."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from helpers.arrays import Floats, Integers
from helpers.errors import EstimationError, InputError, listing


def as_floats(values: ArrayLike, name: str) -> Floats:
    """One finite number a person."""
    try:
        array = np.asarray(values, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} must hold numbers.") from None
    if array.ndim != 1 or not len(array):
        raise InputError(f"{name} must hold one value a person; its shape is {array.shape}.")
    refuse(~np.isfinite(array), f"{name} is missing or infinite")
    return array


def refuse(wrong: NDArray[np.bool_], problem: str) -> None:
    """Name the rows, counted from 1, that have a problem."""
    if wrong.any():
        raise InputError(f"{problem} in row {listing(np.flatnonzero(wrong) + 1)}.")


def checked(time: ArrayLike, event: ArrayLike) -> tuple[Floats, Integers]:
    """Times and event codes as arrays, or an error that says what is wrong with them."""
    times, events = as_floats(time, "time"), as_floats(event, "event")
    if len(times) != len(events):
        raise InputError(f"There are {len(times):,} times but {len(events):,} events.")
    refuse(times < 0, "time is negative")
    unknown = (events != 0) & (events != 1) & (events != 2)
    codes = listing(f"{code:g}" for code in np.unique(events[unknown]))
    refuse(
        unknown,
        f"event must be 0 (censored), 1 (fracture) or 2 (death); found the unknown code {codes}",
    )
    return times, events.astype(np.intp)


def check_horizon(horizons: ArrayLike, longest: float) -> None:
    """Nothing is known about times after the last person was seen."""
    asked = np.asarray(horizons, dtype=float)
    if not np.all(asked >= 0):
        raise InputError("A horizon must be a number, and cannot be negative.")
    if asked.max() > longest:
        raise EstimationError(  # its end is one patient's time, so it is not quoted
            f"The horizon {asked.max():g} is past the end of follow-up. Choose a shorter one."
        )


def from_the_end(values: NDArray) -> NDArray:
    """Each row's sum with all the rows after it."""
    return np.cumsum(values[::-1], axis=0)[::-1]
