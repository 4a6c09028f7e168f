"""Times every function of book/api.md at its usual size and at ten times that, on Linux.

Usage: python benchmarks/functions.py [NAME]...
"""

import timing  # isort: skip

import ctypes
import multiprocessing
import os
import re
import sys
import tempfile
from pathlib import Path

from cases import CASES

from helpers.locations import book_root


def megabytes(kind):
    return int(re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def uncached(work):
    with tempfile.TemporaryDirectory() as os.environ["BONEBOOK_CACHE"]:
        return timing.seconds(work, 1)


def measure(key, times):
    """The time, and the peak memory beyond that of the input."""
    size, _, make = CASES[key]
    uncached(make(size and size // 4))  # loads the libraries and the compiled kernels
    work = make(size and size * times)
    ctypes.CDLL(None).malloc_trim(0)  # else the work could reuse freed memory unseen
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts afresh
    before, seconds = megabytes("VmRSS"), min(uncached(work) for _ in range(2))
    return f"{1000 * float(f'{seconds:.2g}'):,g} ms | {megabytes('VmHWM') - before:,.0f} MB"


public = re.findall(r"auto\w+:: \S+\.(\w+)", (book_root() / "book/api.md").read_text())
assert set(public) == {name for name, _ in CASES}, "each public name needs a case"
with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    for key in sorted(CASES, key=lambda key: public.index(key[0])):
        if key[0] in (sys.argv[1:] or public):
            size, unit, _ = CASES[key]
            label = ", ".join(filter(None, [f"`{key[0]}`", key[1]]))
            costs = [pool.apply(measure, (key, times)) for times in ((1, 10) if size else (1,))]
            cells = [f"{size:,} {unit}", *costs] if size else ["", *costs, " | "]
            print(f"| {label} | {' | '.join(cells)} |", flush=True)
