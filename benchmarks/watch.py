"""Runs a command, and measures its wall time, CPU time and peak memory over all its processes."""

import contextlib
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    #: CPU seconds, by process number.
    cpu: dict[int, float]
    gigabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s | {self.gigabytes:.2f} GB"


def watch(*command: object, beside=lambda pid: None, **environment: str) -> Cost:
    """`beside` is called with the command's process number, such as to attach a profiler.

    Memory is read once a second, and pages that processes share count once.
    """
    start, peak, cpu = time.perf_counter(), 0, {}
    words = [str(word) for word in command]
    process = psutil.Popen(words, env=os.environ | environment, stdout=subprocess.PIPE, text=True)
    beside(process.pid)
    ticks = 0
    while process.poll() is None:
        memory, ticks = 0, ticks + 1
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            if ticks % 10 == 1:  # this takes the kernel long enough to slow the command
                memory = sum(each.memory_full_info().pss for each in family)
        for each in family:
            with contextlib.suppress(psutil.Error):
                cpu[each.pid] = sum(each.cpu_times()[:2])
        peak = max(peak, memory)
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode:
        raise SystemExit(f"{' '.join(words)} failed")
    return Cost(time.perf_counter() - start, cpu, peak / 1e9, process.stdout.read())


def bonebook(folder, command, *words, seeded=True, **options):
    """The cost of a command on a seed that no chapter uses, with its cache and output in `folder`."""
    program = Path(sys.executable).with_name("bonebook")
    ending = ["-p", "seed", "901"] * seeded + ["--out", f"{folder}/{command}"]
    return watch(program, command, *words, *ending, BONEBOOK_CACHE=str(folder), **options)
