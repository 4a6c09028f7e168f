"""Times cold builds and reruns of the whole book, and profiles another cold one. Needs py-spy.

Usage: python benchmarks/book.py [FOLDER to keep the books in]
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from watch import bonebook

RATE = 10
FITTING = "sklearn|imblearn|xgboost|lightgbm|catboost|keras|tensorflow|lifelines|statsmodels|optuna"
LIBRARIES = "Libraries' fitting, prediction and feature extraction"
OTHER = "Tables, measures, the cache and starting kernels"
#: The first pattern that a sampled stack matches gives its kind. Waiting is no CPU time.
KINDS = (
    (r"(filelock/_api|selectors|connection|queues|threading)\.py:\d+\)$|_retrieve \(", None),
    ("_find_and_load|numba/core/", "Imports"),
    ("/matplotlib/|/seaborn/", "Drawing"),
    (r"helpers/learning/(tree_shap|imputation|elimination)|/fine_gray\.py", "Our own fitting"),
    (rf"site-packages/({FITTING}|shap|radiomics)/", LIBRARIES),
    (r"/(phantom|generator|hospital|insurer|mimic|kfrs/cohort)\.py", "Generators and SQL"),
    ("helpers/imaging/", "Naming, checking and measuring vertebrae"),
)


def report(command, cost):
    print(f"| {command} | {cost} | {sum(cost.cpu.values()) / cost.seconds:.2f} |", flush=True)
    print(cost.output, file=sys.stderr)


def shares(stacks, cpu):
    """Each process's CPU time, divided up as the samples of its working thread are."""
    samples = defaultdict(Counter)
    for line in stacks.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        if re.search(r"child\.py:\d+\);[^;]*kernel\.py|_process_worker", stack):
            pid = int(re.findall(r"process (\d+):", stack)[-1])
            frames = re.sub(r"process \d+:[^;]*;", "", stack)
            kind = next((kind for pattern, kind in KINDS if re.search(pattern, frames)), OTHER)
            samples[pid][kind] += int(count) * bool(kind)
    seconds = Counter()
    for pid, spent in cpu.items():
        kinds = +samples[pid] or Counter(["The command, the first imports and rendering"])
        seconds.update({kind: spent * n / kinds.total() for kind, n in kinds.items()})
    for kind, spent in seconds.most_common():
        print(f"| {kind} | {spent:.0f} s | {spent / seconds.total():.1%} |")


with tempfile.TemporaryDirectory() as temporary:
    folder = Path(sys.argv[1] if sys.argv[1:] else temporary)
    full, stacks, spies = folder / "full", folder / "stacks", []
    full.mkdir(parents=True)
    spy = f"py-spy record -s -i -r {RATE} -f raw --full-filenames --nonblocking".split()

    def profile(pid):
        spies.append(subprocess.Popen([*spy, "-o", stacks, "-p", str(pid)], stdout=sys.stderr))

    bonebook(folder / "first", "build", "--quick")  # numba compiles once after an install
    report("`build`, cold", bonebook(full, "build"))
    report("`build`, nothing changed", bonebook(full, "build"))
    for words in (
        ["diabetes/benchmark", "-p", "threshold", "0.3"],
        ["radiomics/models", "-p", "cutoff", "5"],
    ):
        report(f"`run {' '.join(words)}`, after the build", bonebook(full, "run", *words))
    report("`build --quick`, cold", bonebook(folder / "quick", "build", "--quick"))
    profiled = bonebook(folder / "profiled", "build", beside=profile)
    spies[0].wait()
    shares(stacks, profiled.cpu)
