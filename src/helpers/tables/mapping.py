"""Turns a user's names, codes and units into ours."""

import difflib
import re
from typing import Any

import numpy as np
import pandas as pd

from helpers.tables import cells, units
from helpers.tables.entry import Entry
from helpers.tables.quoting import rows_phrase, shown
from helpers.tables.reading import marks_in
from helpers.tables.schema import VOCABULARY, Column, Schema

_SENTINELS = (99, 999, 9999, -9, -99, -999)
_UNIT_IN_NAME = re.compile(r"(.*?)\s*[(\[](.+)[)\]]")


class Mapper:
    """Converts a table's columns, and gathers every problem that it meets."""

    def __init__(self, table: pd.DataFrame, schema: Schema, given: dict[str, Entry]) -> None:
        self.table, self.schema, self.given = table, schema, given
        self.marks = marks_in(table)
        self.problems: list[str] = []
        #: What was done to the user's values that they should know of, as sentences.
        self.notes: list[str] = []
        self.time_unit = ""
        #: For each of our columns, where it came from, and the rows already reported as wrong.
        self.sources: dict[str, str] = {}
        self.reported: dict[str, pd.Index] = {}

    def setting(self, column: Column, text: str) -> str:
        """The option that would settle a problem, as it is typed."""
        source = self.sources.get(column.name, column.name)
        origin = f"from: {source}, " if cells.key(source) != cells.key(column.name) else ""
        return f"-p columns '{{{column.name}: {{{origin}{text}}}}}'"

    def complain(self, column: Column, text: str, rows: pd.Index | None = None) -> None:
        source = self.sources.get(column.name, column.name)
        self.problems.append(f'column "{source}" {text}')
        wrong = self.table.index if rows is None else rows
        self.reported[column.name] = wrong.union(self.reported.get(column.name, wrong))

    def find(self, *names: str, needed_for: Column | None) -> pd.Series | None:
        """The column under the first of these names, in any case or spacing, and with any unit."""
        theirs = [str(name) for name in self.table.columns]
        bare = [m[1] if (m := _UNIT_IN_NAME.fullmatch(name)) else name for name in theirs]
        for name in names:
            for among, form in ((theirs, str), (theirs, cells.key), (bare, cells.key)):
                places = [i for i, other in enumerate(among) if form(other) == form(name)]
                if len(places) > 1:
                    self.problems.append(
                        f'{len(places)} columns are called "{name}". Rename all but one.'
                    )
                if places:
                    return self.table.iloc[:, places[0]]
        if needed_for:
            close = difflib.get_close_matches(names[0].lower(), theirs, 1, 0.7) or ["THEIR_NAME"]
            self.problems.append(
                f'there is no column "{names[0]}" ({needed_for.label}: {needed_for.expected}). '
                f"If it has another name: -p columns '{{{needed_for.name}: {close[0]}}}'"
            )
        return None

    def convert(self, column: Column) -> pd.Series | None:
        """One of our columns, or None if the table lacks it."""
        entry = self.given.get(column.name, Entry.model_validate({}))
        names = (
            [entry.source or entry.end]
            if entry.source or entry.end
            else [column.name, *column.aliases]
        )
        needed = column.required or column.name in self.given
        raw = self.find(*names, needed_for=column if needed else None)
        if raw is None or (not needed and raw.isna().all()):
            return None
        self.sources[column.name] = str(raw.name)
        return self.values(raw, column, entry)

    def values(self, raw: pd.Series, column: Column, entry: Entry) -> pd.Series:
        """A found column, read as `column` with the user's codes and units."""
        if entry.missing or entry.codes:
            table: dict[str, Any] = {cells.code(k): cells.tidy(v) for k, v in entry.codes.items()}
            table |= {cells.code(gap): None for gap in entry.missing or []}
            uncoded = cells.without_dashes(raw).notna() & ~cells.each(raw, cells.code).isin(table)
            if entry.codes and column.kind in VOCABULARY and uncoded.any():
                self._unreadable(column, raw, uncoded, "one of the values in its `codes`")
            raw = cells.each(
                raw, lambda cell: table.get(cells.code(str(cell).removesuffix(" 00:00:00")), cell)
            )
        raw = raw if column.kind == "category" else cells.without_dashes(raw)
        if column.kind in ("id", "text", "category"):
            return cells.each(raw, lambda c: cells.key(c) if isinstance(c, float) else str(c))
        try:
            values = (
                self._coded(raw, column, entry)
                if column.kind in VOCABULARY
                else self._measured(raw, column, entry)
            )
        except cells.Ambiguous as error:
            self.complain(
                column, f"is ambiguous: {error}. Say which: {self.setting(column, error.setting)}"
            )
            return pd.Series(np.nan, raw.index)
        if not entry.start:
            self._unreadable(column, raw, raw.notna() & values.isna(), column.expected)
        return values

    def _unreadable(self, column: Column, raw: pd.Series, wrong: pd.Series, expected: str) -> None:
        if wrong.any():
            hint = "codes: {THEIRS: OURS}" if column.kind in VOCABULARY else "missing: [CODE]"
            self.complain(
                column,
                f"must be {expected}; {rows_phrase(raw.index[wrong])} {shown(raw[wrong], raw)}. "
                f"Mend the file or, for a code: {self.setting(column, hint)}",
                raw.index[wrong],
            )

    def _coded(self, raw: pd.Series, column: Column, entry: Entry) -> pd.Series:
        keys = cells.each(raw, cells.key)
        seen = set(keys.dropna())
        if column.kind == "sex" and seen and seen <= {"0", "1", "2"} and not entry.codes:
            first, second = ("0", "1") if "0" in seen else ("1", "2")
            setting = f"codes: {{{first}: male, {second}: female}}"
            raise cells.Ambiguous(f"{first} and {second} could each be either sex", setting)
        if column.kind != "sex" and "2" in seen and seen <= {"1", "2"} and not entry.codes:
            setting = (
                "codes: {1: yes, 2: no}"
                if column.kind == "flag"
                else "codes: {1: censored, 2: fracture}"
            )
            raise cells.Ambiguous("it holds 1 or 2 and never 0, so either could mean yes", setting)
        words = {word: value for value, names in VOCABULARY[column.kind].items() for word in names}
        return keys.map(words)

    def _measured(self, raw: pd.Series, column: Column, entry: Entry) -> pd.Series:
        if entry.start:
            return self._since(raw, column, entry)
        values = cells.numbers(raw, self.marks, {"point": ".", "comma": ",", "": ""}[entry.decimal])
        below = self.table.attrs.get("units", {}).get(raw.name, "")
        unit = entry.unit or units.in_name(str(raw.name)) or (below if units.is_unit(below) else "")
        if column.kind == "time":  # an event's own time is in the follow-up's unit, unless it says
            own = (
                column.name in self.schema.by_name
                and self.schema.by_name[column.name].kind == "time"
            )
            unit = unit if own else unit or self.time_unit
            self.time_unit = unit if own else self.time_unit
        if raw.dtype == object:
            signed = cells.matching(cells.texts(raw.dropna()), ".*%")
            if signed.any() and not signed.all():
                raise cells.Ambiguous("only some values have a percent sign", "unit: percent")
            unit = "percent" if signed.any() else unit
        factor = units.factor(unit, column.unit) if unit and column.unit else 1.0
        if factor is None and entry.times is None:
            hint = self.setting(column, "times: FACTOR")
            self.complain(
                column, f"is in {unit}, which does not convert to {column.unit}. Use {hint}"
            )
        if entry.missing is None:
            self._look_for_codes(values, column)
        scale = entry.times or factor or 1.0
        if scale != 1 and unit and not entry.times:
            self.notes.append(f"{raw.name} was read in {unit}, and converted to {column.unit}.")
        values = values if scale == 1 else (values * scale).round(12)
        middle = values.median()
        if column.median and not (unit or entry.times or pd.isna(middle)):
            low, high = column.median
            if not low <= middle <= high:
                found = f"has a median of {middle:.4g}, where {low:g} to {high:g} {column.unit} is usual."
                self.complain(column, f"{found} {self.unit_hint(column)}")
        return values

    def unit_hint(self, column: Column) -> str:
        options = units.alternatives(column.unit)
        setting = f"unit: {options[0]}" if options else "times: FACTOR"
        others = f" (or {', '.join([*options[1:], column.unit])})" if options else ""
        return f"If it is in another unit: {self.setting(column, setting)}{others}"

    def _look_for_codes(self, values: pd.Series, column: Column) -> None:
        """A run of nines that stands apart from all other values is a code for missing."""
        for code in set(_SENTINELS) & {values.min(), values.max()}:
            hits, others = values == code, values[values != code].abs()
            alone = others.max() < abs(code) / (1.25 if abs(code) > 99 else 2)
            heaped = hits.sum() >= 3 and hits.sum() > (others >= 0.9 * abs(code)).sum()
            low, high = column.limits or (-np.inf, np.inf)
            outside = not low <= code <= high and others.max() <= high
            if (alone or heaped or outside) and others.notna().any():
                rows = values.index[hits]
                hint = self.setting(column, f"missing: [{code:g}]")
                text = f"must be {column.expected}; {rows_phrase(rows)} {code:g}, which looks like a code"
                self.complain(
                    column, f"{text} for missing. If so: {hint} (if not, missing: [])", rows
                )

    def _since(self, raw: pd.Series, column: Column, entry: Entry) -> pd.Series:
        start = self.find(entry.start, needed_for=column)
        if start is None:
            self.reported[column.name] = raw.index
            return pd.Series(0.0, raw.index)
        names = [
            name
            for e in self.given.values()
            for name in (e.start, e.end, e.fracture_time, e.death_time)
        ]
        dated = [
            c for name in names if name and (c := self.find(name, needed_for=None)) is not None
        ]
        dayfirst = entry.dates == "day-first" if entry.dates else cells.day_first([raw, *dated])
        ends = []
        for dates in (cells.without_dashes(start), raw):
            ends.append(cells.years(dates, dayfirst))
            if len(rows := dates.index[dates.notna() & ends[-1].isna()]):
                problem = f"must be a date with its day and a four-digit year; {rows_phrase(rows)} something else"
                self.problems.append(f'column "{dates.name}" {problem}.')
                self.reported[column.name] = rows.union(self.reported.get(column.name, rows))
        return (ends[1] - ends[0]).round(9)
