"""Columns of numbers, in anyone's units."""

import re

import numpy as np
import pandas as pd

from helpers.advice import BLANK, Fix
from helpers.errors import listing
from helpers.tables import cells, codes, headings, numbers, units
from helpers.tables.entry import Entry
from helpers.tables.findings import Findings
from helpers.tables.quoting import quotable, rows_phrase, spelt
from helpers.tables.schema import Column
from helpers.tables.vocabulary import ABSENCE

_SENTINELS = (99, 999, 9999, -9, -99, -999)
#: These are codes only if they stand apart in a heap, since one person may well have nine falls.
_RARER = (998, 997, 888, 777, 98, 97, 88, 77, 9)
#: The median of fewer people says nothing about a unit.
FEWEST_FOR_MEDIAN = 5


def unit_fix(found: Findings, column: Column, values: pd.Series, also: str = "") -> Fix:
    """The unit in which these values, as now read, would fit; or a blank, if several would."""
    written = values.dropna() / (units.factor(found.units.get(column.name, ""), column.unit) or 1)
    fitting = [
        unit
        for unit, size in (units.alternatives(column.unit) | {column.unit: 1}).items()
        if (written * size).between(*column.limits or (-np.inf, np.inf)).mean() >= 0.9
        and pd.Interval(*column.median or (-np.inf, np.inf), "both").overlaps(
            pd.Interval(*[written.median() * size] * 2, "both")
        )
    ]
    if not fitting or not column.unit:
        into = f"into {column.unit}" if column.unit else "into ours"
        return found.fix(
            column.name, "times", note=f"what turns your unit {into}. 1 if they are right"
        )
    if len(fitting) == 1 and not also:
        return found.fix(column.name, "unit", value=fitting[0], note="the only unit that fits")
    return found.fix(column.name, "unit", note=listing(fitting, last="or") + also)


def _times_fix(found: Findings, column: Column, unit: str) -> Fix:
    value, note = units.of_substance(column.name, unit), f"what turns {unit} into {column.unit}"
    return found.fix(column.name, "times", value=value or BLANK, note=note)


def _stated_unit(found: Findings, column: Column, heading: str, values: pd.Series) -> str | None:
    """The unit that the file gives a column. It is "" if there is none, and None if it is unclear."""
    whole, described = found.table.heading(heading), found.table.descriptions.get(heading, "")
    said = headings.sense(whole, column)
    labelled = headings.sense(described, column) if described else headings.Sense([], ())
    periods = [
        word
        for word in said.unknown + labelled.unknown
        if units.factor(word, "years") and len(word) > 1
    ]
    if column.kind == "count" and periods and not column.own:  # a count has a period, not a unit
        fix = found.fix(column.name, "times", note="1, if it does cover ours")
        text = f"may cover another period than ours: {column.label}. {column.definition}"
        found.complain(column, text, fix)
        return None
    if not column.unit:
        return ""
    stated = said.units + labelled.units
    foreign = headings.foreign_units(whole, column)
    if stated or column.unit == "proportion":  # a risk's brackets name its site or its horizon
        foreign = [text for text in foreign if units.is_unit(text) or text.startswith("per ")]
    if foreign:
        sure = units.is_unit(foreign[0]) and "/" in foreign[0]
        fix = unit_fix(found, column, values, also=", whichever it means")
        if sure:
            fix = _times_fix(found, column, foreign[0])
        found.complain(column, f"is in {foreign[0]}, which does not convert to {column.unit}.", fix)
        return None
    if len({units.factor(unit, column.unit) for unit in stated}) > 1:
        fix = found.fix(column.name, "unit", note=listing(stated, last="or"))
        found.complain(column, f"is said to be in both {listing(stated)}.", fix)
        return None
    return stated[0] if stated else ""


def _percentages(
    found: Findings, raw: pd.Series, values: pd.Series, column: Column, entry: Entry
) -> pd.Series | None:
    """A column in which a cell has a percent sign, in percent throughout."""
    signed = (
        pd.Series(cells.matching(cells.texts(raw), ".*%"), raw.index)
        if raw.dtype == object
        else None
    )
    if signed is None or not signed.any():
        return None
    if (bare := values.notna() & (values != 0) & ~signed).any() and not entry.unit:
        fix = found.fix(
            column.name, "unit", note="of those without the sign: percent or proportion"
        )
        found.complain(
            column, f"is ambiguous: {rows_phrase(raw.index[bare])} no percent sign.", fix
        )
    return values.mask(bare, values * (units.factor(entry.unit, "percent") or 1))


