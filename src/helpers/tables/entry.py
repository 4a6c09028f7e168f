"""What a user says about a table: which file it is, and how to read each of our columns."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import pydantic

from helpers.errors import InputError, listing, nearest
from helpers.parameters import ByFile
from helpers.tables import cells
from helpers.tables.schema import Column

#: As a column's `from`, this says that the table has no such column.
ABSENT = "none"
#: Among a column's `codes`, this stands for its blank cells.
EMPTY = "blank"


@dataclass(frozen=True)
class Request:
    """The parameters with which a chapter is pointed at someone's table."""

    data: str = ""
    columns: dict[str, Any] = field(default_factory=dict)
    encoding: ByFile = ""
    sheet: ByFile = ""
    blank_outcome: str = "stop"
    time_zero: str = "stop"
    horizon: float | None = None
    #: The parameter that holds `columns`, for messages about a chapter's second table.
    columns_parameter: str = "columns"

    @contextmanager
    def opening(self, file: Any) -> Iterator[tuple[str, str]]:
        """The encoding and sheet of the file that a parameter names. Advice on them names it too.

        One encoding is that of every file, and one sheet is that of `data`.
        """
        given = {"encoding": self.encoding, "sheet": self.sheet}
        sheets = self.sheet if isinstance(self.sheet, dict) else {"data": self.sheet}
        encoding = self.encoding.get(file, "") if isinstance(self.encoding, dict) else self.encoding
        try:
            yield encoding, sheets.get(file, "")
        except InputError as error:
            apart = [[name] for name, v in given.items() if file != "data" or isinstance(v, dict)]
            fixes = (
                f._replace(path=[*f.path, file]) if f.path in apart else f for f in error.fixes
            )
            raise type(error)(error.cause, *fixes) from None


class Entry(pydantic.BaseModel):
    """What a user says about one of our columns. docs/own-data.md gives examples."""

    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    source: str = pydantic.Field("", alias="from")
    codes: dict[str, str] = {}
    missing: list[str] | None = None
    invalid: Literal["missing", ""] = ""
    repeats: Literal["first", "separate", ""] = ""
    unit: str = ""
    times: float | None = pydantic.Field(None, allow_inf_nan=False)
    decimal: Literal["point", "comma", ""] = ""
    start: str = ""
    end: str = ""
    dates: Literal["day-first", "month-first", ""] = ""
    fracture: str = ""
    death: str = ""
    fracture_time: str = ""
    death_time: str = ""
    late: Literal["censor", ""] = ""

    @pydantic.field_validator("missing", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return value if value is None or isinstance(value, list) else [value]

    @property
    def combines(self) -> bool:
        """Whether the event is to be built from separate columns."""
        return bool(self.fracture or self.fracture_time or self.death or self.death_time)

    @property
    def lists_codes(self) -> bool:
        """Whether the user's codes replace the usual ones."""
        return bool(set(map(cells.code, self.codes)) - {EMPTY})

    @property
    def headings(self) -> list[str]:
        """The user's columns that this entry names."""
        named = self.source, self.start, self.end, self.fracture, self.death
        return list(filter(None, [*named, self.fracture_time, self.death_time]))

    def misuse(self, column: Column) -> str:
        """Why this entry cannot apply to the column, or "". No setting may go unused."""
        blank = [
            c for c, meaning in self.codes.items() if cells.tidy(c) is None and cells.tidy(meaning)
        ]
        rules = {
            "`fracture`, `death` and their times apply only to an event": self.combines
            and column.kind != "event",
            "`start` and `end` apply only to a time": (self.start or self.end)
            and column.unit != "years",
            "`late` needs `fracture_time` or `death_time`": self.late
            and not (self.fracture_time or self.death_time),
            "`repeats` applies only to the identifier": self.repeats and column.kind != "id",
            "`end` and `dates` need `start`": (self.end or (self.dates and not column.any_origin))
            and not self.start,
            "`unit` and `times` apply only to a number": (self.unit or self.times)
            and (self.start or column.kind not in ("number", "count", "time")),
            "two of its codes differ only in case or spacing": len(set(map(cells.code, self.codes)))
            < len(self.codes),
            f"{listing(map(repr, blank))} means a blank, so it cannot be a code. Write `{EMPTY}` for all blanks": blank,
        }
        return next((reason for reason, applies in rules.items() if applies), "")


NO_ENTRY = Entry.model_validate({})


def entries(columns: dict[str, Any], parameter: str = "columns") -> dict[str, Entry]:
    """Check the parameter's shape, before any file is read."""
    found = {}
    for name, value in columns.items():
        try:
            found[name] = Entry.model_validate(
                value if isinstance(value, dict) else {"from": value}
            )
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            setting = str(first["loc"][0])
            settings = [field.alias or key for key, field in Entry.model_fields.items()]
            hint = nearest(setting, settings) if setting not in settings else f"{first['msg']}."
            raise InputError(
                f"{parameter}: {name}: {setting!r} is not understood. {hint}"
            ) from None
    return found


def check_request(encoding: ByFile = "", **values: Any) -> None:
    """Refuse what can be seen to be wrong before the table is opened."""
    for parameter in ("columns", "scan_columns", "weight_columns"):
        entries(values.get(parameter, {}), parameter)
    for name in encoding.values() if isinstance(encoding, dict) else [encoding]:
        try:
            codecs.lookup(name or "utf-8")
        except LookupError:
            raise InputError(f"encoding: there is none called {name!r}.") from None
