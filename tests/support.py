"""What several test files need: paths, R's values, and the command line."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

from helpers.runner import cli

ROOT = Path(__file__).resolve().parents[1]
CASES = ROOT / "tests" / "cases"
SYNTHETIC = ROOT / "data" / "synthetic"
ORACLES = ROOT / "tests" / "oracles"
BIN = Path(sys.executable).parent
NO_PYRADIOMICS = (
    "" if find_spec("radiomics") else "pyradiomics is not installed: it needs a C compiler"
)


def lacking(reason):
    (pytest.fail if os.environ.get("BONEBOOK_REQUIRE_ALL") == "1" else pytest.skip)(reason)


def outside_folder():
    folder = Path(os.environ.get("BONEBOOK_TEST_DATA", "unset")).resolve()
    return folder if (folder / "realdata").is_dir() else None


def oracle(name):
    return json.loads((ORACLES / f"{name}.json").read_text())


def oracle_table(name):
    """R's input. Two of them are under other licences, and so live outside the project."""
    if (ORACLES / name).exists():
        return pd.read_csv(ORACLES / name)
    folder = outside_folder() or lacking(f"{name} needs BONEBOOK_TEST_DATA")
    return pd.read_csv(folder / "oracles" / name)


def _in_this_process(words):
    """The command's own `main`. All such calls share one fork server, and so its imports."""
    log = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with (
        patch.dict(os.environ),
        patch("sys.argv", ["bonebook", *words]),
        patch("signal.signal"),
        chdir(ROOT),
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        status = cli.main()
    log.seek(0)
    return status, log.read()


def bonebook(*words, cwd=None, status=0):
    """What a command prints. Given a `cwd`, or any command but `run`, it starts as from a shell."""
    words = [str(word) for word in words]
    if words[0] == "run" and cwd is None:
        # The other core has tests of its own, so workers would only add their imports.
        ended, log = _in_this_process([*words[:2], "--jobs", "1", *words[2:]])
    else:
        done = subprocess.run(
            [BIN / "bonebook", *words], cwd=cwd or ROOT, capture_output=True, text=True
        )
        ended, log = done.returncode, done.stdout + done.stderr
    if NO_PYRADIOMICS and "needs pyradiomics" in log:
        lacking(NO_PYRADIOMICS)
    assert ended == status, log
    return log


def results(out, chapter):
    if NO_PYRADIOMICS and chapter.startswith("radiomics"):
        lacking(NO_PYRADIOMICS)
    return json.loads((out / chapter / "results.json").read_text())


def outside_private(out):
    """Every byte that a run wrote where others may read it."""
    files = (p for p in out.rglob("*") if p.is_file() and "private" not in p.relative_to(out).parts)
    return b"".join(path.read_bytes() for path in files)


def advised(message, *answers):
    """The parameter file with which a refusal ends, with its blanks filled in order."""
    text = str(message).partition("Save the lines below")[2].partition("\n\n")[2]
    assert text.count(": ___") == len(answers), message
    for answer in answers:
        text = text.replace(": ___", f": {answer}", 1)
    return text
