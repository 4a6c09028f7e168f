"""Finished runs of chapters, kept in the cache under all that they depend on."""

import contextlib
import json
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from helpers.declarations import is_database
from helpers.fingerprint import check_source, checksum, digest, software
from helpers.locations import READ_FILES, cache_root, private_folder
from helpers.runner.planning import Run
from helpers.runner.stops import Stop


@dataclass(frozen=True)
class Execution:
    """A run's folder in the cache, or the reason that there is none."""

    run: Run
    folder: Path
    stop: Stop | None = None

    @classmethod
    def of(cls, run: Run) -> Execution:
        """Where this run is, or will be."""
        chapter = run.chapter
        named = chapter.locations(run.values)
        inputs = [uuid.uuid4() if is_database(x) else checksum(Path(x)) for x in named]
        sources = checksum(chapter.script), checksum(chapter.root / "data"), software()
        key = digest(chapter.name, run.values, run.quick, inputs, sources)
        return cls(run, private_folder(cache_root() / "chapters") / key[:40])

    @property
    def key(self) -> str:
        """Differs whenever the chapter was executed anew."""
        return digest(self.folder.name, checksum(self.folder / "notebook.ipynb"))

    @property
    def _seal(self) -> tuple[str, dict[str, str]]:
        return json.loads(self.folder.with_suffix(".seal").read_bytes())

    @property
    def read(self) -> dict[str, str]:
        """The checksum of each file that the chapter read."""
        return self._seal[1]

    @property
    def is_current(self) -> bool:
        """Whether the entry is as it was written, and so is every file that the chapter read."""
        with contextlib.suppress(OSError, ValueError):
            whole = self.folder.is_dir() and self._seal[0] == checksum(self.folder)
            return whole and all(checksum(Path(path)) == was for path, was in self.read.items())
        return False

    def locked(self) -> FileLock:
        """Held while writing, so that two commands do not execute the same run."""
        return FileLock(self.folder.with_suffix(".lock"))

    @contextlib.contextmanager
    def writing(self) -> Iterator[Path]:
        """An empty folder that becomes the cache's entry only if it is finished."""
        partial = self.folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            yield partial
            check_source()
            listed = partial / READ_FILES
            read = json.loads(listed.read_bytes()) if listed.exists() else {}
            listed.unlink(missing_ok=True)
            self.folder.with_suffix(".seal").unlink(missing_ok=True)
            shutil.rmtree(self.folder, ignore_errors=True)
            partial.rename(self.folder)
            self.folder.with_suffix(".seal").write_text(json.dumps([checksum(self.folder), read]))
        finally:
            shutil.rmtree(partial, ignore_errors=True)
