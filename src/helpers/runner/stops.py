"""Why a chapter stopped, and the one message for all that did."""

import re
from typing import Any, NamedTuple

from helpers.advice import Fix, advice
from helpers.errors import listing
from helpers.runner.planning import Run


class Stop(NamedTuple):
    """`unmet` says that the data are not wrong, but cannot feed this chapter."""

    place: str
    cause: str
    fixes: tuple[Fix, ...] = ()
    unmet: bool = False


class Stopped(Exception):
    """Carries a `Stop` out of a chapter's execution."""


def _given(runs: list[Run]) -> dict[str, Any]:
    """What the user has set, less whatever a sweep varies."""
    each = [run.chapter.explicit(run.values, run.quick) for run in runs]
    given = {name: value for values in each for name, value in values.items()}
    return {n: v for n, v in given.items() if all(values.get(n, v) == v for values in each)}


def explained(stops: list[tuple[Run, Stop]], runs: list[Run]) -> str:
    """Each cause once, and then one parameter file for all of `runs` that settles them all."""
    alike: dict[Stop, list[str]] = {}
    for run, stop in stops:
        alike.setdefault(stop._replace(place="", fixes=()), []).append(run.name)
    places, paragraphs, said = (
        {run.name: "" if stop.fixes else stop.place for run, stop in stops},
        [],
        set[str](),
    )
    for stop, names in alike.items():
        where = f" at {places[names[0]]}" if len(names) == 1 and places[names[0]] else ":"
        private = any(run.private for run in runs if run.name in names)
        what = f" cannot run{' on these data' * private}:" if stop.unmet else f" stopped{where}"
        lines = [listing(names, 20) + what]
        for block in dict.fromkeys(re.split(r"\n(?!- )", stop.cause)):  # one for each file
            first, *rest = block.splitlines() or [""]
            new = [line for line in rest if line not in said]
            said |= set(rest)
            again = f"- {'and ' * bool(new)}the same {len(rest) - len(new)} as above."
            lines += [first, *new, *[again] * (len(new) < len(rest))]
        paragraphs.append("\n".join(lines))
    fixes = [fix for _, stop in stops for fix in stop.fixes]
    use = "give `-f fixes.yml` in place of your -p and -f options"
    return "\n\n".join(paragraphs) + advice(fixes, use, _given(runs))
