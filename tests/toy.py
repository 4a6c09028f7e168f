"""A two-chapter book that runs in seconds, for testing the runner."""

import shutil

from support import ROOT

HEADER = """# %% [markdown]
# # {title}

# %%
from typing import Annotated, Literal

from helpers.parameters import Between, Location
"""
FIRST = """
# %% tags=["parameters"]
# How many.
n: Annotated[int, Between(1, 100)] = 10
label: str = "plain"  # Free text.
colour: Literal["red", "green"] = "red"
names: list[str] = []
data: Location = ""

# %%
import json, os, pathlib

import numpy as np

from helpers import evaluation

if label == "fail" or n == 13:
    raise RuntimeError("unlucky")
if label == "die":
    os.kill(os.getpid(), 9)
found = {"n": n, "label": label, "names": names, "here": os.listdir(), "text": data and open(data).read()}
out = pathlib.Path(os.environ["BONEBOOK_OUT"])
(out / "results.json").write_text(json.dumps(found))
left_open = open(out / "draw.txt", "w")
left_open.write(str(np.random.random()));
"""
SECOND = """
# %% tags=["parameters"]
n: Annotated[int, Between(1, 100)] = 10
# A file to write the process numbers to, before hanging.
hang: str = ""

# %%
import os, time

if hang:
    from helpers.parallel import starmap

    os.environ["BONEBOOK_JOBS"] = "2"
    starmap(time.sleep, [(0,), (0,)])
    open(hang, "w").write(str(os.getpid()))
    starmap(time.sleep, [(600,), (600,)])
"""


def toy_book(folder):
    for name in ("notebooks/part", "docs", "data/published", "book"):
        (folder / name).mkdir(parents=True)
    shutil.copy(ROOT / "_config.yml", folder)
    shutil.copytree(ROOT / "book/_static", folder / "book/_static")
    shutil.copy(ROOT / "book/references.bib", folder / "book")
    (folder / "book/index.md").write_text("# Toy\n")
    (folder / "_toc.yml").write_text(
        "format: jb-book\nroot: book/index\nchapters:\n"
        "  - file: notebooks/part/first\n  - file: notebooks/part/second\n"
    )
    (folder / "notebooks/part/first.py").write_text(HEADER.format(title="First") + FIRST)
    (folder / "notebooks/part/second.py").write_text(HEADER.format(title="Second") + SECOND)
    (folder / "notebooks/part/quick.yml").write_text("n: 2\n")
    return folder
