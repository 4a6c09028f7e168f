"""Loops that use the chapter's share of the cores, or a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from helpers.cache import cached
from helpers.errors import InputError
from helpers.fingerprint import SOURCE


def cores() -> int:
    """The cores that the runner gave this chapter; outside the runner, all of them."""
    return int(os.environ.get("BONEBOOK_JOBS") or joblib.cpu_count())


def _exit_with_parent() -> None:
    """loky's workers would otherwise outlive a killed kernel."""
    parent = os.getppid()
    os.environ["BONEBOOK_JOBS"] = "1"

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cores[R](function: Callable[..., R], tasks: list[tuple[Any, ...]]) -> list[R]:
    if cores() == 1 or len(tasks) < 2:
        with threadpool_limits(1):
            return [function(*task) for task in tasks]
    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_exit_with_parent):
        run = joblib.Parallel(cores(), max_nbytes=None)
        return run(joblib.delayed(function)(*task) for task in tasks)


def _single_threaded[R](function: Callable[..., R], task: tuple[Any, ...]) -> R:
    with threadpool_limits(1):
        return function(*task)


def on_cluster[R](
    function: Callable[..., R], tasks: list[tuple[Any, ...]], address: str
) -> list[R]:
    """`function(*task)` for each task, on the workers of a Dask scheduler."""
    from distributed import Client

    with Client(address, timeout=10) as client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {address} has no workers.")
        with joblib.parallel_config("dask"):
            run = joblib.Parallel(-1, batch_size=1)
            return run(joblib.delayed(_single_threaded)(function, task) for task in tasks)


def starmap[R](function: Callable[..., R], tasks: Iterable[tuple[Any, ...]]) -> list[R]:
    """`function(*task)` for each task, in order. Results do not depend on where they ran.

    A cached function's tasks are shared out: two chapters that ask for the same ones at the
    same time each compute those that the other has not begun.
    """
    tasks = list(tasks)
    address = os.environ.get("BONEBOOK_SCHEDULER")
    if not isinstance(function, cached):
        return on_cluster(function, tasks, address) if address else _on_cores(function, tasks)

    entries = function.entries(tasks)
    for patience in (0, -1):
        todo = [(e, task) for e, task in zip(entries, tasks, strict=True) if not e.exists()]
        if address and todo:
            results = on_cluster(_uncached, [(function, task) for _, task in todo], address)
            for (entry, _), result in zip(todo, results, strict=True):
                function.store(entry, result)
        else:
            _on_cores(function.fill, [(entry, patience, task, SOURCE) for entry, task in todo])
    pairs = zip(entries, tasks, strict=True)
    return [function.result(entry, partial(function.function, *task)) for entry, task in pairs]


def _uncached[R](step: cached[..., R], task: tuple[Any, ...]) -> R:
    return step.function(*task)
