"""CSV and its relatives. Every cell stays text, in Arrow's arrays."""

import bz2
import csv
import gzip
import io
import logging
import lzma
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from helpers.advice import Fix
from helpers.errors import InputError
from helpers.tables import cells
from helpers.tables.formats.limits import MOST_BYTES, MOST_ROWS, check_size

SUFFIXES = {".csv", ".tsv", ".txt", ".tab", ".dat", ".raw"}
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_DELIMITERS = "\t;|,"
_SAMPLE = 2**15
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # we refuse what it would patch up


class Delimited(NamedTuple):
    grid: pd.DataFrame
    #: The usual number of cells in a row, and the number in each row that has another.
    width: int
    ragged: dict[int, int]
    #: Whether the last line has its line break.
    closed: bool


def _as_utf8(path: Path, encoding: str) -> bytes:
    with COMPRESSED.get(path.suffix.lower(), open)(path, "rb") as file:
        raw = file.read(MOST_BYTES + 1)
    check_size(path, size=len(raw))
    pages = [encoding] if encoding else ["utf-8", "windows-1252"]
    found = UnicodeDammit(
        raw, known_definite_encodings=pages[:1] * bool(encoding), user_encodings=pages
    )
    text = (found.unicode_markup or "").lstrip("\ufeff").rstrip("\x1a\0")
    marked = found.original_encoding in (found.detector.sniffed_encoding, *map(str.lower, pages))
    padding = text.count("\0") if "\0" in text else 0
    if raw and (padding > len(text) / 20 or not marked):
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(
            f"{path.name} is damaged, or is not {tried} text.",
            Fix(["encoding"], note="such as cp949, shift_jis, cp1251 or utf-16-le"),
        )
    return (text.replace("\0", "") if padding else text).encode()


def _rows(text: str, delimiter: str) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    padded = map(str.strip, lines) if delimiter == " " else lines
    return list(csv.reader(padded, delimiter=delimiter, skipinitialspace=True))


def _delimiter(sample: str) -> tuple[str, int]:
    """The separator that splits the most lines alike, and into how many cells.

    `csv.Sniffer` prefers the comma where decimal commas make it as regular as the semicolon.
    """
    lines = [line for line in sample.splitlines() if line.strip() and line[0] != "#"]
    if len(lines) > 1 and not set(lines[0]) & set(_DELIMITERS):
        header, *body = map(len, _rows("\n".join(lines), " "))
        if header > 1 and set(body[:-1] or body) in ({header}, {header + 1}):
            return " ", body[0]
    usual = {
        delimiter: Counter(w for w in map(len, _rows(sample, delimiter)) if w > 1).most_common(1)
        for delimiter in _DELIMITERS
        if delimiter in sample
    }
    found = {delimiter: widths[0] for delimiter, widths in usual.items() if widths}
    best = max(found, key=lambda delimiter: found[delimiter][1], default="")
    return (best, found[best][0]) if best else ("\t", 1)


def _columns(path: Path, raw: bytes, delimiter: str, width: int) -> tuple[Any, dict[int, int]]:
    """Arrow reads the rows of the usual width. The others are put back among them."""
    odd: dict[int, list[str]] = {}

    def keep(row: Any) -> str:
        odd[row.number] = _rows(row.text, delimiter)[0]
        return "skip"

    names = list(map(str, range(width)))
    columns = pyarrow.csv.read_csv(
        pa.py_buffer(raw),
        pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=len(raw) + 1 if b'"' in raw else max(2**20, 200 * width),
            column_names=names,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string())
        ),
    ).columns
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in columns]
    if odd:
        widest, usual = max(width, *map(len, odd.values())), len(columns[0])
        check_size(path, columns=widest)
        columns += [pa.repeat("", usual)] * (widest - width)
        order = np.insert(
            np.arange(usual),
            np.array([*odd]) - 1 - np.arange(len(odd)),
            usual + np.arange(len(odd)),
        )
        extra = zip(*(row + [""] * (widest - len(row)) for row in odd.values()), strict=True)
        columns = [
            pa.concat_arrays([column, pa.array(more, pa.string())]).take(order)
            for column, more in zip(columns, extra, strict=True)
        ]
    return columns, {number: len(row) for number, row in odd.items()}


def _check_quotes(path: Path, columns: list[Any], delimiter: str, paired: bool) -> None:
    """A cell that spans lines may be a note. One that holds whole rows, or never ends, is not."""
    for column in (c for c in columns if b"\n" in (held := cells.content(c)) or b"\r" in held):
        for row in np.flatnonzero(pc.match_substring_regex(column, r"[\r\n]")):
            cell = column[row].as_py()
            endless = row == len(column) - 1 and cell.endswith(("\n", "\r")) and not paired
            if endless or cell.count(delimiter) >= max(2, len(columns) - 1):
                raise InputError(
                    f'{path.name}: a quotation mark (") in row {row + 1} is not closed, '
                    "so the file is cut short, or the mark swallows the rows after it."
                )


def read(path: Path, encoding: str) -> Delimited:
    """Every cell of a delimited file, which may be compressed."""
    raw = _as_utf8(path, encoding)
    if len(raw) > MOST_ROWS:
        check_size(
            path,
            int(np.count_nonzero(np.frombuffer(raw, np.uint8) == (10 if b"\n" in raw else 13))) - 1,
        )
    closed = raw[-200:].rstrip(b" ").endswith((b"\n", b"\r"))
    end = max(raw.find(b"\n", _SAMPLE), raw.find(b"\r", _SAMPLE))
    for _ in range(5):  # a few lines at least, however wide
        end = raw.find(b"\n", end + 1) if end > 0 else end
    sample = raw[: end if end > 0 else None].decode()
    delimiter, width = _delimiter(sample)
    check_size(path, columns=width)
    if delimiter == " " or f'{delimiter} "' in sample:  # Arrow knows no padding between cells
        rows, delimiter = _rows(raw.decode(), delimiter), "\t"
        csv.writer(plain := io.StringIO(), delimiter=delimiter).writerows(rows)
        raw = plain.getvalue().encode()
    columns, ragged = _columns(path, raw if closed else raw + b"\n", delimiter, width)
    if b'"' in raw:
        _check_quotes(path, columns, delimiter, raw.count(b'"') % 2 == 0)
    arrays = dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns)))
    grid = pd.DataFrame(arrays, pd.RangeIndex(1, len(columns[0]) + 1), copy=False)
    return Delimited(grid, width, ragged, closed)
