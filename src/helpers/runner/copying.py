"""Makes an editable copy of the book, and brings back a chapter of it."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from helpers.chapters import Chapter
from helpers.errors import InputError
from helpers.locations import BOOK_SOURCES, PACKAGE, packaged_book

_SOLUTION = re.compile(r'^# %%[^\n]*"solution"[^\n]*\n.*?(?=^# %%|\Z)', re.M | re.S)
#: In a copy, the scripts as they were handed out.
ORIGINALS = ".originals"
#: With these and the source, a copy needs nothing but Python.
_SET_UP = ("make.py", ".python-version", "pyproject.toml", "requirements.lock", "LICENSE")
_README = """# Your copy of Bonebook

You need Python. The book runs on 3.14, which the set-up downloads if yours is another. In this folder:

```sh
python make.py lab            # sets up, which takes a few minutes once, and opens JupyterLab
python make.py book --quick   # renders the book
```

Start with `notebooks/foundations/bone_density.ipynb`. To undo your edits to a chapter, open a terminal in JupyterLab and type
`bonebook restore foundations/bone_density`. Your version is kept in `my-work`. The radiomics chapters also need a C compiler.

The course is in [book/course.md](book/course.md), and the manual in [docs](docs/running.md).
"""


def copy_book(root: Path, folder: Path, *, solutions: bool) -> None:
    """Copy the sources, without notebooks: those hold outputs, and jupytext makes them anew."""
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder.")
    if any(folder.resolve().is_relative_to(root / name) for name in BOOK_SOURCES):
        raise InputError(f"{folder} is inside the book that it would be a copy of.")
    folder.mkdir(parents=True, exist_ok=True)
    answers = [] if solutions else ["solution_*"]  # of the recorded runs
    generated = shutil.ignore_patterns("*.ipynb", "__pycache__", ".*", "_build", *answers)
    for name in BOOK_SOURCES:
        if (root / name).is_dir():
            shutil.copytree(root / name, folder / name, ignore=generated)
        else:
            shutil.copy(root / name, folder / name)
    for name in _SET_UP:
        shutil.copy(packaged_book() / name, folder)
    shutil.copytree(
        PACKAGE, folder / "src/helpers", ignore=shutil.ignore_patterns("__pycache__", "_book")
    )
    (folder / ".gitignore").write_text(".venv/\n_build/\n*.ipynb\n.ipynb_checkpoints/\n", "utf-8")
    if not solutions:
        for script in folder.glob("notebooks/*/*.py"):
            text = _SOLUTION.sub("", script.read_text(encoding="utf-8"))
            script.write_text(text.rstrip() + "\n", encoding="utf-8")
    (folder / "README.md").write_text(_README, encoding="utf-8")
    shutil.copytree(
        folder / "notebooks", folder / ORIGINALS, ignore=shutil.ignore_patterns("recorded")
    )


def _original(chapter: Chapter) -> bytes:
    if (kept := chapter.root / ORIGINALS / f"{chapter.name}.py").exists():
        return kept.read_bytes()
    if shutil.which("git"):
        command = ["git", "show", f"HEAD:./notebooks/{chapter.name}.py"]
        if (
            shown := subprocess.run(command, cwd=chapter.root, capture_output=True)
        ).returncode == 0:
            return shown.stdout
    raise InputError(
        f"{chapter.name} has no original, from `bonebook new` or in git. Nothing was changed."
    )


def restore(chapter: Chapter) -> Path:
    """Put back the original script and notebook. Returns the new folder that holds the edited ones."""
    import jupytext

    original, notebook = _original(chapter), chapter.script.with_suffix(".ipynb")
    (home := chapter.root / "my-work").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{chapter.name.replace('/', '-')}-", dir=home))
    for path in filter(Path.exists, (chapter.script, notebook)):
        shutil.copy2(path, folder)
    jupytext.write(jupytext.reads(original.decode(), "py:percent"), notebook)
    chapter.script.write_bytes(original)
    return folder
