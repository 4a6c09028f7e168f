"""How an error points into a user's table without giving a patient away."""

import re
from typing import Any

import pandas as pd

from helpers.errors import listing


def rows_phrase(rows: Any) -> str:
    """Row numbers as the subject of "hold"."""
    return f"row {rows[0]} holds" if len(rows) == 1 else f"rows {listing(rows)} hold"


def shown(values: pd.Series, whole: pd.Series) -> str:
    """Wrong values as an error may quote them: small numbers and shared codes, no free text."""
    counts = whole.value_counts()

    def one(value: Any) -> str:
        text = f"{value:.6g}" if isinstance(value, float) else str(value)
        if re.fullmatch(r"[<>]?-?(\d{1,4}([.,]\d+)?|inf)", text):
            return text
        shared = len(text) <= 20 and len(counts) <= 12 and counts.get(value, 0) >= 3
        return repr(text) if shared or len(text) == 1 else "other text"

    return listing(dict.fromkeys(map(one, values.unique()[:50])), 4)
