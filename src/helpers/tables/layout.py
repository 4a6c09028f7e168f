"""Finds the table in a grid of cells: below its title, under its header, above its totals."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError, listing
from helpers.tables import cells, headings, units
from helpers.tables.formats.delimited import Delimited
from helpers.tables.formats.limits import cut_short
from helpers.tables.table import Table

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|count)\W*$", re.I)
_NOTE = re.compile(r"(notes?|source)\s*:|n\s*=|#|```", re.I)
_BRACKETED = re.compile(r"[(\[].+[)\]]|[$€£]")
_NUMERIC = re.compile(r"[-+.,]?\d+([.,]\d+)?%?$")


def _written(rows: pd.DataFrame) -> pd.DataFrame:
    """A few rows as text, with None in the empty cells."""
    text = np.frompyfunc(lambda c: None if pd.isna(c) else " ".join(str(c).split()) or None, 1, 1)
    return pd.DataFrame(text(rows.to_numpy(object)), rows.index, rows.columns)


def _numeric(rows: pd.DataFrame) -> pd.DataFrame:
    found = cells.matching(cells.texts(rows.to_numpy().ravel()), _NUMERIC.pattern)
    return pd.DataFrame(found.reshape(rows.shape), rows.index, rows.columns)


def _header_rows(top: pd.DataFrame) -> list[int]:
    """The first row that is 80% as full as any, and the row before it if the two belong together."""
    filled, words = top.notna(), ~_numeric(top).any(axis=1)
    counts = filled.sum(axis=1)
    paired = (filled | filled.shift(fill_value=False)).sum(axis=1)
    stacked = words & words.shift(fill_value=False) & (top.index.diff() == 1)
    full = counts.max()
    if not words[counts == full].any() and words[counts >= counts.median()].any():
        full = max(counts[words].max(), counts.median())  # stray separators are not the measure
    unnamed_first = (counts == full - 1) & (counts > 0) & ~filled.iloc[:, 0]
    first = ((counts >= 0.8 * full) | unnamed_first | (stacked & (paired >= 0.8 * full))).idxmax()
    for lower in (first, first + 1):
        if not stacked.get(lower, False) or words[lower:].all():
            continue
        upper, below = top.loc[lower - 1], top.loc[lower]
        title = counts[lower - 1] == 1 and filled.at[lower - 1, filled.any().idxmax()]
        completes = (upper.isna() & below.notna()).any() and (upper.notna() & below.isna()).any()
        qualifies = lower == first and (
            below.dropna().duplicated().any() or any(map(headings.qualifies, upper.dropna()))
        )
        if not title and (completes or qualifies):
            return [lower - 1, lower]
    return [first]


def _names(header: pd.DataFrame) -> pd.Series:
    """Each column's heading. One that spans several columns stands before each of theirs."""
    if len(header) == 1:
        return header.iloc[0]
    names, spanning = [], None
    for upper, lower in header.T.to_numpy():
        spanning = (upper or spanning) if lower else None
        names.append(" ".join(filter(None, [upper or spanning, lower])) or None)
    return pd.Series(names, header.columns, object)


def _footer(body: pd.DataFrame) -> pd.Index:
    """The last rows, if they are totals or notes. A label that others share is a patient's value."""
    tail = _written(body.tail(11))
    end, width = len(body), _written(body.head(20)).notna().any().sum()
    for position in range(len(body) - 1, max(0, len(body) - 12), -1):
        row = tail.loc[body.index[position]].dropna()
        label, lone = row.iloc[0], len(row) == 1 and width > 2
        if not lone and not _TOTAL.match(label):
            break
        above = cells.tidied(body[row.index[0]].iloc[:position]).dropna()
        names_rows = len(row) < width or above.nunique() > len(above) / 2
        if _TOTAL.match(label) and names_rows and not (above == label).any():
            end = position
        elif not lone:
            break
        elif body.index[position] - body.index[position - 1] > 1 or (
            _NOTE.match(label) and not above.astype(str).str.match(_NOTE).any()
        ):
            end = position
    return body.index[end:]


def _starts_with_units(top: pd.DataFrame) -> bool:
    """Whether the first row holds no number, and a unit above a column of numbers."""
    numeric = _numeric(top)
    if top.empty or numeric.iloc[0].any():
        return False
    return any(
        (units.is_unit(text) and (len(text) > 1 or text == "%")) or _BRACKETED.fullmatch(text)
        for text in top.iloc[0][numeric.any()].dropna()
        if cells.tidy(text) and text[0] != "#"  # n/a and #DIV/0! are no ratios
    )


