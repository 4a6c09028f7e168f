"""The `columns` parameter: what a user may say about each of our columns."""

from typing import Any, Literal

import pydantic

from helpers.errors import InputError, listing, nearest
from helpers.tables import cells
from helpers.tables.schema import Column


class Entry(pydantic.BaseModel):
    """What a user says about one of our columns. docs/own-data.md gives examples."""

    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    source: str = pydantic.Field("", alias="from")
    codes: dict[str, str] = {}
    missing: list[str] | None = None
    unit: str = ""
    times: float | None = None
    decimal: Literal["point", "comma", ""] = ""
    start: str = ""
    end: str = ""
    dates: Literal["day-first", "month-first", ""] = ""
    fracture: str = ""
    death: str = ""
    fracture_time: str = ""
    death_time: str = ""

    @pydantic.field_validator("missing", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return value if value is None or isinstance(value, list) else [value]

    @property
    def combines(self) -> bool:
        """Whether the event is to be built from separate columns."""
        return bool(self.fracture or self.fracture_time or self.death or self.death_time)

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
            "`end` and `dates` need `start`": (self.end or self.dates) and not self.start,
            "`unit` and `times` apply only to a number": (self.unit or self.times)
            and (self.start or column.kind not in ("number", "count", "time")),
            "two of its codes differ only in case or spacing": len(set(map(cells.code, self.codes)))
            < len(self.codes),
            f"{listing(map(repr, blank))} always means a blank, so it cannot be a code": blank,
        }
        return next((reason for reason, applies in rules.items() if applies), "")


def entries(columns: dict[str, Any], known: list[str]) -> dict[str, Entry]:
    """Check the parameter's shape, before any file is read."""
    found = {}
    for name, value in columns.items():
        if name not in known:
            raise InputError(f"columns: {name!r} is not a column of ours. {nearest(name, known)}")
        try:
            found[name] = Entry.model_validate(
                value if isinstance(value, dict) else {"from": value}
            )
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            setting = str(first["loc"][0])
            settings = [field.alias or key for key, field in Entry.model_fields.items()]
            hint = nearest(setting, settings) if setting not in settings else f"{first['msg']}."
            raise InputError(f"columns: {name}: {setting!r} is not understood. {hint}") from None
    return found
