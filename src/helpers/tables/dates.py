"""Dates as people type them, on a scale of years."""

import re
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser

from helpers.tables import cells

_DAY_AND_MONTH = re.compile(r"(?<![\d:])(\d{1,2})[/.\s-]+(\d{1,2})[/.\s-]+\d{4}\b")
_WRITTEN = re.compile(r"\d{4}-\d\d-\d\d|\b\d\d?([/. -])\w{1,9}\1\d{4}\b")


def mostly(column: pd.Series) -> bool:
    """Whether a column holds dates, and not numbers."""
    some = column.dropna().head(50)
    written = (isinstance(cell, date) or _WRITTEN.search(str(cell)) for cell in some)
    return 2 * sum(map(bool, written)) > len(some)


def day_first(columns: list[pd.Series]) -> bool | None:
    """Whether dates such as 03/04/2020 put the day first, or None if no date among them shows it."""
    texts = [
        cell for column in columns for cell in column.dropna().unique() if isinstance(cell, str)
    ]
    pairs = [(int(m[1]), int(m[2])) for text in texts if (m := _DAY_AND_MONTH.search(text))]
    by_day, by_month = any(a > 12 for a, _ in pairs), any(b > 12 for _, b in pairs)
    return None if by_day == by_month and any(a != b for a, b in pairs) else by_day


def _as_years(day: date) -> float:
    """A date on a scale where anniversaries lie whole years apart, whatever the leap days."""
    return day.year + (date(2000, day.month, day.day) - date(2000, 1, 1)).days / 366


def years(column: pd.Series, dayfirst: bool, serials: bool) -> pd.Series:
    """Dates in years, with NaN where a cell is no whole date with a four-digit year.

    With `serials`, a plain number counts days as a spreadsheet does. Other programs start elsewhere.
    """

    def convert(cell: Any) -> float:
        if isinstance(cell, date):
            return _as_years(cell)
        if re.fullmatch(r"[1-6]\d{4}(\.\d+)?", str(cell)):
            day = date(1899, 12, 30) + timedelta(int(float(cell)))
            return _as_years(day) if serials else np.nan
        text = cells.key(cell) if re.fullmatch(r"\d{8}(\.0)?", str(cell)) else str(cell)
        try:
            if parts := _DAY_AND_MONTH.search(text):
                of_month, month = (int(parts[1]), int(parts[2]))[:: 1 if dayfirst else -1]
                return _as_years(date(int(parts[0][-4:]), month, of_month))
            if not re.search(r"(^|\D)(18|19|2[012])\d\d", text):
                return np.nan
            # Two defaults expose a date that lacks its day or month.
            found = {parser.parse(text, default=datetime(2000, k, k)).date() for k in (1, 3)}
        except ValueError, OverflowError:
            return np.nan
        return _as_years(found.pop()) if len(found) == 1 else np.nan

    return cells.each(column, convert).astype(float)
