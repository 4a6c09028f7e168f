"""Runs every benchmark of docs/performance.md, one after another. Keep the machine idle meanwhile.

Any arguments go to chapters.py, which needs the folders of open data.
"""

import subprocess
import sys
from pathlib import Path

failed = []
for name in (
    "diabetes",
    "survival",
    "development",
    "dubbo",
    "ct",
    "tables",
    "functions",
    "mimic",
    "book",
    "chapters",
):
    print(f"\n## {name}", flush=True)
    script, folders = Path(__file__).with_name(f"{name}.py"), sys.argv[1:] * (name == "chapters")
    if subprocess.run([sys.executable, script, *folders]).returncode:
        failed.append(name)
if failed:
    sys.exit(f"These did not finish: {', '.join(failed)}")
