"""Makes the fork server of `child` import what its children will need. Only that server imports it."""

import atexit
import contextlib
import os
import pkgutil
import signal

from helpers.runner.importing import quickly

_KERNEL = (
    "helpers.fingerprint",
    "helpers.runner.kernel",
    "ipykernel.kernelapp",
    "ipykernel.debugger",
)


def _preload(modules: list[str]) -> None:
    """Import each module, and call each `module:function`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to handle
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with quickly():
        for module in (*_KERNEL, *modules):
            with contextlib.suppress(Exception):  # the chapter that needs it will say what is wrong
                found = pkgutil.resolve_name(module)
                if ":" in module:
                    found()
    atexit.register(os._exit, 0)  # nothing here needs tidying, which would take a second


if (named := os.environ.pop("BONEBOOK_PRELOAD", None)) is not None:
    _preload(named.split())
