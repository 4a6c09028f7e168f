"""Each file format, through its library, as a frame whose index is the file's row numbers."""

import bz2
import csv
import gzip
import io
import lzma
from collections import Counter
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd

from helpers.errors import InputError, listing

MOST_BYTES = 2**30
MOST_ROWS = 10_000_000
MOST_COLUMNS = 20_000
TEXT = {".csv", ".tsv", ".txt", ".tab", ".dat"}
SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
STATISTICAL = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def check_size(path: Path, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table past the stated limits."""
    limits = (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (size, MOST_BYTES, "bytes"),
    )
    for found, most, what in limits:
        if found > most:
            raise InputError(f"{path.name} has more than {most:,} {what}, which is the limit.")


def _delimiter(sample: str) -> tuple[str, int]:
    """The separator that splits the most lines alike, and the widest line that it gives.

    `csv.Sniffer` prefers the comma where decimal commas make it as regular as the semicolon.
    """
    widths = {
        d: [len(row) for row in csv.reader(io.StringIO(sample), delimiter=d)] for d in "\t;|,"
    }
    best = max(
        widths, key=lambda d: max(Counter(w for w in widths[d] if w > 1).values(), default=0)
    )
    return best, max(widths[best], default=1)


def text_grid(path: Path, encoding: str) -> pd.DataFrame:
    """Every cell of a delimited file, as text."""
    with COMPRESSED.get(path.suffix.lower(), open)(path, "rb") as file:
        raw = file.read(MOST_BYTES + 1)
    check_size(path, max(raw.count(b"\n"), raw.count(b"\r")) - 1, size=len(raw))
    pages = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    found = charset_normalizer.from_bytes(raw, cp_isolation=pages, threshold=1.0).best()
    if found is None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"{path.name} is not {tried} text. Name its encoding: -p encoding cp949")
    text = str(found).rstrip("\x1a\0").replace("\r\n", "\n").replace("\r", "\n")
    delimiter, width = _delimiter(text[: text.find("\n", 2**17) + 1 or None])
    check_size(path, columns=width)
    grid = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=delimiter,
        names=range(width + 1),  # one spare, for a separator at the end of a line
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    grid = grid.set_axis(grid.index + 1)
    if width > 2 and len(grid) < text.count("\n"):  # some cells span lines
        for _, column in grid.items():
            for row, cell in column[column.str.contains("\n", regex=False, na=False)].items():
                if cell.count(delimiter) >= width - 1:
                    raise InputError(
                        f'{path.name}: a quotation mark (") in row {row} is not closed, and swallows the rows after it.'
                    )
    return grid


def sheet_grid(path: Path, sheet: str) -> pd.DataFrame:
    """Every cell of the named sheet, or of the only sheet that holds a table."""
    with pd.ExcelFile(path, engine="calamine") as book:
        names = listing(map(repr, book.sheet_names), 12)
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"{path.name} has no sheet {sheet!r}. It has {names}.")
        grids = book.parse([sheet] if sheet else None, header=None, dtype=object, na_filter=False)
    tables = [grid for grid in grids.values() if min(grid.shape) > 1] or list(grids.values())[:1]
    if len(tables) > 1:
        raise InputError(f"{path.name} has several tables: {names}. Choose one: -p sheet NAME")
    return tables[0].set_axis(tables[0].index + 1)


def typed_frame(path: Path, encoding: str) -> pd.DataFrame:
    """A Parquet, Stata, SPSS or SAS file, with value labels in place of their codes."""
    if path.suffix.lower() in STATISTICAL:
        import pyreadstat

        kind = STATISTICAL[path.suffix.lower()]
        read = getattr(pyreadstat, f"read_{kind}")
        options: dict[str, Any] = {"encoding": encoding or None}
        check_size(path, read(str(path), metadataonly=True, **options)[1].number_rows or 0)
        if kind in ("dta", "sav"):
            options |= {"apply_value_formats": True, "formats_as_category": False}
        frame = read(str(path), **options)[0]
    else:
        import pyarrow.parquet

        layout = pyarrow.parquet.read_metadata(path)
        check_size(path, layout.num_rows, layout.num_columns)
        frame = pd.read_parquet(path)
        frame = frame.reset_index(drop=not any(frame.index.names))
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
