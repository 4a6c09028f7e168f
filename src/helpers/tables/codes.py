"""Columns of yes and no, sex and events, in anyone's codes."""

from typing import Any

import numpy as np
import pandas as pd

from helpers.advice import BLANK
from helpers.errors import listing
from helpers.tables import cells, headings
from helpers.tables.entry import EMPTY, Entry
from helpers.tables.findings import Findings
from helpers.tables.quoting import quotable, rows_phrase, spelt
from helpers.tables.schema import Column
from helpers.tables.vocabulary import ABSENCE, CODES, DEATH, EVENT

#: Fewer people may all have said yes.
FEWEST_FOR_TICKS = 10
_MEANINGS = {k: {w: v for v, words in values.items() for w in words} for k, values in CODES.items()}
_NAMES: dict[str, dict[Any, str]] = {
    "flag": {1: "yes", 0: "no"},
    "sex": {"female": "female", "male": "male"},
    "event": {0: "censored", 1: "fracture", 2: "death"},
}


def labels_of(found: Findings, heading: str) -> dict[str, str]:
    """What the file itself says that a column's codes mean."""
    table = found.table
    said = f"{table.heading(heading)}; {table.descriptions.get(heading, '')}"
    labels = headings.legend(said) | table.labels.get(heading, {})
    return {cells.code(code): label for code, label in labels.items()}


def recoded(raw: pd.Series, entry: Entry, labels: dict[str, str]) -> tuple[pd.Series, pd.Series]:
    """The cells with the user's `codes` and `missing` applied, and which cells those name."""
    given: dict[str, Any] = {cells.code(k): cells.tidy(v) for k, v in entry.codes.items()}
    given |= {cells.code(gap): None for gap in entry.missing or []}
    if not given:
        return raw, pd.Series(False, raw.index)

    def spelling(cell: Any) -> str:
        code = cells.code(str(cell).removesuffix(" 00:00:00"))
        return cells.code(labels[code]) if code in labels and code not in given else code

    if EMPTY in given:
        dashes = [dash for dash in cells.DASHES if dash not in given]
        raw = raw.astype(object).mask(raw.isna() | raw.isin(dashes), EMPTY)
    named = cells.each(raw, spelling).isin(given)
    return cells.each(raw, lambda cell: given.get(spelling(cell), cell)), named


def _suggested(text: str, kind: str, others: list[str]) -> Any:
    """What a longer label points to. Of yes and no, one that denies nothing needs a partner that does."""
    said = set(headings.words(text))
    if kind == "event":
        return 2 if said & DEATH else 0 if said & ABSENCE else 1 if said & EVENT else None
    partners = [other for other in others if ABSENCE & set(headings.words(other))]
    if kind == "flag" and partners and len(others) == 2:
        return 0 if said & ABSENCE else 1
    return None


def _doubt(column: Column, said: list[str], texts: pd.Series, *, labelled: bool) -> str:
    """Why codes cannot be taken in the usual way, or "". `said` is the heading and its label."""
    seen = set(map(cells.key, texts.dropna().unique()))
    if column.kind == "sex":
        return "its numbers could each be either sex" if seen <= {"0", "1", "2"} else ""
    numbers = all(map(str.isdigit, seen)) and not labelled
    if numbers and "2" in seen and "0" not in seen:
        return "it holds 1 or 2 and never 0, so either could mean yes"
    if numbers and (beyond := str(len(_NAMES[column.kind]))) in seen:
        rows = texts.index[cells.each(texts, cells.key) == beyond]
        return f"{rows_phrase(rows)} {beyond}, so its other codes may not be the usual ones either"
    denial = next(filter(headings.denies, said), "")
    if denial and seen <= _MEANINGS["flag"].keys():
        return f'by its heading, "{denial}", yes may mean no'
    return ""


def _only_ticks(raw: pd.Series, values: pd.Series, column: Column, entry: Entry) -> bool:
    """Whether one mark stands among blanks, which may then mean no. An outcome has its own rule."""
    settled = column.outcome or column.blank == "assumed" or EMPTY in map(cells.code, entry.codes)
    alone = raw.dropna().map(cells.code).nunique() == 1 if raw.nunique() < 5 else False
    return (
        column.kind == "flag"
        and not settled
        and alone
        and raw.hasnans
        and len(raw) >= FEWEST_FOR_TICKS
        and not (values == 0).any()
    )


