"""Executes one chapter with papermill."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from helpers.errors import TaskFailed
from helpers.locations import cache_root
from helpers.runner.chapters import Run
from helpers.runner.kernel import own_kernel

COURSEWORK = {"exercise", "solution"}
_OUR_ERRORS = ("InputError", "EstimationError")


def _place(cells: list[Any], index: int) -> str:
    """A cell as a reader would look for it: its number, section and first line."""
    prose = "\n".join(cell.source for cell in cells[:index] if cell.cell_type == "markdown")
    section = (re.findall(r"^#+ (.+)", prose, re.M) or ["the top"])[-1]
    number = sum(
        "injected-parameters" not in c.metadata.get("tags", []) for c in cells[: index + 1]
    )
    first_line = cells[index].source.partition("\n")[0]
    return f"cell {number}, under {section!r} ({first_line})"


def _read(run: Run) -> Any:
    notebook = jupytext.read(run.chapter.script)
    notebook.metadata.pop("jupytext", None)
    notebook.metadata["kernelspec"] = nbformat.from_dict(
        {"name": "python3", "display_name": "Python 3", "language": "python"}
    )
    if run.values.get("data"):  # a report on someone's cohort is not a lesson
        notebook.cells = [
            c for c in notebook.cells if not COURSEWORK & {*c.metadata.get("tags", [])}
        ]
        for cell in notebook.cells:
            if "lesson" in cell.metadata.get("tags", []) or cell.source == "## Exercises":
                cell.metadata.setdefault("tags", []).append("remove-cell")
    return notebook


def _execute(
    run: Run, out: Path, cores: int, scheduler: str, progress: Callable[[float], None]
) -> None:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    environment = {
        "BONEBOOK_ROOT": str(run.chapter.root),
        "BONEBOOK_CACHE": str(cache_root().parent),
        "BONEBOOK_OUT": str(out),
        "BONEBOOK_JOBS": str(cores),
        "BONEBOOK_QUICK": "1" if run.quick else "",
        "BONEBOOK_SCHEDULER": scheduler,
    }
    notebook = _read(run)
    cells: list[Any] = []

    def started(cell: Any, cell_index: int) -> None:
        cells.append(cell)
        progress(cell_index / (len(notebook.cells) + 1))

    with own_kernel(environment) as manager:
        try:
            executed = papermill.execute_notebook(
                notebook,
                None,
                run.values,
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                kernel_manager_class=manager,
                on_cell_start=started,
                record_timing=False,
            )
        except papermill.PapermillExecutionError as error:
            cause = error.evalue if error.ename in _OUR_ERRORS else f"{error.ename}: {error.evalue}"
            raise TaskFailed(f"{_place(cells, len(cells) - 1)}\n{cause}") from None
        except DeadKernelError:
            cause = "The kernel died, most often for lack of memory."
            raise TaskFailed(f"{_place(cells, len(cells) - 1)}\n{cause}") from None

    executed.metadata.pop("papermill", None)
    for cell in executed.cells:
        if cell.cell_type == "code":  # libraries log paths, and sometimes values, on stderr
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(executed, out / "notebook.ipynb")


def execute(
    run: Run, out: Path, cores: int, scheduler: str, progress: Callable[[float], None]
) -> None:
    """Write the executed `notebook.ipynb` to `out`, or say which cell failed and why."""
    try:
        _execute(run, out, cores, scheduler, progress)
    except TaskFailed:
        raise
    except Exception as error:  # such as a malformed cell marker. Later lines may quote an output
        cause = str(error).partition("\n")[0][:200]
        raise TaskFailed(
            f"reading or saving the notebook\n{type(error).__name__}: {cause}"
        ) from None