def _look_for_codes(
    found: Findings, values: pd.Series, column: Column, labels: dict[str, str]
) -> None:
    """A run of nines that stands apart, or a number whose label is no number, may mean missing."""
    low, high = column.limits or (-np.inf, np.inf)
    suspects = {
        float(code): f'is labelled "{label}"'
        for code, label in labels.items()
        if re.fullmatch(r"-?\d+", code)
        and not re.search(r"\d", label)
        and not (code == "0" and ABSENCE & set(headings.words(label)))
        and (values == float(code)).any()
    }
    for code in set(_SENTINELS) & {values.min(), values.max()}:
        hits, others = values == code, values[values != code].abs()
        alone = others.max() < abs(code) / (1.25 if abs(code) > 99 else 2)
        heaped = hits.sum() >= 3 and hits.sum() > (others >= 0.9 * abs(code)).sum()
        outside = not low <= code <= high and others.max() <= high
        opposite = code < 0 <= values[~hits].min()
        if (alone or heaped or outside or opposite) and others.notna().any():
            suspects.setdefault(code, "looks like a code for missing")
    for code in _RARER if column.kind == "count" else ():
        others = values[~values.isin([code, *suspects])]
        highest = others.max()
        if highest < code / 1.5 and (values == code).sum() > max(
            2, (others == highest).sum() * (code < 10)
        ):
            suspects.setdefault(code, "looks like a code for missing")
    if column.own and (values == 9).any() and values.dropna().isin([0, 1, 2, 9]).all():
        suspects.setdefault(9, "looks like a code for missing")
    if suspects:
        rows, listed = values.index[values.isin(suspects)], sorted(map(spelt, map(float, suspects)))
        effect, choices = found.blanking(column, len(rows))
        if any(low <= code <= high for code in suspects):
            fix = found.fix(
                column.name, "missing", note=f"[{', '.join(listed)}], {effect}. Or [] if it is real"
            )
        else:
            fix = found.fix(
                column.name, "missing", value=listed, note=effect.removeprefix("which ")
            )
        what = listing(f"{code:g}, which {why}" for code, why in suspects.items())
        found.complain(
            column,
            f"must be {column.expected}; {rows_phrase(rows)} {what}.",
            fix,
            *choices,
            rows=rows,
        )


def _unreadable(found: Findings, column: Column, wrong: pd.Series) -> None:
    """A bound such as 3+ or <0.01 can stand for its number, which keeps those most at risk."""
    texts, fixes = quotable(wrong), []
    for text in texts:
        bound = re.fullmatch(r"[<>≤≥]=? ?([\d.,]+)|(\d+) ?(?:\+|or more|or over|or older)", text)
        if bound:
            value, note = (bound[1] or bound[2]).replace(",", "."), "counts as this number"
        else:
            effect, _ = found.blanking(column, int((wrong.map(spelt) == text).sum()))
            value, note = BLANK, f"a number, or missing, {effect}"
        fixes.append(found.fix(column.name, "codes", text, value=value, note=note))
    chosen = found.entry(column.name).invalid and all(fix.value == BLANK for fix in fixes)
    found.invalid(column, wrong, *fixes, settled=[] if chosen else texts)


def measured(
    found: Findings, raw: pd.Series, column: Column, entry: Entry, marks: str, usual: str = ""
) -> pd.Series:
    """A column of numbers in our unit. One that states none is in the `usual` one, or else ours."""
    heading, labels = str(raw.name), codes.labels_of(found, str(raw.name))
    theirs, named = codes.recoded(raw, entry, labels)
    theirs = cells.without_dashes(theirs)
    try:
        values = numbers.parsed(
            theirs.mask(named) if named.any() else theirs,
            marks,
            {"point": ".", "comma": ",", "": ""}[entry.decimal],
        )
        if named.any():
            values[named] = numbers.parsed(theirs[named], ".")
    except numbers.Ambiguous as error:
        found.complain(
            column,
            f"is ambiguous: {error}.",
            found.fix(column.name, "decimal", note="comma or point"),
        )
        return pd.Series(np.nan, raw.index)
    if values.hasnans and len(wrong := theirs[theirs.notna() & values.isna()]):
        _unreadable(found, column, wrong)
    if entry.missing is None:
        _look_for_codes(found, values.mask(named), column, labels)
    known = found.unreported(values, column.name).dropna()

    unit: str | None = entry.unit
    if (percent := _percentages(found, theirs, values, column, entry)) is not None:
        values, unit = percent, "percent"
    elif not (unit or entry.times):
        unit = _stated_unit(found, column, heading, known)
        in_percent = unit is not None and units.factor(unit or column.unit, "percent") == 1
        if in_percent and len(known) >= FEWEST_FOR_MEDIAN and 0 < known.max() <= 1:
            fix = found.fix(column.name, "unit", note="proportion, if 0.2 means 20%. Or percent")
            found.complain(column, "should be in percent, yet no value is above 1.", fix)
    if unit is None:
        return values
    unit = unit or usual
    found.units[column.name] = column.unit if entry.times else unit
    factor = entry.times or (units.factor(unit, column.unit) if unit and column.unit else 1)
    if factor is None:
        fix = _times_fix(found, column, unit)
        found.complain(column, f"is in {unit}, which does not convert to {column.unit}.", fix)
        return values
    if factor != 1 and not entry.times:
        found.notes.append(f"{heading} was read in {unit}, and converted to {column.unit}.")
    if column.median and not (unit or entry.times) and len(known) >= FEWEST_FOR_MEDIAN:
        low, high = column.median
        if not low <= (middle := known.median()) <= high:
            usually = f"{low:g} to {high:g} {column.unit}".strip()
            text = f"has a median of about {float(f'{middle:.2g}'):,g}, where {usually} is usual."
            found.complain(column, text, unit_fix(found, column, known))
    return values if factor == 1 else (values * factor).round(12)
