"""Opens a file of any format as a table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.errors import InputError
from helpers.tables import cells, layout, numbers
from helpers.tables.formats import delimited, spreadsheets, typed
from helpers.tables.formats.limits import check_size
from helpers.tables.table import Table
from helpers.tables.vocabulary import CODES

_CODED = {word for values in CODES.values() for words in values.values() for word in words}


def open_table(path: str | Path, encoding: str = "", sheet: str = "") -> Table:
    """The table in a file, with no cell changed."""
    path = Path(path)
    if not path.is_file():
        raise InputError(
            f"{path} is {'a folder' if path.is_dir() else 'missing'}; expected a table."
        )
    check_size(path, size=path.stat().st_size)
    suffix = path.suffix.lower()
    try:
        if suffix in spreadsheets.SUFFIXES:
            name = f"{path.name} (sheet {sheet})" if sheet else path.name
            table = layout.table_in(spreadsheets.read(path, sheet), name)
        elif suffix in delimited.SUFFIXES or suffix in delimited.COMPRESSED:
            table = layout.table_in_text(delimited.read(path, encoding), path)
        elif suffix in typed.SUFFIXES:
            table = typed.read(path, encoding)
            table = replace(table, frame=table.frame.drop(cells.blank_rows(table.frame)))
        else:
            known = sorted({*delimited.SUFFIXES, *spreadsheets.SUFFIXES, *typed.SUFFIXES})
            raise InputError(f"{path.name}: a table's name ends in {', '.join(known)}.")
    except InputError, PermissionError:
        raise
    except Exception as error:  # each library has its own errors, and some quote a patient's row
        raise InputError(
            f"{path.name} cannot be read as {suffix}: it is damaged or cut short, or has another "
            f"format ({type(error).__name__})."
        ) from None
    if table.frame.empty:
        raise InputError(f"{path.name} has a header but no rows.")
    return table


def _as_numbers(column: pd.Series, marks: str, name: str) -> pd.Series | None:
    """Numbers if every cell is one. Codes with leading zeros, and very long ones, stay text."""
    if (plain := numbers.plainly_written(column, marks)) is not None:
        return plain
    for some in (column.head(200), column):  # identifiers such as P123 show it early
        known = cells.without_dashes(cells.tidied(some)).dropna()
        texts = cells.texts(known).unique()
        if cells.matching(texts, r"0\p{Nd}+|\p{Nd}{16,}|.*[^\p{Nd}%.]|\pL.*").any():
            return None
    try:
        values = numbers.parsed(known, marks)
    except numbers.Ambiguous as error:
        raise InputError(f'{name}: in column "{column.name}", {error}.') from None
    if values.isna().any():
        return None
    percent = cells.matching(texts, ".*%")
    if percent.any() != percent.all() and len(texts):
        return None
    return numbers.narrowed(values.reindex(column.index) / (100 if percent.any() else 1))


def _as_text(column: pd.Series, has_na: bool) -> pd.Series:
    """R's `NA` is a blank among yes and no, or if the file's numbers use it. Elsewhere it is a word."""
    values = cells.tidied(column, words=True)
    if isinstance(column.array, pd.arrays.ArrowExtensionArray):
        found = pc.any(pc.equal(pa.array(column.array), "NA")).as_py()
    else:
        found = (values == "NA").any()
    if found and (
        has_na or {cells.key(word) for word in values.dropna().unique()} <= {*_CODED, "na"}
    ):
        return values.mask(values == "NA")
    return values.infer_objects(copy=False) if column.dtype == object else values


def read_table(
    path: str | Path, *, encoding: str = "", sheet: str = "", as_found: bool = False
) -> pd.DataFrame:
    """A CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file, as people really save them.

    Titles, empty rows and columns, a row of units and a row of totals are left out, and decimal
    commas are understood. With `as_found`, text is not turned into numbers, and the index holds
    the row numbers of the file.
    """
    table = open_table(path, encoding, sheet)
    columns = [table.labelled(column) for _, column in table.frame.items()]
    marks = numbers.marks_in(table.frame)
    found = [
        column if cells.is_typed(column) else _as_numbers(column, marks, table.name)
        for column in columns
    ]
    has_na = any(
        np.any(raw[values.isna().to_numpy()] == "NA")
        for raw, values in zip(columns, found, strict=True)
        if values is not None and values is not raw and values.hasnans
    )
    for place, (raw, values) in enumerate(zip(columns, found, strict=True)):
        if values is None or as_found:
            found[place] = _as_text(raw, has_na) if values is None else cells.tidied(raw)
    frame = pd.concat(found, axis=1, copy=False)
    return frame if as_found else frame.set_axis(pd.RangeIndex(len(frame)), copy=False)
