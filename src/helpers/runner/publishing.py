"""Moves finished work into OUT, without touching a file that bonebook did not write.

Each folder that bonebook writes lists its files and their checksums in a manifest. A new version
is assembled beside it, takes over the user's own files, and replaces it by renaming.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from helpers.errors import InputError, listing
from helpers.fingerprint import checksum

MANIFEST = ".bonebook-manifest.json"


def manifest(folder: Path) -> dict[str, Any]:
    """What bonebook last wrote in a folder: its `key`, `command` and `files`."""
    try:
        return json.loads((folder / MANIFEST).read_bytes())
    except OSError, ValueError:
        return {"key": "", "files": {}}


def _files(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in found if path.name != MANIFEST)


def _beside(folder: Path, state: str) -> Path:
    return folder.with_name(f".{folder.name}.bonebook-{state}")


def _refuse(folder: Path, names: list[str]) -> None:
    if names:
        raise InputError(
            f"{folder} holds files that bonebook did not write, or that were edited since: "
            f"{listing(names)}. Move them, or choose another --out. Nothing there was changed."
        )


def _users_files(folder: Path) -> list[str]:
    written = manifest(folder)["files"]
    return [name for name in _files(folder) if written.get(name) != checksum(folder / name)]


def protect(inputs: list[Path], folders: list[Path]) -> None:
    """Refuse a command that would replace a file that it reads."""
    for folder in (folder.resolve() for folder in folders):
        for path in (path for path in inputs if path.is_relative_to(folder)):
            if path.relative_to(folder).as_posix() in manifest(folder)["files"]:
                raise InputError(
                    f"This run would replace its own input, {path}. Choose another --out."
                )


@contextmanager
def claimed(out: Path, folders: list[str], command: str) -> Iterator[None]:
    """Hold OUT for one command, and refuse at once what would be refused after the work."""
    for path in (out / name for name in folders):
        if blocker := next((p for p in (path, *path.parents) if p.is_file()), None):
            raise InputError(f"{blocker} is a file, where --out needs a folder.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / ".bonebook.lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another bonebook command is writing to {out}.") from None
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.") from None
    with lock:
        for folder in ((out / name).resolve() for name in folders):
            if _beside(folder, "old").exists() and not folder.exists():  # killed between renames
                _beside(folder, "old").rename(folder)
            sure = {"index.html", "results.json", "notebook.ipynb"} - set(manifest(folder)["files"])
            _refuse(folder, [name for name in sorted(sure) if (folder / name).exists()])
        if command != "build" and manifest(out / "html").get("command") == "build":
            raise InputError(f"{out} holds the built book. Give `{command}` another --out.")
        yield


def is_current(folder: Path, key: str) -> bool:
    """Whether the folder holds all that was written under this key, unedited."""
    written = manifest(folder)
    files = written["files"].items()
    return written["key"] == key and all(checksum(folder / name) == was for name, was in files)


def publish(sources: dict[Path, tuple[Path, str]], command: str) -> None:
    """Replace each destination by its (source, key). A refusal leaves all of them as they were."""
    sources = {folder.resolve(): source for folder, source in sources.items()}  # a link stays one
    kept = {folder: _users_files(folder) for folder in sources}
    for folder, (source, _) in sources.items():
        _refuse(folder, [name for name in kept[folder] if (source / name).exists()])

    for folder, (source, key) in sources.items():
        new = _beside(folder, "new")
        shutil.rmtree(new, ignore_errors=True)
        shutil.copytree(source, new)
        files = {name: checksum(new / name) for name in _files(new)}
        (new / MANIFEST).write_text(json.dumps({"key": key, "command": command, "files": files}))
        for name in kept[folder]:
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, new / name, follow_symlinks=False)
        if (new / "private").is_dir():
            (new / "private").chmod(0o700)

    for folder in sources:
        old = _beside(folder, "old")
        shutil.rmtree(old, ignore_errors=True)
        if folder.exists():
            folder.rename(old)
        _beside(folder, "new").rename(folder)
        shutil.rmtree(old, ignore_errors=True)


def withdraw(folders: list[Path]) -> None:
    """Remove what bonebook wrote in these folders. The user's own files stay."""
    for folder in (folder for folder in folders if (folder / MANIFEST).exists()):
        for name in {*_files(folder), MANIFEST} - set(_users_files(folder)):
            (folder / name).unlink()
        for inner in [*sorted(folder.rglob("*"), reverse=True), folder]:
            with suppress(OSError):  # only an empty folder goes
                inner.rmdir()
