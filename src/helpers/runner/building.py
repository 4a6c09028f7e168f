"""The steps that `build`, `run` and `sweep` share: execute, render, publish."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from helpers.errors import TaskFailed
from helpers.locations import cache_root
from helpers.runner import child, cluster, publishing, rendering
from helpers.runner.chapters import Run
from helpers.runner.importing import quickly, shared_by
from helpers.runner.outcomes import Outcome


def available_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Job:
    """One command's runs, and where and how to carry them out."""

    command: str
    runs: list[Run]
    out: Path
    jobs: int | None = None
    scheduler: str = ""

    @property
    def root(self) -> Path:
        return self.runs[0].chapter.root


def _failures(outcomes: list[Outcome]) -> str:
    return "\n\n".join(f"{o.run.name} stopped at {o.failure}" for o in outcomes if o.failure)


def _execute(job: Job, meanwhile: Callable[[], object], console: Console) -> list[Outcome]:
    """Execute what has changed. With a scheduler, the runs of a sweep go there whole."""
    outcomes = {run.name: Outcome.of(run) for run in job.runs}
    todo = [outcome for outcome in outcomes.values() if not outcome.is_current]
    for outcome in outcomes.values():
        if outcome not in todo:
            console.print(f"unchanged  {outcome.run.name}")
    if not todo:
        done = []
    elif job.scheduler and job.command == "sweep":
        with console.status(f"{len(todo)} runs on the cluster"):
            done = cluster.execute(todo, job.scheduler)
    else:
        child.prepare(shared_by([outcome.run.chapter.script for outcome in todo]))
        with quickly():  # papermill loads here while the server loads the rest
            from helpers.runner import execution
        meanwhile()
        jobs = min(job.jobs or available_cores(), available_cores())
        done = execution.execute(todo, jobs, job.scheduler, console)
    return list((outcomes | {outcome.run.name: outcome for outcome in done}).values())


def carry_out(job: Job, front: Callable[[list[Outcome]], str | None], console: Console) -> None:
    """Execute the runs and publish them. `front` writes the first page; None means the book's.

    A failure publishes nothing, except in a sweep, whose page reports it beside the other runs.
    """
    site, names = job.out / "html", ["html", *(run.name for run in job.runs)]
    os.environ["BONEBOOK_ROOT"] = str(job.root)
    if job.scheduler:
        cluster.check_scheduler(job.scheduler)
    with publishing.claimed(job.out, names, job.command), ExitStack() as stack:
        # The typesetter ends before its stage is removed.
        stage = Path(stack.enter_context(TemporaryDirectory(dir=cache_root(), prefix="render-")))
        typesetter = cache(lambda: stack.enter_context(rendering.typesetter(job.root)))
        outcomes = _execute(job, typesetter, console)
        finished = [outcome for outcome in outcomes if not outcome.failure]
        if not finished or (_failures(outcomes) and job.command != "sweep"):
            raise TaskFailed(_failures(outcomes))

        page = front(outcomes)
        sources = {job.out / o.run.name: (o.folder, o.key) for o in finished}
        key = rendering.site_key(job.root, finished, page)
        if not publishing.is_current(site, key):
            with console.status("Rendering the pages"):
                html = rendering.render(typesetter(), job.root, finished, page, stage)
            sources[site] = html, key
        changed = {to: s for to, s in sources.items() if not publishing.is_current(to, s[1])}
        publishing.publish(changed, job.command)
    console.print(str(site / "index.html"))
    if _failures(outcomes):
        raise TaskFailed(_failures(outcomes))
