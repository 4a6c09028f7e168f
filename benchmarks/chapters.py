"""Times each chapter through `bonebook run`, on one core and from an empty cache.

Usage: python benchmarks/chapters.py [NHANES_FOLDER CT_EXAMPLE_FOLDER]

Without the folders, the chapters on open data are left out. As many chapters are timed at once as
there are cores.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from watch import bonebook

from helpers.chapters import in_contents
from helpers.declarations import declared_in
from helpers.locations import book_root

OPEN_DATA = ("nhanes", "example")
folders = dict(zip(OPEN_DATA, sys.argv[1:], strict=False))


def row(chapter):
    declared = declared_in(chapter.script)
    if any(name in declared and name not in folders for name in OPEN_DATA):
        return ""
    data = [word for name in folders if name in declared for word in ("-p", name, folders[name])]
    costs = []
    for size in (["--quick"], []):
        with tempfile.TemporaryDirectory() as folder:
            words = [chapter.name, *size, *data, "--jobs", "1"]
            costs.append(bonebook(folder, "run", *words, seeded="seed" in declared))
    return f"| `{chapter.name}` | {costs[0]} | {costs[1]} |"


with ThreadPoolExecutor(os.process_cpu_count()) as pool:
    for line in filter(None, pool.map(row, in_contents(book_root()))):
        print(line, flush=True)
