"""What a heading says. Every word of it must be accounted for before it counts as one of ours."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from helpers.tables import cells, units
from helpers.tables.schema import Column
from helpers.tables.vocabulary import (
    ABSENCE,
    CODES,
    FILLERS,
    GENERIC,
    HINTS,
    NAMES,
    QUALIFIERS,
    SITE_OF,
    SITES,
)

Words = tuple[str, ...]
_BRACKETS = re.compile(r"[(\[]([^()\[\]]+)[)\]]")
_LEGEND = re.compile(r"(-?\w+)\s*=\s*([^,;/()\[\]=]+?)(?=\s*(?:[,;/)\]]|$|\s-?\d+\s*=))")
_COUNTS = {"one": 1, "two": 2, "three": 3, "five": 5, "seven": 7, "ten": 10, "twenty": 20}
_PERIOD = re.compile(
    rf"(\d+(?:\.\d+)?|(?<![a-z])(?:{'|'.join(_COUNTS)}))[\s_-]?"
    r"(years?|yrs?|y|months?|mo|m(?=$|[\s_)])|a|ans?|j|jahre?|weeks?|wks?|days?|d)(?![a-z/])"
)
_CODED = {word for values in CODES.values() for words in values.values() for word in words}
_SITE_WORDS = set().union(*SITES.values()) | {"hip", "femoral", "femur", "left", "right"}


def _spaced(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("%", " percent ")
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text).casefold()


@lru_cache(maxsize=100_000)
def words(text: str) -> Words:
    """`FollowUpMonths`, `follow_up_months` and `Follow-up (months)` give the same three."""
    parted = re.sub(r"(days|weeks|months?|years?|yrs)", r" \1 ", _spaced(text))
    return tuple(re.findall(r"\d+|[^\W\d_]+", parted))


def legend(text: str) -> dict[str, str]:
    """The codes that a heading explains, as in `Sex (1 = male, 2 = female)`."""
    return dict(_LEGEND.findall(text))


def period(text: str) -> float | None:
    """The years that a heading such as `risk_10y` or `Five-year risk` is about."""
    if not (found := _PERIOD.search(_spaced(text))):
        return None
    size = units.factor(found[2], "years") or (1 / 12 if found[2] == "m" else 1)
    return round((_COUNTS.get(found[1]) or float(found[1])) * size, 2)


def qualifies(text: str) -> bool:
    """Whether a text above a heading changes what that means."""
    return len(words(text)) < 5 and bool(
        set(words(text)) & _SITE_WORDS - {"total"} or units.known(text)
    )


def names_a_person(heading: object) -> bool:
    return cells.key(heading) in map(cells.key, ["id", *NAMES["id"]])


def other_site(text: str, column: Column) -> str:
    """The site that a text names, if the column is for another."""
    ours, said = SITE_OF.get(column.name), set(words(text))
    said |= {"lumbar"} if re.search(r"\bl [1-5]\b", " ".join(words(text))) else set()
    others = [site for site, names in SITES.items() if said & names]
    return others[0] if ours and others and ours not in others else ""


def conflict(text: str, column: Column) -> str:
    """How a text shows that a column holds something other than ours, or ""."""
    if site := other_site(text, column):
        return f"is for the {site}, but {column.label} is measured at the {SITE_OF[column.name]}."
    if column.name.startswith("t_score") and {"z", "zscore"} & set(words(text)):
        return "is a Z-score, which compares with people of the same age, and not a T-score."
    return ""


def denies(text: str) -> bool:
    """Whether a heading or a label is put in the negative, as "Never smoked" is."""
    said = set(words(_LEGEND.sub("", text).partition("(")[0]))
    return bool(said & ABSENCE - {"control"}) and not said & {"yes", "or"}


def spellings(column: Column) -> list[str]:
    """The headings that mean this column, best first."""
    return [column.name, *column.aliases, *NAMES.get(column.name, []), column.label]


def _less(said: Words, name: str) -> Words | None:
    """The words that remain once a name is taken out, or None if it is not among them."""
    whole = "".join(wanted := words(name))
    for start in (k for k, word in enumerate(said) if whole.startswith(word)):
        for end in range(start + 1, len(said) + 1):
            if "".join(said[start:end]) == whole:
                return said[:start] + said[end:]
    return (
        tuple(w for w in said if w not in wanted) if wanted and set(wanted) <= set(said) else None
    )


def _units_among(said: Words, ours: str) -> tuple[list[str], Words]:
    """The units of our kind, and the other words. One as short as `d` or `in` must come last."""
    for length in range(min(len(said), 4), 0, -1):
        for start in range(len(said) - length + 1):
            text = "".join(word for word in said[start : start + length] if word != "per")
            if text and units.factor(text, ours) and said[start] != "per":
                short = (len(text) == 1 or text == "in") and start + length < len(said)
                if not short:
                    more, rest = _units_among(said[:start] + said[start + length :], ours)
                    return [units.known(text) or ours, *more], rest
    return [], said


class Sense(NamedTuple):
    """What a text says beyond a column's name."""

    units: list[str]
    unknown: Words