def decoded(found: Findings, raw: pd.Series, column: Column, entry: Entry) -> pd.Series:
    """A coded column in our values, with NaN where it is blank or not understood."""
    labels, meanings, names = (
        labels_of(found, str(raw.name)),
        _MEANINGS[column.kind],
        _NAMES[column.kind],
    )
    theirs, named = recoded(raw, entry, labels)
    theirs = cells.without_dashes(theirs)
    distinct = list(theirs[~named].dropna().unique())
    texts = {cell: labels.get(cells.code(cell), spelt(cell)) for cell in distinct}
    hints = {cell: _suggested(text, column.kind, [*texts.values()]) for cell, text in texts.items()}
    plain = {cell: meanings.get(cells.key(text)) for cell, text in texts.items()}
    for cell in (cell for cell in distinct if plain[cell] is None and hints[cell] is not None):
        if hints[cell] == meanings.get(cells.key(cell)):  # the label bears out the usual code
            plain[cell] = hints[cell]
    doubt = ""
    if distinct and not entry.lists_codes:
        said = [str(raw.name), found.table.descriptions.get(str(raw.name), "")]
        doubt = _doubt(column, said, cells.each(theirs[~named], texts.get), labelled=bool(labels))
    if doubt:
        plain = hints = dict.fromkeys(distinct)
    bare = [
        cell for cell in distinct if cells.code(cell) not in labels and cells.key(cell).isdigit()
    ]
    usual = (
        meanings.get(code) == meanings.get(cells.key(text), _suggested(text, column.kind, []))
        for code, text in labels.items()
        if code in meanings or cells.key(text) in meanings
    )
    if bare and not (doubt or entry.lists_codes or all(usual)):
        doubt = "only some of its codes are explained, and those are not the usual ones"
        plain |= dict.fromkeys(bare)

    given = cells.each(theirs[named], lambda cell: meanings.get(cells.key(cell)))
    if (unknown := theirs[named].notna() & given.isna()).any():
        wrong = listing(map(repr, theirs[named][unknown].unique()))
        found.complain(
            column,
            f"has {wrong} among its `codes`, which take {listing(names.values(), last='or')}.",
        )
    values = cells.each(theirs.mask(named), {}.get if entry.lists_codes else plain.get)
    values[named] = given
    wrong = theirs[theirs.notna() & values.isna() & ~named]
    if len(wrong):
        safe = quotable(wrong)
        sayable = [
            cell
            for cell in distinct
            if spelt(cell) in safe
            or cells.code(cell) in labels
            or {plain[cell], hints[cell]} != {None}
        ]
        settled = [cell for cell in wrong.unique() if cell in sayable]
        fixes, spare = [], not doubt or len(distinct) > len(names)
        for cell in sayable if settled else []:
            meaning = names.get(hints[cell] if plain[cell] is None else plain[cell], BLANK)
            effect, choices = found.blanking(column, int((theirs == cell).sum()))
            note = listing(names.values(), last="or") + f". Or missing, {effect}" * spare
            note *= meaning == BLANK
            label = f'Labelled "{texts[cell]}". ' * (cells.code(cell) in labels)
            fixes.append(
                found.fix(column.name, "codes", spelt(cell), value=meaning, note=label + note)
            )
            if meaning == BLANK and not doubt and len(distinct) > len(settled):
                fixes += choices  # one odd code among known ones is most often a blank
        if doubt:
            found.complain(column, f"is ambiguous: {doubt}.", *fixes)
        else:
            expected = column.expected + ", by its labels" * bool(labels)
            expected = "one of the `codes` that you listed" if entry.lists_codes else expected
            settled = [] if entry.invalid and entry.lists_codes else settled
            found.invalid(column, wrong, *fixes, settled=settled, expected=expected)
    if _only_ticks(marks := cells.without_dashes(raw), values, column, entry):
        rows = marks.index[marks.isna()]
        note = f"no, or missing, {found.blanking(column, len(rows))[0]}"
        text = f"is ambiguous: it never says no, and {rows_phrase(rows)} nothing."
        found.complain(column, text, found.fix(column.name, "codes", EMPTY, note=note), rows=rows)
    return values.where(values.notna(), np.nan) if column.kind == "sex" else values.astype(float)
