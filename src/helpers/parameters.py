"""The types with which a chapter declares its parameters."""

from typing import Annotated, Any, Literal

from annotated_types import Interval

#: Marks a parameter that is no study setting: changing it leaves the verdicts in force.
KEEPS_VERDICTS = "keeps verdicts"
#: Marks a file, a folder or a database address. The runner makes a path absolute and checksums it.
LOCATION = "location"
#: Marks a location that holds nobody's private rows, such as open data or a saved model.
PUBLIC = "public"
#: Marks the folder of open data without which a chapter shows its recorded run.
#: Its name for `bonebook fetch` follows.
RECORDED = "recorded"
#: Marks a mapping whose entries from files and flags add up, where other values are replaced.
ADDS_UP = "adds up"


def Between(low: float, high: float) -> Interval:
    """The allowed range, both ends included: `Annotated[int, Between(1, 10)]`."""
    return Interval(ge=low, le=high)


Seed = Annotated[int, Between(0, 2**31 - 1), KEEPS_VERDICTS]
Location = Annotated[str, LOCATION]
Nhanes = Annotated[Location, PUBLIC, KEEPS_VERDICTS, RECORDED, "nhanes"]
CtExample = Annotated[Location, PUBLIC, KEEPS_VERDICTS, RECORDED, "ct-example"]
Columns = Annotated[dict[str, Any], ADDS_UP]
#: One setting for a chapter with several files, or one for each.
ByFile = str | dict[Literal["data", "scans", "genotypes", "weights"], str]
BlankOutcome = Literal["stop", "no_event", "exclude"]
TimeZero = Literal["stop", "prevalent", "new"]
