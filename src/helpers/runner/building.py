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
from helpers.runner.executions import Execution
from helpers.runner.planning import Run
from helpers.runner.stops import explained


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


def execute(job: Job, meanwhile: Callable[[], object], console: Console) -> list[Execution]:
    """Execute what has changed. With a scheduler, the runs of a sweep go there whole."""
    executions = {run.name: Execution.of(run) for run in job.runs}
    todo = [execution for execution in executions.values() if not execution.is_current]
    for execution in executions.values():
        if execution not in todo:
            console.print(f"unchanged  {execution.run.name}")
    if not todo:
        done = []
    elif job.scheduler and job.command == "sweep":
        with console.status(f"{len(todo)} runs on the cluster"):
            done = cluster.execute(todo, job.scheduler)
    else:
        child.prepare()
        from helpers.runner import (
            scheduling,  # papermill loads here while the server loads the rest
        )

        meanwhile()
        cores = os.process_cpu_count() or 1
        done = scheduling.execute(todo, min(job.jobs or cores, cores), job.scheduler, console)
    return list((executions | {execution.run.name: execution for execution in done}).values())


def _stale(job: Job, finished: list[Execution]) -> list[Path]:
    """Folders that an earlier command wrote for these chapters, and that this one does not."""
    written = {job.out / each.run.name for each in finished}
    found = [job.out / run.name for run in job.runs]
    for name in {run.chapter.name for run in job.runs}:
        found += [p for p in job.out.glob(f"{name}-*") if p.name.rpartition("-")[2].isdecimal()]
    return [folder for folder in dict.fromkeys(found) if folder not in written]


def carry_out(job: Job, front: Callable[[list[Execution]], str | None], console: Console) -> None:
    """Execute the runs and publish them. `front` writes the first page; None means the book's.

    A failure publishes nothing, except in a sweep, whose page reports it beside the other runs.
    A chapter that the data cannot feed is no failure, as long as they feed another. Nor is
    one that lacks its open data: its page says how to get them.
    """
    site, names = job.out / "html", ["html", *(run.name for run in job.runs)]
    os.environ["BONEBOOK_ROOT"] = str(job.root)
    if job.scheduler:
        cluster.check_scheduler(job.scheduler)
    inputs = [Path(place) for run in job.runs for place in run.chapter.locations(run.values)]
    publishing.protect(inputs, [site, *_stale(job, [])])
    with publishing.claimed(job.out, names, job.command), ExitStack() as stack:
        # The typesetter ends before its stage is removed.
        stage = Path(stack.enter_context(TemporaryDirectory(dir=cache_root(), prefix="render-")))
        typesetter = cache(lambda: stack.enter_context(rendering.typesetter(job.root)))
        executions = execute(job, typesetter, console)
        finished = [each for each in executions if not each.stop]
        stops = [(each.run, each.stop) for each in executions if each.stop]
        sweeping, fed = job.command == "sweep", any(each.run.private for each in finished)
        failures = [(run, stop) for run, stop in stops if sweeping or not stop.unmet]
        starved = not fed and any(run.private for run, _ in stops)
        if not finished if sweeping else failures or starved:
            raise TaskFailed(explained(stops, job.runs))

        page, shown = front(executions), finished if sweeping else executions
        sources = {job.out / each.run.name: (each.folder, each.key) for each in finished}
        key = rendering.site_key(job.root, shown, page)
        if not publishing.is_current(site, key):
            with console.status("Rendering the pages"):
                html = rendering.render(typesetter(), job.root, shown, page, stage)
            sources[site] = html, key
        changed = {to: s for to, s in sources.items() if not publishing.is_current(to, s[1])}
        publishing.publish(changed, job.command)
        publishing.withdraw(_stale(job, finished))
    if stops and not failures:
        console.print(f"\n{explained(stops, job.runs)}\n")
    console.print(str(site / "index.html"))
    if failures:
        raise TaskFailed(explained(failures, job.runs))
