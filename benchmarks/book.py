"""Times cold builds and reruns of the whole book, and profiles the full one. Needs py-spy.

Usage: python benchmarks/book.py [FOLDER to keep the books in]
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from watch import bonebook

RATE = 5
FITTING = "sklearn|imblearn|xgboost|lightgbm|catboost|keras|tensorflow|lifelines|statsmodels|optuna"
LIBRARIES = "Libraries' fitting, prediction and feature extraction"
#: The first pattern that a sampled stack matches gives its kind. Waiting is no CPU time.
KINDS = (
    (r"filelock/_api\.py:\d+\)$|_retrieve \(|connection\.py:\d+\)$|queues\.py:\d+\)$", None),
    ("_find_and_load|numba/core/", "Imports"),
    ("/matplotlib/|/seaborn/", "Drawing"),
    (r"helpers/learning/(tree_shap|imputation|elimination)|/fine_gray\.py", "Our own fitting"),
    (rf"site-packages/({FITTING}|shap|radiomics)/", LIBRARIES),
    (r"/(phantom|generator|hospital|insurer|mimic|kfrs/cohort)\.py", "Generators and SQL"),
    ("helpers/imaging/", "Naming, checking and measuring vertebrae"),
)


def report(command, cost):
    print(f"| {command} | {cost} | {cost.cpu / cost.seconds:.2f} |", flush=True)
    print(cost.output, file=sys.stderr)


def shares(stacks, cpu):
    """Each process has one thread, so the time that a kernel's cells take is its CPU time."""
    seconds = Counter()
    for line in stacks.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        if re.search(r"run_cell|_process_worker", stack):  # a kernel or one of its workers
            frames = re.sub(r"process \d+:[^;]*;", "", stack)
            kind = next((kind for pattern, kind in KINDS if re.search(pattern, frames)), None)
            seconds[kind] += int(count) / RATE
    del seconds[None]
    seconds["Start-up, tables, the cache and rendering"] = max(0, cpu - seconds.total())
    for kind, spent in seconds.most_common():
        print(f"| {kind} | {spent:.0f} s | {spent / seconds.total():.0%} |")


with tempfile.TemporaryDirectory() as temporary:
    folder = Path(sys.argv[1] if sys.argv[1:] else temporary)
    full, stacks, spies = folder / "full", folder / "stacks", []
    full.mkdir(parents=True)
    spy = f"py-spy record -s -i -r {RATE} -f raw --full-filenames --nonblocking".split()

    def profile(pid):
        spies.append(subprocess.Popen([*spy, "-o", stacks, "-p", str(pid)], stdout=sys.stderr))

    bonebook(folder / "first", "build", "--quick")  # numba compiles once after an install
    cold = bonebook(full, "build", beside=profile)
    spies[0].wait()
    report("`build`, cold", cold)
    report("`build`, nothing changed", bonebook(full, "build"))
    for words in (
        ["diabetes/benchmark", "-p", "threshold", "0.3"],
        ["radiomics/models", "-p", "cutoff", "5"],
    ):
        report(f"`run {' '.join(words)}`, after the build", bonebook(full, "run", *words))
    report("`build --quick`, cold", bonebook(folder / "quick", "build", "--quick"))
    shares(stacks, cold.cpu)
