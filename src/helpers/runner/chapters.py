"""Finds the chapters of a book, and settles the parameters that each will run with."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from helpers.errors import InputError, nearest
from helpers.parameters import LOCATION
from helpers.runner.declarations import (
    Parameter,
    declared_in,
    read_yaml,
    refuse_password,
    refuse_unknown,
)


@dataclass(frozen=True)
class Chapter:
    """A percent script under `notebooks/`, named as `part/chapter`."""

    root: Path
    name: str

    @property
    def script(self) -> Path:
        return self.root / "notebooks" / f"{self.name}.py"

    @property
    def part(self) -> str:
        return self.name.split("/")[0]

    @property
    def title(self) -> str:
        heading = re.search(r"^# # (.+)", self.script.read_text(encoding="utf-8"), re.M)
        return heading[1] if heading else self.name

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return declared_in(self.script)

    def quick_values(self) -> dict[str, Any]:
        """What the part's `quick.yml`, an ordinary parameter file, sets for this chapter."""
        path = self.script.with_name("quick.yml")
        given = _read_file(path) if path.exists() else {}
        return {n: p.parse(given[n], path.parent) for n, p in self.parameters.items() if n in given}

    def check_pair(self) -> None:
        """Stop if the paired notebook holds edits that the script, which is what runs, lacks."""
        paired = self.script.with_suffix(".ipynb")
        if not paired.exists() or paired.stat().st_mtime_ns <= self.script.stat().st_mtime_ns:
            return
        import jupytext

        def inputs(path: Path) -> list[str]:
            cells = jupytext.read(path).cells
            own = (c for c in cells if "injected-parameters" not in c.metadata.get("tags", []))
            return [cell.source.strip() for cell in own if cell.source.strip()]

        if inputs(paired) != inputs(self.script):
            raise InputError(
                f"{paired} is newer than its script and differs from it. "
                f"Keep its edits with: jupytext --sync {paired}"
            )


@dataclass(frozen=True)
class Run:
    """A chapter with the values that differ from its defaults."""

    chapter: Chapter
    values: dict[str, Any]
    quick: bool = False
    #: Where its outputs go below OUT, if not under the chapter's name.
    folder: str = ""

    @property
    def name(self) -> str:
        return self.folder or self.chapter.name

    @property
    def locations(self) -> list[str]:
        declared = self.chapter.parameters.values()
        found = (self.values.get(p.name, p.default) for p in declared if p.marked(LOCATION))
        return [location for location in found if location]


def in_contents(root: Path) -> list[Chapter]:
    """The chapters that `_toc.yml` lists, in its order."""
    contents = (root / "_toc.yml").read_text(encoding="utf-8")
    names = re.findall(r"^[ -]*file: *notebooks/([\w/-]+)", contents, re.M)
    for chapter in (chapters := [Chapter(root, name) for name in names]):
        if not chapter.script.exists():
            raise InputError(f"_toc.yml lists {chapter.name}, but there is no {chapter.script}.")
    return chapters


def discover(root: Path) -> list[Chapter]:
    """Every chapter: those of the contents, then any other script in a part's folder."""
    scripts = sorted((root / "notebooks").glob("[!.]*/*.py"))
    others = [Chapter(root, f"{script.parent.name}/{script.stem}") for script in scripts]
    return list(dict.fromkeys([*in_contents(root), *others]))


def select(root: Path, target: str) -> list[Chapter]:
    """The chapter, or the chapters of the part, that a user named."""
    chapters = discover(root)
    name = target.replace("\\", "/").removeprefix("notebooks/").removesuffix(".py").strip("/")
    if chosen := [chapter for chapter in chapters if name in (chapter.name, chapter.part)]:
        return chosen
    names = [c.name for c in chapters] + [c.part for c in chapters]
    raise InputError(f"There is no chapter or part {target!r}. {nearest(name, names)}")


def _read_file(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"The parameter file {path} cannot be read as UTF-8: {error}") from None
    values = read_yaml(text, str(path)) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold one `name: value` for each parameter.")
    return values


def plan(
    chapters: list[Chapter], pairs: list[tuple[str, str]], files: list[Path], quick: bool
) -> list[Run]:
    """Check every value and give it to each chapter that declares it.

    Precedence: default, the part's `quick.yml`, each `-f` file, each `-p`. A path is relative
    to the file that names it, or to the working folder.
    """
    layers = [(_read_file(file), file.resolve().parent) for file in files]
    layers.append((dict(pairs), Path.cwd()))
    known = {name for chapter in chapters for name in chapter.parameters}
    for values, _ in layers:
        refuse_password(values)
        refuse_unknown(values, known, chapters[0].name if len(chapters) == 1 else "This selection")

    given = {name: (value, base) for values, base in layers for name, value in values.items()}

    runs = []
    for chapter in chapters:
        chapter.check_pair()
        try:
            parsed = (chapter.quick_values() if quick else {}) | {
                name: parameter.parse(*given[name])
                for name, parameter in chapter.parameters.items()
                if name in given
            }
        except InputError as error:
            raise InputError(f"{chapter.name}: {error}") from None
        changed = {n: v for n, v in parsed.items() if v != chapter.parameters[n].default}
        runs.append(Run(chapter, changed, quick))
    return runs
