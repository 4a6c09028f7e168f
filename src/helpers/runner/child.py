"""Runs a task in a process of its own that cannot outlive the command.

On Linux each is forked from one server that has imported the libraries, so they load only once.
A child watches its parent. When that ends, for Ctrl-C and for a kill alike, it ends its own
descendants and itself.
"""

import contextlib
import multiprocessing.util
import os
import pkgutil
import shutil
import signal
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, Self

import psutil

from helpers.errors import InputError, TaskFailed

_FORKS = sys.platform == "linux"  # elsewhere, system libraries do not survive a fork
_CONTEXT: Any = multiprocessing.get_context("forkserver" if _FORKS else "spawn")
NUMERICS = {
    # One thread each: sums then come out the same however many cores there are.
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")},
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1",
    # glibc would hand each freed array back to the system, and fault the next one in page by page.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
}
_SETTINGS = NUMERICS | {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONSAFEPATH": "1",  # a file in the working folder is never taken for a library
}

_running: set[Child] = set()
_stopping = threading.Event()


@cache
def sockets() -> Path:
    """A private folder with a path short enough for sockets. It goes when the command ends."""
    usual = tempfile.gettempdir()
    tempfile.tempdir = "/tmp" if os.name == "posix" and len(os.fsencode(usual)) > 60 else usual
    try:
        return Path(multiprocessing.util.get_temp_dir())
    finally:
        tempfile.tempdir = usual


def prepare() -> None:
    """Start the server, unless it runs already. It imports the libraries while the caller goes on."""
    os.environ.update(_SETTINGS, BONEBOOK_PRELOAD="1")
    multiprocessing.current_process().daemon = False  # a Dask worker may not have children
    sockets()
    if _FORKS:
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["helpers.runner.preload"])
        forkserver.ensure_running()


class Child:
    """A process in an empty folder that imports `module:function` at once, and calls it on `start`."""

    def __init__(self, function: str, **environment: str) -> None:
        prepare()
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        #: A folder for the task's own files, which only this user can read.
        self.scratch = Path(self._scratch.name)
        (self.scratch / "log").touch()
        self._pipe, theirs = _CONTEXT.Pipe()
        arguments = function, os.environ | environment, self.scratch, theirs
        self._process = _CONTEXT.Process(target=_serve, args=arguments)
        self._process.start()
        theirs.close()
        _running.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
        self._process.join()
        if os.name == "posix":  # what it started may have lost its parent, but not its group
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        _running.discard(self)
        self._pipe.close()
        self._scratch.cleanup()

    @property
    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._process.exitcode

    @property
    def log(self) -> str:
        """The end of what it has printed."""
        return (self.scratch / "log").read_text("utf-8", errors="replace")[-2000:]

    def start(self, *arguments: Any) -> None:
        if _stopping.is_set():
            raise TaskFailed("stopped")
        with contextlib.suppress(ConnectionError):  # `wait` says why it has ended
            self._pipe.send(arguments)

    def wait(self) -> None:
        """Wait for the task to end, and raise `TaskFailed` if it did not end well."""
        try:
            failure = self._pipe.recv()
        except EOFError, ConnectionError:
            self._process.join()
            failure = f"the process ended with status {self.status}\n{self.log}"
        if failure:
            raise TaskFailed(failure)

    def kill(self) -> None:
        if self.status is None:
            _kill_descendants(self._process.pid)
            self._process.kill()


def stop_all() -> None:
    """End every child, and start no more."""
    _stopping.set()
    for child in list(_running):
        child.kill()


def _kill_descendants(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                descendant.kill()


def _end(status: int) -> NoReturn:
    _kill_descendants(os.getpid())
    os._exit(status)


def _isolate(environment: dict[str, str], scratch: Path) -> None:
    """Leave the terminal, the working folder and whatever state the fork has copied."""
    if os.name == "posix":
        os.setsid()
    with (scratch / "log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    (scratch / "empty").mkdir()
    os.chdir(scratch / "empty")
    os.environ.clear()
    os.environ.update(environment)
    del os.environ["PYTHONSAFEPATH"]  # a script that the task starts finds its neighbours as usual
    multiprocessing.set_start_method(None, force=True)
    if random := sys.modules.get("numpy.random"):
        random.seed()  # else every chapter's unseeded draws would be the same


def _serve(function: str, environment: dict[str, str], scratch: Path, pipe: Any) -> None:
    def watch(parent: Any) -> None:
        parent.join()
        shutil.rmtree(scratch, ignore_errors=True)
        _end(1)

    threading.Thread(target=watch, args=[multiprocessing.parent_process()], daemon=True).start()
    _isolate(environment, scratch)
    task = pkgutil.resolve_name(function)
    try:
        task(*pipe.recv())
        pipe.send("")
    except InputError as error:
        pipe.send(str(error))
    _end(0)
