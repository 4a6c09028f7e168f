"""Finished runs of chapters, kept in the cache under all that they depend on."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from helpers.fingerprint import check_source, checksum, digest, software
from helpers.locations import READ_FILES, cache_root, private_folder
from helpers.runner.chapters import Run
from helpers.runner.declarations import is_database


@dataclass(frozen=True)
class Outcome:
    """A run's folder in the cache, or the reason that there is none."""

    run: Run
    folder: Path
    failure: str = ""

    @classmethod
    def of(cls, run: Run) -> "Outcome":
        """Where this run is, or will be."""
        chapter = run.chapter
        inputs = [uuid.uuid4() if is_database(x) else checksum(Path(x)) for x in run.locations]
        sources = checksum(chapter.script), checksum(chapter.root / "data"), software()
        key = digest(chapter.name, run.values, run.quick, inputs, sources)
        return cls(run, private_folder(cache_root() / "chapters") / key[:40])

    @property
    def key(self) -> str:
        """Differs whenever the chapter was executed anew."""
        return digest(self.folder.name, checksum(self.folder / "notebook.ipynb"))

    @property
    def is_current(self) -> bool:
        listed = self.folder / READ_FILES
        read = json.loads(listed.read_text()) if listed.exists() else {}
        return self.folder.exists() and all(
            checksum(Path(path)) == was for path, was in read.items()
        )

    def locked(self) -> FileLock:
        """Held while writing, so that two commands do not execute the same run."""
        return FileLock(self.folder.with_suffix(".lock"))

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """An empty folder that becomes the cache's entry only if it is finished."""
        partial = self.folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            yield partial
            check_source()
            shutil.rmtree(self.folder, ignore_errors=True)
            partial.rename(self.folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
