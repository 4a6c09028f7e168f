"""`read_table`: finds the table in a file, below its title and above its totals."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError, listing
from helpers.tables import cells, formats, units

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|count)\W*$", re.I)
_NOTE = re.compile(r"(notes?|source)\s*:|#|```", re.I)
_BRACKETED = re.compile(r"[(\[].+[)\]]|[$€£]")
_NUMERIC = re.compile(r"[-+.,]?\d+([.,]\d+)?$")


def _header_row(grid: pd.DataFrame) -> int:
    """The first row that is 80% as full as any, or that lacks only a name for its row labels."""
    top = grid.head(200)
    counts = top.count(axis=1)
    words = ~top.map(lambda cell: bool(_NUMERIC.match(str(cell)))).any(axis=1)
    full = counts.max()
    if not words[counts == full].any() and words[counts >= counts.median()].any():
        full = counts[words].max()  # a row of data with stray separators is not the measure
    unnamed_first = (counts == full - 1) & (counts > 0) & top.iloc[:, 0].isna()
    return ((counts >= 0.8 * full) | unnamed_first).idxmax()


def _footer(body: pd.DataFrame) -> pd.Index:
    """The last rows, if they are totals or notes. A label that others share is a patient's value."""
    end = len(body)
    for position in range(len(body) - 1, max(0, len(body) - 12), -1):
        row = body.iloc[position].dropna()
        label, above = str(row.iloc[0]), body[row.index[0]].iloc[:position].dropna()
        lone = len(row) == 1 and body.shape[1] > 2
        names_rows = len(row) < body.shape[1] or above.nunique() > len(above) / 2
        if _TOTAL.match(label) and names_rows and not (above == label).any():
            end = position
        elif not lone:
            break
        elif body.index[position] - body.index[position - 1] > 1 or (
            _NOTE.match(label) and not above.astype(str).str.match(_NOTE).any()
        ):
            end = position
    return body.index[end:]


def _starts_with_units(body: pd.DataFrame) -> bool:
    """Whether the first row holds no number, and a unit above a column of numbers."""
    first = (
        {k: str(cell) for k, cell in enumerate(body.iloc[0]) if pd.notna(cell)} if len(body) else {}
    )
    named = [
        k
        for k, text in first.items()
        if (units.is_unit(text) and len(text) > 1) or _BRACKETED.fullmatch(text)
    ]
    measured = any(_NUMERIC.match(str(cell)) for k in named for cell in body.iloc[1:50, k])
    return measured and not any(map(_NUMERIC.match, first.values()))


def _table_in(grid: pd.DataFrame, name: str) -> pd.DataFrame:
    filled = grid.notna()
    grid = grid.loc[filled.any(axis=1), filled.any()]
    if grid.empty:
        raise InputError(f"{name} is empty.")
    top = _header_row(grid)
    header, body = grid.loc[top], grid.loc[top + 1 :]
    first = header.first_valid_index()
    repeats = body[body[first] == header[first]]
    body = body.drop(repeats.index[repeats.fillna("").eq(header.fillna("")).all(axis=1)])
    footer = _footer(body)
    body = body.drop(footer)

    for column in header.index[header.isna() & (header.index > header.last_valid_index())]:
        if 0 < len(rows := body[column].dropna().index) < len(body) / 2:
            raise InputError(
                f"{name}: row {listing(rows)} has more cells than the header. "
                "Look there for a separator inside a value, or give the column a name."
            )
    body = body.loc[:, [pd.notna(header[c]) or body[c].notna().any() for c in body]]
    body.columns = [
        " ".join(str(header[c]).split()) if pd.notna(header[c]) else f"column_{c + 1}" for c in body
    ]

    if _starts_with_units(body):
        below, body = body.iloc[0].dropna(), body.iloc[1:]
        body.attrs["units"] = {column: str(unit) for column, unit in below.items()}
    body.attrs["footer"] = list(footer)
    return body.infer_objects()


def _tidied(frame: pd.DataFrame) -> pd.DataFrame:
    columns = [
        column if column.dtype.kind in "fiubM" else cells.tidied(column)
        for _, column in frame.items()
    ]
    return pd.concat(columns, axis=1) if columns else frame


def marks_in(frame: pd.DataFrame) -> str:
    """The decimal marks that a table's columns prove."""
    return "".join(
        sorted({mark for _, c in frame.items() for mark in cells.decimal_mark(c.head(500))})
    )


def _typed(column: pd.Series, marks: str, name: str) -> pd.Series:
    """Numbers if every cell is one. Codes with leading zeros, and very long ones, stay text."""
    if column.dtype != object:
        return column
    codes, found = pd.factorize(column)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    distinct = pd.Series(found, column.index[firsts], object)  # under its first row's number
    known = cells.without_dashes(distinct).dropna()
    texts = cells.texts(known)
    if cells.matching(texts, r"0\p{Nd}+|\p{Nd}{16,}|.*[^\p{Nd}%.]").any():
        return column
    for some in (known.head(2000), known):  # identifiers such as P123 show it early
        try:
            values = cells.numbers(some, marks)
        except cells.Ambiguous as error:
            raise InputError(f'{name}: in column "{column.name}", {error}.') from None
        if values.isna().any():
            return column
    percent = cells.matching(texts, ".*%").any()
    values = values / 100 if percent else values
    whole = not percent and (values % 1 == 0).all() and values.abs().max() < 2**53
    if whole and len(known) == len(distinct) and codes.min() >= 0:
        return pd.Series(values.to_numpy(int)[codes], column.index, name=column.name)
    every = np.append(values.reindex(distinct.index), np.nan)
    return pd.Series(every[codes], column.index, name=column.name)


def read_table(
    path: str | Path, *, encoding: str = "", sheet: str = "", as_found: bool = False
) -> pd.DataFrame:
    """A CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file, as people really save them.

    Titles, empty rows and columns, a row of units and a row of totals are left out, and decimal
    commas are understood. With `as_found`, text is not turned into numbers, and the index holds
    the row numbers of the file.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(
            f"{path} is {'a folder' if path.is_dir() else 'missing'}; expected a table."
        )
    formats.check_size(path, size=path.stat().st_size)
    suffix = path.suffix.lower()
    try:
        if suffix in formats.SPREADSHEETS:
            frame = _table_in(_tidied(formats.sheet_grid(path, sheet)), path.name)
        elif suffix in formats.TEXT or suffix in formats.COMPRESSED:
            frame = _table_in(_tidied(formats.text_grid(path, encoding)), path.name)
        elif suffix in formats.STATISTICAL or suffix in (".parquet", ".pq"):
            frame = _tidied(formats.typed_frame(path, encoding)).dropna(how="all")
        else:
            known = {*formats.TEXT, *formats.SPREADSHEETS, *formats.STATISTICAL, ".parquet"}
            raise InputError(f"{path.name}: a table's name ends in {', '.join(sorted(known))}.")
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"{path.name} cannot be read as {suffix}: {error}".strip()) from None
    if frame.empty:
        raise InputError(f"{path.name} has a header but no rows.")
    if as_found:
        return frame
    marks = marks_in(frame)
    typed = [_typed(column, marks, path.name) for _, column in frame.items()]
    return pd.concat(typed, axis=1).reset_index(drop=True)
