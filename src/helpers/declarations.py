"""Reads the `parameters` cell of a chapter, and checks values against it."""

import ast
import contextlib
import os
import re
import typing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pydantic
import yaml

from helpers import parameters
from helpers.errors import InputError, listing, nearest

_CELL = re.compile(r'^# %%[^\n]*"parameters"[^\n]*\n(.*?)(?=^# %%|\Z)', re.M | re.S)
_TYPES = {
    **{kind.__name__: kind for kind in (int, float, str, bool, list, dict)},
    **{name: value for name, value in vars(parameters).items() if name[0].isupper()},
}
_PASSWORD = re.compile(r"://[^/\s]*:[^\s]*@|\bpassword\s*=", re.I)
_NOUNS = {"integer": "whole number", "boolean": "true or false", "object": "mapping"}
_NOUNS |= {"string": "text", "null": "null", "number": "number"}


def is_database(location: str) -> bool:
    """Whether a location is a PostgreSQL address and not a path."""
    return location.startswith(("postgresql://", "postgres://"))


def refuse_password(value: object) -> None:
    """Stop before a password can reach a message, a notebook or a page."""
    if _PASSWORD.search(str(value)):
        raise InputError("An address must not hold a password. Use PGPASSWORD or ~/.pgpass.")


def read_yaml(text: str, origin: str) -> Any:
    """YAML with every scalar left as text, so that the declared type alone decides its meaning.

    YAML's own rules would read the column name `No` as false and the code `010` as eight.
    """
    try:
        return yaml.load(text.replace("\u00a0", " "), yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        tabs = " Indent with spaces, not tabs." * ("\t" in text)
        raise InputError(f"{origin} is not valid YAML{place}.{tabs}") from None


def read_parameter_file(path: Path) -> dict[str, Any]:
    """One `name: value` for each parameter, with every value still as it was typed."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"The parameter file {path} cannot be read as UTF-8: {error}") from None
    values = read_yaml(text, str(path)) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold one `name: value` for each parameter.")
    return values


def _describe(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return ", or ".join(_describe(option) for option in schema["anyOf"])
    if "enum" in schema:
        return "one of " + ", ".join(str(choice) or "empty" for choice in schema["enum"])
    if schema.get("type") == "array":
        return f"list (each: {_describe(schema['items'])})"
    noun = _NOUNS.get(schema.get("type", ""), "anything")
    if "minimum" in schema:
        low, high = (f"{schema[end]:,.12g}" for end in ("minimum", "maximum"))
        return f"{noun} from {low} to {high}"
    return noun


@dataclass(frozen=True)
class Parameter:
    """One line of a `parameters` cell, with the comment above it."""

    name: str
    annotation: Any
    #: The value that the script now holds, and the one that the book was published with.
    default: Any
    standard: Any
    meaning: str

    @cached_property
    def _adapter(self) -> pydantic.TypeAdapter[Any]:
        config = pydantic.ConfigDict(allow_inf_nan=False)
        return pydantic.TypeAdapter(self.annotation, config=config)

    @cached_property
    def _options(self) -> list[dict[str, Any]]:
        schema = self._adapter.json_schema()
        return schema.get("anyOf", [schema])

    def marked(self, marker: str) -> bool:
        """Whether the annotation carries a marker of `helpers.parameters`."""
        annotated = typing.get_origin(self.annotation) is typing.Annotated
        return annotated and marker in self.annotation.__metadata__

    @property
    def allowed(self) -> str:
        """The type and its range or choices, in words."""
        return "path" if self.marked(parameters.LOCATION) else _describe({"anyOf": self._options})

    def parse(self, value: Any, base: Path) -> Any:
        """A value as typed by a user, in its declared type. Paths are relative to `base`."""
        kinds = {option.get("type") for option in self._options}
        if isinstance(value, str):
            choices = {str(c): c for option in self._options for c in option.get("enum", [])}
            if value in choices:
                value = choices[value]
            elif "null" in kinds and value.lower() in ("", "null", "none", "~"):
                value = None
            elif "array" in kinds:
                bracketed = value if value.lstrip().startswith("[") else f"[{value}]"
                value = read_yaml(bracketed, f"The value of {self.name}")
            elif "object" in kinds and ("string" not in kinds or value.lstrip().startswith("{")):
                value = read_yaml(value, f"The value of {self.name}") or {}
        value = self.check(value, strict=False)
        if self.marked(parameters.LOCATION) and value and not is_database(value):
            path = (base / os.path.expanduser(value)).resolve()
            if not path.exists():
                raise InputError(f"{self.name}: there is no file or folder {path}.")
            return str(path)
        return value

    def check(self, value: Any, *, strict: bool = True) -> Any:
        """The value if it fits the declaration, else an error that says what would."""
        refuse_password(value)
        value = value.item() if type(value).__module__ == "numpy" and not value.ndim else value
        try:
            return self._adapter.validate_python(value, strict=strict)
        except pydantic.ValidationError as error:
            items = [option.get("items", option) for option in self._options]
            choices = [str(choice) for item in items for choice in item.get("enum", [])]
            hint = f" {nearest(str(error.errors()[0]['input']), choices)}" if choices else ""
            raise InputError(f"{self.name} takes {self.allowed}; found {value!r}.{hint}") from None


def parameters_cell(script: Path) -> str:
    cell = _CELL.search(script.read_text(encoding="utf-8"))
    return cell[1] if cell else ""


def _evaluated(node: ast.expr, names: dict[str, Any]) -> Any:
    return eval(ast.unparse(node), {"__builtins__": {}}, names)


def _declared(source: str, published: dict[str, Parameter]) -> dict[str, Parameter]:
    lines, found = source.splitlines(), dict(published)
    for node in ast.parse(source).body:
        typed = isinstance(node, ast.AnnAssign) and node.value
        name = ast.unparse(node).partition("=")[0].partition(":")[0].strip()
        known = published.get(name)
        if not (typed or published):
            raise ValueError(f"{ast.unparse(node)!r} is not of the form name: type = default")
        if not (isinstance(node, ast.AnnAssign | ast.Assign) and node.value and (typed or known)):
            continue
        start = node.lineno - 1
        while start and lines[start - 1].startswith("#"):
            start -= 1
        comments = [line.lstrip("# ") for line in lines[start : node.lineno - 1]]
        trailing = lines[(node.end_lineno or 1) - 1][node.end_col_offset :].lstrip("# ")
        annotation, value = known and known.annotation, None
        # What cannot be worked out here is left to the kernel, which runs the cell as it stands.
        with contextlib.suppress(Exception) if known else contextlib.nullcontext():
            value = _evaluated(node.value, {n: p.default for n, p in found.items()})
            if isinstance(node, ast.AnnAssign):
                annotation = _evaluated(node.annotation, _TYPES)
        meaning = " ".join([*comments, trailing]).strip()
        found[name] = Parameter(
            name, annotation, value, known.standard if known else value, meaning
        )
    return found


def declared_in(script: Path, standard: str = "") -> dict[str, Parameter]:
    """The parameters of a percent script, read without running it.

    `standard` is its parameters cell as published. Given that, the script's may hold any Python.
    """
    published = _declared(standard, {})
    try:
        return _declared(parameters_cell(script), published)
    except (SyntaxError, ValueError, NameError, TypeError, ArithmeticError) as error:
        if published and isinstance(error, SyntaxError):
            return published
        raise InputError(f"{script}: the parameters cell cannot be read: {error}") from None


def refuse_unknown(names: typing.Iterable[str], known: set[str], where: str) -> None:
    """Name every parameter that no chapter declares, with the nearest that one does."""
    wrong = [
        f"{where} has no parameter {n!r}. {nearest(n, known)}" for n in names if n not in known
    ]
    if wrong:
        raise InputError("\n".join([*wrong, f"Its parameters are {listing(sorted(known), 60)}."]))
