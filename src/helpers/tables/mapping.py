"""Finds each of our columns among a user's, and has it converted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from helpers import published
from helpers.advice import BLANK
from helpers.errors import listing
from helpers.tables import cells, codes, dates, headings, measures, numbers
from helpers.tables.entry import ABSENT, Entry
from helpers.tables.findings import Findings
from helpers.tables.schema import Column, Schema
from helpers.tables.vocabulary import CODES, EVENT, SITE_OF, SITES, WHERE


class Mapper:
    """Converts a table's columns. Its problems go to `found`."""

    def __init__(self, found: Findings, schema: Schema) -> None:
        self.found, self.schema, self.table = found, schema, found.table
        self.theirs = [str(name) for name in self.table.frame.columns]
        self.index, self.marks = headings.Index(self.theirs), numbers.marks_in(self.table.frame)
        spoken_for = [*schema.siblings, *schema.by_name]
        spoken_for += [name for entry in found.given.values() for name in entry.headings]
        taken = {place for name in spoken_for for place in self.index.exactly(name)}
        self._ours = {cells.key(name) for name in spoken_for}
        #: The headings that may still turn out to be any of our columns.
        self.free = [name for place, name in enumerate(self.theirs) if place not in taken]
        self._fitting = {c.name: self._fits(c) for c in schema.columns}
        claimed = {name for names in self._fitting.values() for name in names}
        self.spare = [n for n in self.free if n not in claimed and cells.key(n) not in self._ours]

    def _fits(self, column: Column) -> dict[str, tuple[bool, bool, int]]:
        if column.own and self.index.exactly(column.name):
            return {}
        others = self._ours - {cells.key(column.name)}
        fits = {n: headings.fit(n, column) for n in self.free if cells.key(n) not in others}
        return {name: rank for name, rank in fits.items() if rank}

    def _at(self, places: list[int], column: Column) -> pd.Series:
        names = [self.theirs[place] for place in places]
        if len(set(names)) > 1:
            fix = self.found.fix(column.name, "from", note=listing(names, last="or"))
            self.found.problem(f"{listing(map(_quoted, names))} could each be {column.label}.", fix)
        elif len(names) > 1:
            self.found.problem(f'{len(names)} columns are called "{names[0]}". Rename all but one.')
        raw = self.table.frame.iloc[:, places[0]]
        return cells.tidied(raw, words=column.kind in ("id", "text", "category"))

    def named(self, name: str, column: Column, *setting: str) -> pd.Series | None:
        """The column that the user names in a `setting` of one of ours."""
        if places := self.index.named(name):
            return self._at(places, column)
        close = [
            other
            for other in self.theirs
            if headings.misspelt(other, replace(column, name=name, label=name))
        ]
        note = listing(close or self.theirs, 12, "or")
        self.found.problem(
            f'there is no column "{name}".', self.found.fix(column.name, *setting, note=note)
        )
        return None

    def lacking(self, column: Column) -> pd.Series | None:
        """Say that a column is needed. A likely heading is returned, so that it is checked too."""
        return self._missed(column, needed=True)

    def _missed(self, column: Column, *, needed: bool) -> pd.Series | None:
        if not needed and column.kind in ("id", "text"):
            return None
        if self.found.entry(column.name).source == ABSENT:
            self.found.problem(f'you have no column "{column.name}" ({column.label}).', need=True)
            return None
        book = published.column_names()
        spelt = [n for n in self.spare if headings.misspelt(n, column) and n.lower() not in book]
        near = spelt or [n for n in self.spare if headings.related(n, column)]
        if not needed and not (spelt if column.outcome else near):
            return None
        text = f'there is no column "{column.name}" ({column.label}: {column.expected}).'
        site = f", at the {SITE_OF[column.name]}" if column.name in SITE_OF else ""
        sure = len(spelt) == 1
        note = "" if sure else f"your heading for {column.label}{site}"
        if near:
            text += f" It may be {listing(map(_quoted, near), last='or')}."
            note += "" if sure else f", if it is {listing(near, last='or')}"
        if not column.own and not (needed and sure):
            note += f"{'. ' * bool(note)}Or {ABSENT}, to go without {'this chapter' if needed else 'it'}"
        if column.kind == "time" and not sure:
            note += ". For two dates, put `start` and `end` in place of `from`"
        if column.kind == "event" and not sure:
            note += (
                ". For two columns, put `fracture` and `death`, or `fracture_time` and `death_time`"
            )
        fix = self.found.fix(column.name, "from", value=spelt[0] if sure else BLANK, note=note)
        self.found.problem(text, fix, need=needed and not column.own)
        likely = len(near) == 1 and not headings.conflict(near[0], column)
        return self._at(self.index.exactly(near[0]), column) if likely else None

    def find(self, column: Column) -> pd.Series | None:
        """The user's column for one of ours, tidied, or None if the table lacks it."""
        entry = self.found.entry(column.name)
        if entry.source == ABSENT:
            return self.lacking(column) if column.required else None
        if entry.source or entry.end:
            return self.named(entry.end or entry.source, column, "end" if entry.end else "from")
        if places := (self.index.named if column.own else self.index.exactly)(column.name):
            return self._at(places, column)
        if fits := self._fitting[column.name]:
            best = [name for name, rank in fits.items() if rank == min(fits.values())]
            return self._at([p for name in best for p in self.index.exactly(name)], column)
        spoken_of = column.name in self.found.given and not entry.repeats
        return self._missed(column, needed=column.required or spoken_of)

    def _sites(self, heading: str, column: Column) -> list[str]:
        """The values of any column such as `Site`, if this heading does not name its own site."""
        if column.name not in SITE_OF or SITES[SITE_OF[column.name]] & set(headings.words(heading)):
            return []
        said = {name: set(headings.words(name)) for name in self.spare}
        names = [name for name, words in said.items() if words & WHERE and not words & EVENT]
        columns = (self.table.frame.iloc[:, self.index.exactly(name)[0]] for name in names)
        return [str(value) for each in columns for value in self.table.labelled(each).unique()[:20]]

    def unread(self) -> list[str]:
        """The headings that nothing was taken from."""
        return [
            name
            for name in self.spare
            if name not in self.found.sources.values()
            and name.lower() not in published.column_names()
        ]

    def convert(self, column: Column) -> pd.Series | None:
        """One of our columns, or None if the table lacks it."""
        raw, entry = self.find(column), self.found.entry(column.name)
        if raw is None or (
            not (column.required or column.name in self.found.given) and raw.isna().all()
        ):
            return None
        heading = self.found.sources[column.name] = str(raw.name)
        said = [self.table.heading(heading), self.table.descriptions.get(heading, "")]
        conflicts = (
            headings.conflict(text, column) for text in said + self._sites(heading, column)
        )
        if text := next(filter(None, conflicts), ""):
            if entry.source:
                self.found.cautions.append(f'Your column "{heading}" {text}')
            else:
                fix = self.found.fix(
                    column.name,
                    "from",
                    note=f"the right heading, which may be this one, or {ABSENT}",
                )
                self.found.complain(column, text, fix)
        return self.values(raw, column, entry)

    def values(self, raw: pd.Series, column: Column, entry: Entry, usual: str = "") -> pd.Series:
        """A found column, read as `column` with the user's codes and units."""
        if column.kind in CODES:
            return codes.decoded(self.found, raw, column, entry)
        dated = entry.start or (column.unit == "years" and dates.mostly(raw))
        if column.kind in ("number", "count", "time") and not dated:
            return measures.measured(self.found, raw, column, entry, self.marks, usual)
        labels = codes.labels_of(self.found, str(raw.name))
        theirs, named = codes.recoded(raw, entry, labels)
        if dated:
            return self._since(cells.without_dashes(theirs), column, entry)
        if column.kind == "category":
            theirs = theirs.where(named, self.table.labelled(theirs))
        else:
            theirs = cells.without_dashes(theirs)
            theirs = theirs.mask(theirs == "NA") if theirs.dtype == object else theirs
        return cells.each(theirs, lambda c: cells.key(c) if isinstance(c, float) else str(c))

    def _since(self, end: pd.Series, column: Column, entry: Entry) -> pd.Series:
        found, nothing = self.found, pd.Series(np.nan, end.index)
        clock = self.schema.by_name[column.name].time or column.name
        if not (entry.start or column.any_origin):
            note = "the column of the earlier date. If that is this one, add the later as `end`"
            fix = found.fix(clock, "start", note=note)
            found.complain(column, "holds dates, so it needs another date to count from.", fix)
            return nothing
        if (start := self.named(entry.start, column, "start") if entry.start else end) is None:
            found.complain(column, "has no date to count from.")
            return nothing
        names = [
            n for e in found.given.values() for n in (e.start, e.end, e.fracture_time, e.death_time)
        ]
        dated = [
            self._at(places[:1], column) for n in names if n and (places := self.index.named(n))
        ]
        dayfirst = entry.dates == "day-first" if entry.dates else dates.day_first([end, *dated])
        if dayfirst is None:
            fix = found.fix(clock, "dates", note="day-first or month-first")
            found.complain(column, "is ambiguous: the dates do not show which comes first.", fix)
            return nothing
        ends = []
        for days in (cells.without_dashes(start), end):
            ends.append(dates.years(days, dayfirst, self.table.serial_dates))
            if len(wrong := days[days.notna() & ends[-1].isna()]):
                found.sources[column.name], was = str(days.name), found.sources[column.name]
                found.invalid(column, wrong, expected="a date with its day and a four-digit year")
                found.sources[column.name] = was
        found.units[column.name] = "years"
        return (ends[1] - (ends[0] if entry.start else ends[0].min())).round(9)


def _quoted(name: str) -> str:
    return f'"{name}"'
