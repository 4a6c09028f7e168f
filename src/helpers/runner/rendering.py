"""Lays executed chapters beside the book's pages, and renders them with Jupyter Book."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import yaml

from helpers import __version__
from helpers.fingerprint import checksum, digest, software
from helpers.runner.child import Child
from helpers.runner.outcomes import Outcome

_PAGES = ("_config.yml", "_toc.yml", "book", "docs", "data")
_BACK_MATTER = ("book/glossary", "book/bibliography")


def edition(root: Path) -> str:
    """The version and, where the book is in a git checkout, its commit."""
    command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
    commit = ""
    if (root / ".git").exists() and shutil.which("git"):
        commit = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    return f"Bonebook {__version__}" + (f", commit {commit}" if commit else "")


def site_key(root: Path, outcomes: list[Outcome], front: str | None) -> str:
    """Changes whenever the rendered pages would."""
    pages = [checksum(root / name) for name in _PAGES]
    return digest(pages, [(o.run.name, o.key) for o in outcomes], front, edition(root), software())


def _narrow(stage: Path, pages: list[str], front: str) -> None:
    """Make the contents hold only some chapters, behind a front page if there is one."""
    if front:
        (stage / "index.md").write_text(front, encoding="utf-8")
    first, *rest = ["index"] * bool(front) + pages
    rest += [page for page in _BACK_MATTER if (stage / f"{page}.md").exists()]
    # The runs of a sweep share one title, so the contents number them.
    titles = {page: {"title": f"Run {page.rpartition('-')[2]}"} for page in pages if front}
    chapters = [{"file": page, **titles.get(page, {})} for page in rest]
    contents = {"format": "jb-book", "root": first, **({"chapters": chapters} if rest else {})}
    (stage / "_toc.yml").write_text(yaml.safe_dump(contents))
    config = yaml.safe_load((stage / "_config.yml").read_text(encoding="utf-8"))
    # A link to a page that is left out becomes plain text.
    config["sphinx"]["config"].setdefault("suppress_warnings", []).extend(
        ["myst.xref_missing", "ref.doc", "ref.ref"]
    )
    (stage / "_config.yml").write_text(yaml.safe_dump(config))


def typesetter(root: Path) -> Child:
    """The process that `render` needs. Start it early, and it is ready by then."""
    return Child("helpers.runner.typesetting:build", BONEBOOK_EDITION=edition(root))


def render(
    child: Child, root: Path, outcomes: list[Outcome], front: str | None, stage: Path
) -> Path:
    """Render the whole book if `front` is None, else only these chapters. Returns the site."""
    for name in _PAGES:
        copy: Any = shutil.copytree if (root / name).is_dir() else shutil.copy
        copy(root / name, stage / name)
    pages = [f"notebooks/{outcome.run.name}" for outcome in outcomes]
    for page, outcome in zip(pages, outcomes, strict=True):
        (stage / page).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(outcome.folder / "notebook.ipynb", stage / f"{page}.ipynb")
    if front is not None:
        _narrow(stage, pages, front)
    child.start(stage)
    child.wait()
    return stage / "_build" / "html"
