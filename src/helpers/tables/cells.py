"""What a cell means: blanks, numbers and dates as people type them."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser as dates
from numpy.typing import NDArray

BLANKS = {"", ".", "na", "n/a", "n.a.", "nan", "null", "#n/a", "#null!", "<na>", "missing"}
#: These stand for a blank too, unless the user says that they are codes.
DASHES = ["-", "–", "?"]
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?", re.I)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # a decimal, or thousands
_GROUPED = {",": r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", ".": r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"}
_OTHER = {".": ",", ",": "."}
_DAY_AND_MONTH = re.compile(r"(?<![\d:])(\d{1,2})[/.\s-]+(\d{1,2})[/.\s-]+\d{4}\b")


class Ambiguous(ValueError):
    """A column can be read in two ways. `setting` is the entry of `columns` that settles it."""

    def __init__(self, problem: str, setting: str) -> None:
        super().__init__(problem)
        self.setting = setting


def code(value: object) -> str:
    """A value without its case and spacing. Signs stay: "<1" and ">1" are different codes."""
    text = "".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return re.sub(r"[.,]0*$", "", text) if _NUMBER.fullmatch(text) else text


def key(name: object) -> str:
    """A name or word, without its punctuation too."""
    text = code(name)
    return text if _NUMBER.fullmatch(text) else re.sub(r"[\W_]+", "", text)


def without_dashes(column: pd.Series) -> pd.Series:
    return column.mask(column.isin(DASHES)) if column.dtype == object else column


def each(column: pd.Series, convert: Callable[[Any], Any]) -> pd.Series:
    """Convert each distinct value once. Blanks stay blank."""
    codes, values = pd.factorize(column)
    converted = np.array([*map(convert, values), None], dtype=object)
    return pd.Series(converted[codes], column.index, name=column.name)


def texts(cells: Any) -> pa.Array:
    """Cells as text in Arrow, which can search and convert them without a loop in Python."""
    values = np.asarray(cells, object)
    if pd.api.types.infer_dtype(values) != "string":
        values = np.where(pd.isna(values), values, np.array([*map(str, values)], object))
    return pa.array(values, pa.large_string(), mask=pd.isna(values))


def matching(written: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which of the `texts` match a regular expression from end to end. A blank does not."""
    found = pc.match_substring_regex(written, f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def tidied(column: pd.Series) -> pd.Series:
    """`tidy` for each cell. ASCII with no space that ends in a digit is tidy already."""
    codes, distinct = pd.factorize(column)
    values = np.append(np.asarray(distinct, object), np.array([None]))
    for place in np.flatnonzero(~matching(texts(values), "[!-~]*[0-9]")):
        values[place] = tidy(values[place])
    return pd.Series(values[codes], column.index, name=column.name)


def tidy(cell: Any) -> Any:
    """A cell without its padding, or None if it stands for a blank."""
    if not isinstance(cell, str):
        return cell
    text = unicodedata.normalize("NFC", cell.strip().strip("\u200b\ufeff"))
    if text.startswith('="') and text.endswith('"'):  # how spreadsheets keep leading zeros
        text = text[2:-1]
    return None if text.lower() in BLANKS else text


def _bare(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2013", "-")
    return re.sub(r"[ '\u2019](?=\d{3}(\D|$))", "", text.removesuffix("%").strip())


def decimal_mark(column: pd.Series) -> str:
    """The mark that the column's own numbers prove, or "" if they prove none."""
    if column.dtype != object:
        return ""
    marks = set()
    for text in (_bare(cell) for cell in column.dropna().unique()[:2000] if isinstance(cell, str)):
        signs = re.findall(r"[.,]", text)
        if signs and _NUMBER.fullmatch(text) and not _EITHER.fullmatch(text):
            if signs.count(signs[-1]) == 1:
                marks.add(signs[-1])
            elif re.fullmatch(_GROUPED[signs[-1]], text):
                marks.add(_OTHER[signs[-1]])
    return "".join(sorted(marks))


def numbers(column: pd.Series, elsewhere: str, stated: str = "") -> pd.Series:
    """A column as floats, with NaN where a cell is no number. A percent sign is dropped.

    `elsewhere` holds the decimal marks of the file's other columns, which settle "1,234".
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    mark = stated or decimal_mark(column) or elsewhere
    written, point = texts(column), re.escape(mark or ".")
    plain = matching(written, f"-?[0-9]+({point}[0-9]+)?([eE][+-]?[0-9]+)?") & (len(mark) < 2)
    values = np.empty(len(column))
    values[plain] = pc.replace_substring(written.filter(plain), ",", ".").cast(pa.float64())

    def convert(cell: Any) -> float:
        if not isinstance(cell, str):
            return (
                float(cell)
                if isinstance(cell, int | float | np.number | np.bool_ | Decimal)
                else np.nan
            )
        text = _bare(cell)
        if _EITHER.fullmatch(text) and len(mark) != 1 and ("," in text or mark):
            row = column.index[column == cell][0]
            problem = f"row {row} holds {text}, which may be a decimal or a count of thousands"
            raise Ambiguous(problem, "decimal: comma (or point)")
        thousands = _OTHER.get(mark) or ("," if text.rfind(".") > text.rfind(",") else ".")
        if re.fullmatch(_GROUPED[thousands], text) and mark:
            text = text.replace(thousands, "")
        text = text.replace(",", ".")
        return float(text) if _NUMBER.fullmatch(text) and text.count(".") < 2 else np.nan

    values[~plain] = each(column[~plain], convert).astype(float)
    return pd.Series(values, column.index, name=column.name)


def day_first(columns: list[pd.Series]) -> bool:
    """Whether dates such as 03/04/2020 put the day first, if any date among them proves it."""
    texts = [
        cell for column in columns for cell in column.dropna().unique() if isinstance(cell, str)
    ]
    pairs = [(int(m[1]), int(m[2])) for text in texts if (m := _DAY_AND_MONTH.search(text))]
    by_day, by_month = any(a > 12 for a, _ in pairs), any(b > 12 for _, b in pairs)
    if by_day == by_month and any(a != b for a, b in pairs):
        raise Ambiguous(
            "the dates do not show which comes first", "dates: day-first (or month-first)"
        )
    return by_day


def _as_years(day: date) -> float:
    """A date on a scale where anniversaries lie whole years apart, whatever the leap days."""
    return day.year + (date(2000, day.month, day.day) - date(2000, 1, 1)).days / 366


def years(column: pd.Series, dayfirst: bool) -> pd.Series:
    """Dates in years, with NaN where a cell is no whole date with a four-digit year."""

    def convert(cell: Any) -> float:
        if isinstance(cell, date):
            return _as_years(cell)
        if re.fullmatch(r"[1-6]\d{4}(\.\d+)?", str(cell)):  # a spreadsheet's serial number
            return _as_years(date(1899, 12, 30) + timedelta(int(float(cell))))
        text = key(cell) if re.fullmatch(r"\d{8}(\.0)?", str(cell)) else str(cell)
        try:
            if parts := _DAY_AND_MONTH.search(text):
                day, month = (int(parts[1]), int(parts[2]))[:: 1 if dayfirst else -1]
                return _as_years(date(int(parts[0][-4:]), month, day))
            if not re.search(r"(^|\D)(18|19|2[012])\d\d", text):
                return np.nan
            # Two defaults expose a date that lacks its day or month.
            found = {dates.parse(text, default=datetime(2000, k, k)).date() for k in (1, 3)}
        except (ValueError, OverflowError):
            return np.nan
        return _as_years(found.pop()) if len(found) == 1 else np.nan

    return each(column, convert).astype(float)
