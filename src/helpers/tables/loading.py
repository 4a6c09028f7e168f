"""From a user's file to a checked cohort, with every problem reported at once."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from helpers.cache import cached
from helpers.errors import InputError, listing
from helpers.tables.entry import entries
from helpers.tables.follow_up import first_event
from helpers.tables.mapping import Mapper
from helpers.tables.quoting import rows_phrase, shown
from helpers.tables.reading import read_table
from helpers.tables.schema import Schema


@dataclass(frozen=True)
class Request:
    """The parameters with which a chapter is pointed at someone's table."""

    data: str = ""
    columns: dict[str, Any] = field(default_factory=dict)
    encoding: str = ""
    sheet: str = ""
    blank_outcome: str = "stop"
    time_zero: str = "stop"


@dataclass(frozen=True)
class Cohort:
    """A checked table in our names and units. Its index holds the file's row numbers."""

    frame: pd.DataFrame
    schema: Schema
    #: The people left out, with a column `reason`.
    excluded: pd.DataFrame
    #: The user's name for each of our columns.
    sources: dict[str, str]
    #: What was done to the user's rows and values, as sentences.
    notes: list[str]


def _convert(mapper: Mapper, request: Request) -> pd.DataFrame:
    found: dict[str, pd.Series] = {}
    for name, given in mapper.given.items():
        if reason := given.misuse(mapper.schema.by_name[name]):
            raise InputError(f"columns: {name}: {reason}.")
    for column in mapper.schema.columns:
        entry = mapper.given.get(column.name)
        if column.kind == "time" and any(c.time == column.name for c in mapper.schema.columns):
            continue  # it is read with its event, below
        if (
            column.time
            and (times := mapper.convert(mapper.schema.by_name[column.time])) is not None
        ):
            found[column.time] = times
        if entry and entry.combines:
            if column.time in found:
                no = request.blank_outcome == "no_event"
                found[column.time], found[column.name] = first_event(
                    mapper, column, found[column.time], blank_is_no=no
                )
        elif (values := mapper.convert(column)) is not None:
            found[column.name] = values
    for column in mapper.schema.columns:
        untimed = column.time and column.name in found and column.time not in found
        if untimed and not mapper.schema.by_name[column.time].required:
            mapper.problems.append(f'column "{column.name}" needs its time, "{column.time}".')
    ordered = {name: found[name] for name in mapper.schema.by_name if name in found}
    return pd.DataFrame(ordered, index=mapper.table.index)


def _check(frame: pd.DataFrame, mapper: Mapper) -> None:
    from pandera.errors import SchemaErrors

    schema = mapper.schema
    try:
        schema.only(list(frame)).to_pandera().validate(frame, lazy=True)
    except SchemaErrors as errors:
        for name, cases in errors.failure_cases.groupby("column", sort=False):
            column = schema.by_name[str(name)]
            rows = pd.Index(cases["index"].dropna().astype(int))
            values = frame.loc[rows.difference(mapper.reported.get(column.name, [])), column.name]
            if len(blank := values.index[values.isna()]):
                mapper.complain(column, f"must be {column.expected}; {rows_phrase(blank)} nothing.")
            if len(wrong := values.dropna()):
                found = f"{rows_phrase(wrong.index)} {shown(wrong, wrong)}"
                many = column.unit and len(wrong) > len(frame) / 10
                hint = f" {mapper.unit_hint(column)}" if many else ""
                mapper.complain(column, f"must be {column.expected}; {found}.{hint}")

    if schema.unique and set(schema.unique) <= set(frame):
        keys = frame[list(schema.unique)].dropna()
        if len(repeated := keys.index[keys.duplicated(keep=False)]):
            column = schema.by_name[schema.unique[0]]
            what = " and ".join(schema.by_name[name].label.lower() for name in schema.unique)
            mapper.complain(column, f"must not repeat; {rows_phrase(repeated)} a repeated {what}.")


def _settle(frame: pd.DataFrame, mapper: Mapper, request: Request) -> tuple[pd.Series, list[str]]:
    """Apply the user's choices about outcomes. Returns each row's reason to be left out."""
    reason, notes = pd.Series(None, frame.index, dtype=object), []
    for column in (c for c in mapper.schema.columns if c.name in frame):
        unreported = ~frame.index.isin(mapper.reported.get(column.name, []))
        blank = frame[column.name].isna() & unreported
        if column.outcome and blank.any():
            if request.blank_outcome == "exclude":
                reason[blank] = "blank outcome"
            elif request.blank_outcome == "no_event" and column.kind in ("flag", "event"):
                frame.loc[blank, column.name] = 0
                notes.append(
                    f"{column.label}: {blank.sum():,} blanks count as no event, as you chose."
                )
            else:
                choices = "no_event, or -p blank_outcome " * (column.kind in ("flag", "event"))
                found = f"is an outcome, which is never imputed; {rows_phrase(frame.index[blank])} nothing"
                mapper.complain(column, f"{found}. Choose: -p blank_outcome {choices}exclude")
        elif column.blank == "exclude":
            reason[blank & reason.isna()] = f"no value for {column.label}"

        if column.kind == "event" and column.time in frame:
            at_start = (frame[column.time] == 0) & (frame[column.name] == 1)
            if at_start.any() and request.time_zero == "prevalent":
                reason[at_start] = "fracture at time zero"
            elif at_start.any() and request.time_zero == "new":
                notes.append(
                    f"{at_start.sum():,} fractures at time zero count as new, as you chose."
                )
            elif at_start.any():
                mapper.complain(
                    column,
                    f"is ambiguous: {rows_phrase(frame.index[at_start])} a fracture at time zero. "
                    "Choose: -p time_zero prevalent (leave them out), or -p time_zero new",
                )
    return reason, notes


def validate(table: pd.DataFrame, schema: Schema, request: Request, name: str) -> Cohort:
    """Map and check a table that is already read. `name` is what errors call it."""
    mapper = Mapper(table, schema, entries(request.columns, list(schema.by_name)))
    frame = _convert(mapper, request)
    _check(frame, mapper)
    reason, notes = _settle(frame, mapper, request)
    if problems := list(dict.fromkeys(mapper.problems)):
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        raise InputError("\n".join([f"{name} has {count}:", *(f"- {text}" for text in problems)]))
    kept = frame[reason.isna()]
    if kept.empty:
        raise InputError(f"{name}: nobody is left, because of: {', '.join(reason.unique())}.")
    whole = [
        c.name for c in schema.columns if c.kind in ("flag", "event", "count") and c.name in kept
    ]
    kept = kept.astype({name: int for name in whole if kept[name].notna().all()})
    excluded = frame[reason.notna()].assign(reason=reason.dropna())
    below = (
        [f"Row {listing(rows)} looked like totals or notes, and was not read."]
        if (rows := table.attrs.get("footer"))
        else []
    )
    return Cohort(kept, schema, excluded, mapper.sources, [*below, *mapper.notes, *notes])


@cached
def _loaded(file: Path, request: Request, schema: Schema) -> Cohort:
    table = read_table(file, encoding=request.encoding, sheet=request.sheet, as_found=True)
    return validate(table, schema, request, file.name)


def load(request: Request, schema: Schema) -> Cohort:
    """Read the user's table, map it to our names and units, and check it."""
    entries(request.columns, list(schema.by_name))
    return _loaded(Path(request.data), request, schema)
