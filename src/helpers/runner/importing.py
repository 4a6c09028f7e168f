"""Imports large libraries in less time, since loading them is most of a short run."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quickly() -> Iterator[None]:
    """Around imports: collect no garbage meanwhile, and never search what they create for any."""
    # If it finds this package, jsonschema spends a second on a grammar that no notebook needs.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    gc.disable()
    try:
        yield
    finally:
        del sys.modules["rfc3987_syntax"]
        gc.freeze()
        gc.set_threshold(50_000)  # the default of 700 suits programs with few objects
        gc.enable()
