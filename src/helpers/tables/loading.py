"""From a user's file to a checked cohort, with every problem reported at once."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from helpers import published
from helpers.advice import Fix
from helpers.cache import cached
from helpers.errors import InputError, UnmetNeed, listing, nearest
from helpers.tables import cells, plausibility
from helpers.tables.cohort import Cohort
from helpers.tables.entry import ABSENT, Request
from helpers.tables.findings import Findings
from helpers.tables.follow_up import first_event
from helpers.tables.mapping import Mapper
from helpers.tables.quoting import people, rows_phrase
from helpers.tables.reading import open_table
from helpers.tables.repeats import repeated
from helpers.tables.schema import Column, Schema
from helpers.tables.table import Table


class Draft:
    """A table in our names and units. A loader adds its own problems to `found`, then takes `cohort`."""

    def __init__(self, table: Table, schema: Schema, request: Request) -> None:
        self.schema, self.found = schema, Findings(table, request)
        self.mapper = Mapper(self.found, schema)
        self._check_entries()
        self._check_header()
        self.frame = frame = self._converted()
        self._reasons = pd.Series(None, frame.index, dtype=object)
        self._reasons[repeated(self.mapper, frame)] = "A repeat of an earlier row"
        for column in (c for c in schema.columns if c.name in frame):
            self._settle_blanks(column)
            if column.time in frame:
                self._settle_follow_up(column, schema.by_name[column.time])

    def _check_entries(self) -> None:
        """An entry may be meant for another chapter. One that can be meant for none is a slip."""
        found, ours = self.found, self.schema.by_name
        known = {*ours, *self.schema.siblings, *published.column_names()}
        for name, entry in found.given.items():
            start = f"{found.request.columns_parameter}: {name!r}"
            if name in ours and (reason := entry.misuse(ours[name])):
                raise InputError(f"{start}: {reason}.")
            if name in known or entry.source == ABSENT:
                continue
            there = all(map(self.mapper.index.named, entry.headings or [name]))
            if not there or difflib.get_close_matches(name.lower(), ours, cutoff=0.75):
                raise InputError(f"{start} is not a column of ours. {nearest(name, ours)}")
            found.notes.append(f"This chapter does not read {name}, which `columns` names.")

    def _check_header(self) -> None:
        top = self.found.table.frame.iloc[:30, :40]
        numbered = cells.matching(cells.texts(top.columns.to_numpy(object)), r"\s*-?[\d.,]+\s*")
        if numbered.mean() > 0.5 and not any(
            map(
                self.mapper.index.named,
                [*self.schema.by_name, *(h for e in self.found.given.values() for h in e.headings)],
            )
        ):
            raise InputError(
                f"{self.found.table.name} seems to have no headings: its first row is mostly numbers. "
                "Add a row above it that names each column."
            )
        numeric = cells.matching(
            cells.texts(top.to_numpy(object).ravel()), r"\s*-?[\d.,]+%?\s*"
        ).reshape(top.shape)
        measured = numeric[1:].mean(axis=0) > 0.9 if len(top) > 3 else numeric[0] & False
        words = top.iloc[0].map(lambda c: isinstance(cells.tidy(c), str) and c not in cells.DASHES)
        if not numeric[0].any() and (measured & words.to_numpy()).sum() > max(
            1, measured.sum() / 2
        ):
            raise InputError(
                f"{self.found.table.name}: row {top.index[0]} holds words above the numbers, so it "
                "looks like a second row of headings, or of units. Delete it, and put any unit in "
                "its column's heading, as in Weight (kg)."
            )

    def _converted(self) -> pd.DataFrame:
        found, values = self.found, {}
        for column in sorted(self.schema.columns, key=lambda column: column.kind == "event"):
            if not found.entry(column.name).combines:
                if (converted := self.mapper.convert(column)) is not None:
                    values[column.name] = converted
            elif column.time in values:
                no = found.request.blank_outcome == "no_event"
                values[column.time], values[column.name] = first_event(
                    self.mapper, column, values[column.time], blank_is_no=no
                )
            timed = column.time and (column.name in values or found.entry(column.name).combines)
            if (
                timed
                and column.time not in values
                and not self.schema.by_name[column.time].required
            ):
                fix = found.fix(
                    column.time,
                    "from",
                    note=f"your heading for it. Or set {column.name} to {ABSENT}",
                )
                found.problem(f'column "{column.name}" needs its time, "{column.time}".', fix)
        checked = {
            c.name: plausibility.within_limits(found, c, values[c.name])
            for c in self.schema.columns
            if c.name in values
        }
        return pd.DataFrame(checked, index=found.table.frame.index)

    def _leave_out(self, rows: pd.Index, reason: str) -> None:
        self._reasons[rows] = self._reasons[rows].where(self._reasons[rows].notna(), reason)

    def _settle_blanks(self, column: Column) -> None:
        if not (column.outcome or column.blank == "exclude"):
            return
        found, values = self.found, self.found.unreported(self.frame[column.name], column.name)
        blank = values.index[
            values.isna() & self._reasons[values.index].ne("A repeat of an earlier row")
        ]
        choice, yes_no = found.request.blank_outcome, column.kind in ("flag", "event")
        if not len(blank):
            return
        if not column.outcome:
            self._leave_out(blank, f"No value for {column.label}")
        elif choice == "exclude" or (
            choice == "no_event" and not yes_no and found.entry(column.name).invalid
        ):
            self._leave_out(blank, "Blank outcome")
        elif choice == "no_event" and yes_no:
            self.frame.loc[blank, column.name] = 0
            found.notes.append(
                f"{column.label}: {len(blank):,} blanks count as no event, as you chose."
            )
        else:
            note = f"{'no_event, or ' * yes_no}exclude, which leaves out {people(len(blank))}"
            fix = Fix(["blank_outcome"], note=note)
            if choice == "no_event":  # that cannot say how long they were followed
                note = f"missing, which leaves out {people(len(blank))}"
                fix = found.fix(column.name, "invalid", note=note)
            text = f"is an outcome, which is never imputed; {rows_phrase(blank)} nothing."
            found.complain(column, text, fix, rows=blank)

    def _settle_follow_up(self, event: Column, time: Column) -> None:
        found, frame, choice = self.found, self.frame, self.found.request.time_zero
        late = plausibility.check_scale(found, time, frame[time.name], frame.get("age"))
        self._leave_out(late, "Impossible follow-up")
        frame[time.name] = plausibility.reaching_horizon(found, frame[time.name], frame[event.name])
        if not len(rows := frame.index[(frame[time.name] == 0) & (frame[event.name] == 1)]):
            return
        if choice == "prevalent":
            self._leave_out(rows, "Fracture at time zero")
        elif choice == "new":
            found.notes.append(f"{len(rows):,} fractures at time zero count as new, as you chose.")
        else:
            fix = Fix(
                ["time_zero"], note=f"new, or prevalent, which leaves out {people(len(rows))}"
            )
            text = f"is ambiguous: {rows_phrase(rows)} a fracture at time zero."
            found.complain(event, text, fix, rows=rows)

    def needs_one_of(self, *options: Sequence[str]) -> None:
        """The chapter needs all the columns of one option. Advice is given for the first."""
        if any(set(option) <= set(self.frame) for option in options):
            return
        for name in (name for name in options[0] if name not in self.frame):
            self.mapper.lacking(self.schema.by_name[name])
        if others := [listing(f'"{name}"' for name in option) for option in options[1:]]:
            self.found.problem(f"This would do instead: {'; or '.join(others)}.", need=True)

    def cohort(self) -> Cohort:
        """The people who remain, or one error for all that is wrong."""
        found, reasons = self.found, self._reasons
        found.refuse()
        kept = self.frame[reasons.isna()]
        if kept.empty:
            raise UnmetNeed(f"{found.table.name}: nobody is left. {'. '.join(reasons.unique())}.")
        lacks = any(c.name not in kept and c.kind != "id" for c in self.schema.columns)
        if lacks and (unread := self.mapper.unread()):
            found.notes.append(
                f"Of your columns, this chapter does not read {listing(unread, 12)}."
            )
        whole = [c.name for c in self.schema.columns if c.kind in ("flag", "event", "count")]
        return Cohort(
            kept.astype({name: int for name in whole if name in kept and not kept[name].hasnans}),
            self.schema,
            left_out={str(r): int(count) for r, count in reasons.value_counts(sort=False).items()},
            excluded=self.frame[reasons.notna()].assign(reason=reasons.dropna()),
            sources=found.sources,
            notes=found.notes,
            cautions=found.cautions,
        )


def requested(request: Request) -> Table:
    """The table that a request points to."""
    with request.opening("data") as how:
        return open_table(request.data, *how)


@cached
def _loaded(file: Path, request: Request, schema: Schema) -> Cohort:
    return Draft(requested(request), schema, request).cohort()


def load(request: Request, schema: Schema) -> Cohort:
    """Read the user's table, map it to our names and units, and check it."""
    return _loaded(Path(request.data), request, schema)
