"""The parameter file with which a refusal ends."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

#: Stands where only the user can choose. A value that still holds it is refused.
BLANK = "___"
#: What a plain value stands for at each depth, as in `sheet: Patients` and `columns: {age: Alter}`.
_SHORT_FOR = ("data", "from", "from")


class Fix(NamedTuple):
    """One setting, such as `("columns", "age", "unit")`, with its value and what that does."""

    path: Sequence[str]
    value: Any = BLANK
    note: str = ""


def _flow(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    plain = isinstance(value, str) and re.fullmatch(r"-?[\w./]+([ -][\w./]+)*", value)
    return value if plain else json.dumps(value, ensure_ascii=False)


def _lines(node: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in node.items():
        start = f"{indent}{_flow(name)}:"
        if isinstance(value, Fix):
            note = "  # " + " ".join(value.note.split()) if value.note else ""
            yield f"{start} {_flow(value.value)}{note}"
        elif isinstance(value, dict) and value:
            yield from (start, *_lines(value, indent + "  "))
        else:
            yield f"{start} {_flow(value)}"


def parameter_file(fixes: Iterable[Fix], given: Mapping[str, Any] | None = None) -> str:
    """The values already `given`, with the fixes made, as YAML."""
    values = json.loads(json.dumps(given or {}))
    for fix in {tuple(fix.path): fix for fix in fixes}.values():
        node = values
        for step, short_for in zip(fix.path[:-1], _SHORT_FOR, strict=False):
            inner = node.setdefault(step, {})
            node[step] = node = inner if isinstance(inner, dict) else {short_for: inner}
        node[fix.path[-1]] = fix
    return "\n".join(_lines(values))


def advice(fixes: Sequence[Fix], use: str, given: Mapping[str, Any] | None = None) -> str:
    """The end of a message: what to do with the file, and then the file."""
    if not fixes:
        return ""
    fill = f", fill in each {BLANK}," * any(fix.value == BLANK for fix in fixes)
    return (
        f"\n\nSave the lines below as fixes.yml{fill} and {use}:\n\n{parameter_file(fixes, given)}"
    )