def _without(grid: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    """Dropping no rows, or only the last, copies nothing."""
    end = len(grid) - len(rows)
    return grid.iloc[:end] if rows.equals(grid.index[end:]) else grid.drop(rows)


def _repeated_headers(body: pd.DataFrame, header: pd.DataFrame) -> pd.Index:
    first = header.iloc[0].first_valid_index()
    alike = body.index[(body[first] == header.iloc[0][first]).to_numpy(bool, na_value=False)]
    if not len(alike):
        return alike
    return alike[_written(body.loc[alike]).fillna("").eq(header.iloc[0].fillna("")).all(axis=1)]


def _row_names(name: str, names: pd.Series, body: pd.DataFrame) -> pd.Series:
    """R writes no heading above its row names, so each heading stands one column too early."""
    first, second, last = (cells.tidied(body.iloc[:, place]) for place in (0, 1, -1))
    if not last.notna().any():
        return names  # only a separator at the end of each row
    misplaced = headings.names_a_person(names.iloc[0]) and not second.is_unique
    if (
        misplaced
        or not first.is_unique
        or cells.matching(cells.texts(first), r"-?\d*[.,]\d+").any()
    ):
        raise InputError(
            f"{name}: the header has one cell fewer than the rows. Give every column a name."
        )
    return names.shift()


def table_in(grid: pd.DataFrame, name: str, ragged: dict[int, int] | None = None) -> Table:
    """`ragged` gives the number of cells in each row of a text file that has an unusual one."""
    grid = _without(grid, cells.blank_rows(grid))
    if grid.empty:
        raise InputError(f"{name} is empty.")
    top = _written(grid.head(max(40, 20_000 // grid.shape[1])).head(200))
    header = top.loc[_header_rows(top)]
    names, body = _names(header), grid.loc[header.index[-1] + 1 :]
    body = _without(body, _repeated_headers(body, header))
    footer = _footer(body)
    body = _without(body, footer)

    notes = [f"Row {listing(footer)} looked like totals or notes, and was not read."] * any(footer)
    notes += [f"Rows {listing(header.index)} were read as one header."] * (len(header) > 1)
    if len(body) and (ragged or {}).get(header.index[-1]) == grid.shape[1] - 1:
        shifted = _row_names(name, names, body)
        notes += ["The first column has no heading, and holds row names."] * (shifted is not names)
        names = shifted
    for column in names.index[names.isna()]:
        rows = body.index[~cells.blank(body[column])]
        if column > names.last_valid_index() and 0 < len(rows) < len(body) / 2:
            raise InputError(
                f"{name}: row {listing(rows)} has more cells than the header. "
                "Look there for a separator inside a value, or give the column a name."
            )
        names[column] = f"column_{column + 1}" if len(rows) else None
    names = names.dropna()
    body = body if len(names) == body.shape[1] else body[names.index]

    below = {}
    if _starts_with_units(first_rows := top.reindex(body.index[:50], columns=names.index)):
        below = {names[column]: unit for column, unit in first_rows.iloc[0].dropna().items()}
        notes.append(f"Row {body.index[0]} was read as a row of units.")
        body = body.iloc[1:]
    preamble = [" ".join(row.dropna()) for _, row in top.loc[: header.index[0] - 1].iterrows()]
    frame = body.set_axis(list(names), axis=1, copy=False)
    return Table(name, frame, below, preamble=preamble, notes=notes)


def table_in_text(text: Delimited, path: Path) -> Table:
    """The same for a text file, which shows that it was cut short only by its last line."""
    table, last = table_in(text.grid, path.name, text.ragged), len(text.grid)
    if text.closed or last not in table.frame.index:
        return table
    widths = {text.ragged.get(row, text.width) for row in table.frame.index[-200:-1]}
    *others, final = text.grid.loc[table.frame.index[-5000:], text.width - 1].str.len()
    stunted = len(others) > 100 and final < min(others)
    if stunted or text.ragged.get(last, text.width) < min(widths, default=0):
        raise cut_short(path, f"its last row, {last:,}, stops before its end")
    note = f"The file has no line break after its last row. Check that row {last:,} is whole."
    return replace(table, notes=[*table.notes, note])
