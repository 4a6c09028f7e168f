"""Sends whole runs to a Dask cluster, and checks first that there is one."""

import importlib.util
import socket
import tempfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from helpers.errors import InputError, TaskFailed
from helpers.runner.chapters import Run
from helpers.runner.declarations import refuse_password
from helpers.runner.outcomes import Outcome


def check_scheduler(address: str) -> None:
    """Refuse within seconds if no scheduler answers."""
    refuse_password(address)
    if not importlib.util.find_spec("distributed"):
        raise InputError('--scheduler needs Dask: pip install ".[cluster]" in the checkout.')
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        socket.create_connection((parts.hostname, parts.port or 8786), timeout=3).close()
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _on_worker(run: Run) -> tuple[dict[Path, bytes], str]:
    """A whole run on a worker: its files, or why it failed."""
    from helpers.runner import notebook

    with tempfile.TemporaryDirectory() as folder:
        try:
            notebook.execute(run, Path(folder), 1, "", lambda share: None)
        except TaskFailed as failure:
            return {}, str(failure)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        return {path.relative_to(folder): path.read_bytes() for path in files}, ""


def execute(todo: list[Outcome], scheduler: str) -> list[Outcome]:
    """Execute each run on a worker, and keep its files in this machine's cache."""
    from helpers.parallel import on_cluster

    done, results = [], on_cluster(_on_worker, [(outcome.run,) for outcome in todo], scheduler)
    for outcome, (files, failure) in zip(todo, results, strict=True):
        if not failure:
            with outcome.locked(), outcome.writing() as folder:
                for name, content in files.items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content)
        done.append(replace(outcome, failure=failure))
    return done
