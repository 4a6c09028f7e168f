"""Checksums of everything that a result can depend on."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import uuid
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from helpers import __version__
from helpers.errors import InputError
from helpers.locations import PACKAGE

# Reading a larger file would delay every rerun and refusal. Its change time, which no program
# can set back, stands in for its content.
LARGEST_READ = 256 * 2**20
GENERATED = {"__pycache__", "_build", "_book"}


def digest(*parts: object) -> str:
    """SHA-256 of plain values."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


def files_below(folder: Path) -> Iterator[Path]:
    """A folder's files in a fixed order, without hidden and generated ones."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in GENERATED)
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")


def checksum(path: Path) -> str:
    """A text that changes whenever the file, or anything in the folder, does."""
    if path.is_dir():
        files = [(file.relative_to(path).as_posix(), checksum(file)) for file in files_below(path)]
        return f"folder:{digest(files)}"
    if not path.is_file():
        return "absent"
    status = path.stat()
    if status.st_size > LARGEST_READ:
        return f"stat:{digest(status.st_size, status.st_mtime_ns, status.st_ctime_ns)}"
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def _stamps() -> list[tuple[Path, int]]:
    return [(file, file.stat().st_mtime_ns) for file in files_below(PACKAGE)]


_STAMPS, _STARTED = _stamps(), time.time()
#: The source of `helpers` when this process, or the one that it was forked from, began to load it.
SOURCE = checksum(PACKAGE)
EDITED = (
    "The source of helpers was edited after this run began. Run the command again, or restart the "
    "kernel in JupyterLab or the workers of a cluster."
)


def check_source() -> None:
    """Refuse to go on after an edit, since old code's results would be kept as the new code's."""
    if _stamps() != _STAMPS and checksum(PACKAGE) != SOURCE:
        raise InputError(EDITED)


@cache
def software() -> str:
    """The source of `helpers`, Python's version and every installed library's."""
    installed = {info.name for entry in sys.path for info in Path(entry).glob("*.dist-info")}
    return digest(SOURCE, sys.version, sorted(installed))


_INSTALLED = (
    str(PACKAGE),
    *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),
)


def is_own(module: ModuleType | None) -> bool:
    """Whether a module is the user's: neither Python's, nor an installed library's, nor ours."""
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or file.startswith(_INSTALLED) or "-packages" in file:
        return False
    # Not `__main__`, nor what TensorFlow generates in the temporary folder and deletes on exit.
    return os.path.isabs(file) and not getattr(module, "__name__", "").startswith("__")


def own_files() -> list[Path]:
    """The user's modules that are loaded, and their neighbours, which a function may yet import."""
    loaded = {Path(str(m.__file__)) for m in list(sys.modules.values()) if is_own(m)}
    return sorted(
        {*loaded, *(file for folder in {p.parent for p in loaded} for file in folder.glob("*.py"))}
    )


def own_code() -> str:
    """Changes with any of the user's modules.

    One that was edited since this process began may be loaded as it was before. Results then
    belong to this very loading of it, and no later process finds them.
    """
    loadings = [
        vars(module.__spec__).setdefault("bonebook_loading", uuid.uuid4())
        for module in list(sys.modules.values())
        if is_own(module)
        and module.__spec__
        and (file := Path(str(module.__file__))).exists()
        and file.stat().st_mtime > _STARTED
    ]
    return digest([(file, checksum(file)) for file in own_files()], loadings)


def edition(root: Path) -> str:
    """The version and, where the book is in a git checkout, its commit."""
    command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
    commit = ""
    if (root / ".git").exists() and shutil.which("git"):
        commit = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    return f"Bonebook {__version__}" + (f", commit {commit}" if commit else "")
