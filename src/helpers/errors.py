"""The errors that a user can act on, and the wording that they share."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A parameter, file or cohort cannot be used. The message names the cause."""


class EstimationError(InputError):
    """The data cannot support this estimate: no events, separation, no convergence."""


class TaskFailed(Exception):
    """A chapter or the rendering stopped. The message says where and why."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name closest to a wrong one."""
    names = list(valid)
    close = difflib.get_close_matches(name, names, n=1, cutoff=0)
    return f"The nearest is {close[0]!r}." if close else "There are none."


def listing(items: Iterable[object], most: int = 6) -> str:
    """Items as in a sentence: "3, 5 and 8", or "3, 5 and 40 more"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
