"""What a study expects of a table. The checks and the data dictionary both derive from it."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

Kind = Literal["id", "text", "number", "count", "flag", "sex", "category", "time", "event"]
_EXPECTED = {
    "id": "an identifier",
    "text": "text",
    "category": "a label",
    "flag": "yes or no (1 or 0)",
    "sex": "female or male",
    "event": "0 (censored), 1 (fracture) or 2 (death)",
}


@dataclass(frozen=True)
class Column:
    """One column of a schema."""

    name: str
    kind: Kind
    label: str
    definition: str = ""
    unit: str = ""
    #: The values that a person can have. Anything outside is a wrong unit or a code for missing.
    limits: tuple[float, float] | None = None
    #: Where a cohort's median must lie, to catch a unit whose values still fit the limits.
    median: tuple[float, float] | None = None
    required: bool = True
    #: What a blank means: an error, a gap to impute, one that the user has a value for, or a
    #: person to leave out and count.
    blank: Literal["refuse", "keep", "assumed", "exclude"] = "refuse"
    outcome: bool = False
    #: For an event, the column of its time.
    time: str = ""
    #: +1 if higher values (for sex, being female) are known to raise the risk, -1 if they lower it.
    direction: int = 0
    aliases: tuple[str, ...] = ()
    #: Whether the name is a heading that the user gave us, and not one of ours.
    own: bool = False
    #: Whether only the gaps between its times matter, so that dates will do.
    any_origin: bool = False

    @property
    def expected(self) -> str:
        if self.kind in _EXPECTED:
            return _EXPECTED[self.kind]
        span = " from {:.10g} to {:.10g}".format(*self.limits) if self.limits else ""
        unit = f" ({self.unit})" if self.unit else ""
        return f"a {'whole ' * (self.kind == 'count')}number{span}{unit}"


#: The identifier of a table that is joined to no other.
PERSON = Column("id", "id", "Patient", "Used only to find repeats", required=False, blank="keep")


@dataclass(frozen=True)
class Schema:
    """The columns of one kind of table."""

    columns: tuple[Column, ...]
    #: Columns that together tell the rows apart.
    unique: tuple[str, ...] = ("id",)
    #: The names of the columns that `only` left behind. Such a heading stands for no other column.
    siblings: tuple[str, ...] = ()
    by_name: dict[str, Column] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "by_name", {column.name: column for column in self.columns})

    @property
    def labels(self) -> dict[str, str]:
        return {column.name: column.label for column in self.columns}

    def only(self, names: list[str], **changes: Any) -> Schema:
        """Some of the columns, each with the same changes, such as `required=False`."""
        chosen = tuple(replace(self.by_name[name], **changes) for name in names)
        return Schema(chosen, self.unique, (*self.siblings, *self.by_name))

    def __add__(self, other: Schema) -> Schema:
        both = tuple((self.by_name | other.by_name).values())
        return Schema(both, self.unique, self.siblings + other.siblings)

    def dictionary(self) -> pd.DataFrame:
        """The data dictionary: one row a column."""
        blanks = {"refuse": "refused", "keep": "allowed", "exclude": "person left out"}
        return pd.DataFrame(
            {
                "column": column.name,
                "meaning": ". ".join(filter(None, [column.label, column.definition])),
                "values": column.expected,
                "required": "yes" if column.required else "no",
                "blanks": "you choose" if column.outcome else blanks[column.blank],
            }
            for column in self.columns
        )