def _plain(text: str, column: Column) -> str:
    """Without what any such column may say: a legend, its codes, or the period that it covers."""
    if column.kind in CODES:
        text = _LEGEND.sub("", text)
        return _BRACKETS.sub(lambda m: "" if set(words(m[1])) <= {*_CODED, "or"} else m[0], text)
    if column.kind == "time":  # in `fu_5y_days` the unit is days, and in `time2_months` months
        return _PERIOD.sub(
            lambda m: m[0] if m.string[: m.start()][-1:].isalpha() and m[2][-1] == "s" else " ",
            _spaced(text),
        )
    return text


def _sense(rest: Words, column: Column) -> Sense:
    kept = " ".join(word for word in rest if word not in FILLERS - {"in"})
    if column.name in QUALIFIERS:
        kept = re.sub(rf"\b(?:{QUALIFIERS[column.name]})\b", "", kept)
    found, others = (
        _units_among(tuple(kept.split()), column.unit) if column.unit else ([], kept.split())
    )
    return Sense(found, tuple(word for word in others if word not in ("in", "sd")))


def sense(text: str, column: Column) -> Sense:
    """What a heading adds to the name of a column that it is known to stand for."""
    said = words(_plain(text, column))
    rests = (_less(said, name) for name in ([] if column.own else spellings(column)))
    return _sense(min((rest for rest in rests if rest is not None), key=len, default=said), column)


def foreign_units(text: str, column: Column) -> list[str]:
    """What stands in brackets, is none of the column's units, and may be another."""
    parts = [part for part in _BRACKETS.findall(text) if _less(words(column.label), part) is None]
    unknown = [
        (p, set(_sense(words(_plain(p, column)), column).unknown) - _SITE_WORDS) for p in parts
    ]
    return [part.removeprefix("in ").strip() for part, left in unknown if left]


def fit(heading: str, column: Column) -> tuple[bool, bool, int] | None:
    """How well a heading that nobody pointed to means a column. Lower is better, and None is not."""
    if not any("".join(words(n)[:1]) in "".join(words(heading)) for n in spellings(column)):
        return None
    bare = _BRACKETS.sub(lambda m: "" if units.is_unit(m[1]) and column.unit else m[0], heading)
    for text in dict.fromkeys([heading, bare]):
        said = words(_plain(text, column))
        for rank, name in enumerate(spellings(column)):
            rest = _less(said, name)
            if rest is not None and not (
                _sense(rest, column).unknown or (rest and column.kind == "id")
            ):
                sited = set(said) & SITES.get(SITE_OF.get(column.name, ""), set())
                measured = bool(_sense(rest, column).units) or text != heading
                return not sited, bool(rest) and not measured, rank
    return None


def misspelt(heading: str, column: Column) -> bool:
    """Whether a heading is our name but for a letter or an ending, as `Smoker` is."""
    theirs = cells.key(heading)
    if any(_less(words(heading), name) for name in spellings(column)):
        return False  # our name and a further word
    for ours in map(cells.key, spellings(column)):
        stem = len([*takewhile(bool, map(str.__eq__, ours, theirs, strict=False))])
        ending = stem >= 4 and max(len(ours), len(theirs)) - stem <= 3
        if ending or (stem and difflib.SequenceMatcher(None, ours, theirs).ratio() >= 0.85):
            return not other_site(heading, column)
    return False


def related(heading: str, column: Column) -> bool:
    """Whether a heading holds one of our names and more, or is a telling part of one."""
    said = words(heading)
    if said[:1] in (("days",), ("weeks",), ("months",), ("years",)) and column.outcome:
        if column.kind != "time":
            return False
        said += ("time",)
    bare = set(words(_BRACKETS.sub("", heading)))
    if any(set(hint.split()) <= bare for hint in HINTS.get(column.name, [])):
        return True
    for name in spellings(column):
        wanted = set(words(name))
        if (wanted - GENERIC or len(wanted) > 1) and _less(said, name) is not None:
            return True
        if set(said) < wanted and (len(said) > 2 or set(said) - GENERIC - FILLERS - _SITE_WORDS):
            return True
    return False


class Index:
    """A table's headings, for finding the one that a user names."""

    def __init__(self, headings: Sequence[str]) -> None:
        self._places: list[dict[str, list[int]]] = [{}, {}, {}]
        for place, heading in enumerate(headings):
            forms = heading, cells.key(heading), cells.key(_BRACKETS.sub("", heading))
            for places, form in zip(self._places, forms, strict=True):
                places.setdefault(form, []).append(place)

    def exactly(self, name: str) -> list[int]:
        return self._places[0].get(name, [])

    def named(self, name: str) -> list[int]:
        """As typed, or else in any case and spacing, or else without what is in brackets."""
        alike = cells.key(name)
        return self.exactly(name) or self._places[1].get(alike) or self._places[2].get(alike, [])
