"""`jupyter-book build`, for a child that imports Sphinx while the chapters are still running."""

import contextlib
import io
import re
from pathlib import Path

import myst_nb.sphinx_ext  # noqa: F401
import sphinx_book_theme  # noqa: F401
from jupyter_book.cli.main import main

from helpers.errors import InputError


def build(stage: Path) -> None:
    """Build the pages in a folder, with warnings as errors."""
    log = io.StringIO()
    try:
        with contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
            main(["build", "-W", "--keep-going", "-q", str(stage)], standalone_mode=False)
    except (Exception, SystemExit) as error:
        text = re.sub(r"\x1b\[[\d;]*m", "", log.getvalue()).replace(f"{stage}/", "")
        problems = [line for line in text.splitlines() if re.search("WARNING|ERROR", line)]
        detail = "\n".join(problems) or f"{text[-2000:]}\n{error.__cause__ or error}"
        raise InputError(f"Jupyter Book could not render the pages:\n{detail}") from None
