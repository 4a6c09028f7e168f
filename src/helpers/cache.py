"""The cache of costly steps, shared by chapters that run at the same time."""

import contextlib
import copy
import functools
import hashlib
import inspect
import io
import os
import pickle
import sys
import types
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from helpers.errors import InputError
from helpers.fingerprint import (
    EDITED,
    SOURCE,
    check_source,
    checksum,
    digest,
    is_own,
    own_code,
    software,
)
from helpers.locations import book_root, cache_root, private_folder


def _refuse_notebook_code(obj: object) -> None:
    if isinstance(obj, type | types.FunctionType) and obj.__module__ == "__main__":
        raise TypeError(
            f"{obj.__qualname__} is defined in a notebook, where an edit would go unnoticed. A cached "
            "step belongs in helpers, and takes plain values, an unfitted estimator or a Keras config."
        )


class _ByValue(pickle.Pickler):
    """Writes equal arguments as equal bytes, whatever their layout in memory."""

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, pd.DataFrame):
            return ["frame", obj.index, [column for _, column in obj.items()]]
        if isinstance(obj, pd.Series | pd.Index):
            index = obj.index if isinstance(obj, pd.Series) else None
            levels = list(obj.dtype.categories) if obj.dtype == "category" else None
            return ["series", obj.name, str(obj.dtype), levels, index, obj.to_numpy()]
        if isinstance(obj, np.ndarray):
            if obj.dtype == object:
                return ["objects", obj.tolist()]
            return [str(obj.dtype), obj.shape, hashlib.sha256(obj.tobytes()).hexdigest()]
        if isinstance(obj, Path):
            return ["path", str(obj), checksum(obj)]
        _refuse_notebook_code(obj)
        if isinstance(obj, type | types.FunctionType) and is_own(sys.modules.get(obj.__module__)):
            return ["own", obj.__module__, obj.__qualname__, own_code()]
        return None


def _hash(value: object) -> str:
    buffer = io.BytesIO()
    pickler = _ByValue(buffer, protocol=5)
    pickler.fast = True  # no memo, so object identity cannot change the bytes
    pickler.dump(value)
    return hashlib.sha256(buffer.getvalue()).hexdigest()


def _steps() -> Path:
    return private_folder(cache_root() / "steps")


class cached[**P, R]:
    """Decorates a pure function, so that each set of arguments is computed only once.

    The key holds the arguments (a `Path` by its content), the source of `helpers`, the book's
    `data/`, the library versions and any module of the user's that is involved. A second process
    that asks meanwhile waits for the first. A damaged entry is computed again.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        _refuse_notebook_code(function)
        self.function: Callable[..., R] = function
        functools.update_wrapper(self, function)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        [entry] = self.entries([args], **kwargs)
        return self.result(entry, lambda: self.function(*args, **kwargs))

    def result(self, entry: Path, compute: Callable[[], R]) -> R:
        """What an entry holds, once it is there and whole."""
        with self._locked(entry):
            with contextlib.suppress(OSError):
                held = memoryview(entry.read_bytes())
                if len(held) > 4 and held[:4] == zlib.crc32(held[4:]).to_bytes(4):
                    return pickle.loads(held[4:])  # only `store` writes here, in a private folder
            return pickle.loads(self.store(entry, compute()))

    def entries(self, calls: Iterable[tuple[Any, ...]], /, **kwargs: Any) -> list[Path]:
        """For each call's arguments, the file that holds or will hold the result."""
        signature, folder, context = inspect.signature(self.function), _steps(), self._context()
        hashed: dict[int, tuple[object, str]] = {}  # calls often share a large argument

        def entry(args: tuple[Any, ...]) -> Path:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            for value in bound.arguments.values():
                if id(value) not in hashed:
                    hashed[id(value)] = value, _hash(value)
            key = digest(context, [hashed[id(value)][1] for value in bound.arguments.values()])
            return folder / f"{self.function.__name__}-{key[:40]}"

        return [entry(args) for args in calls]

    def _context(self) -> tuple[str, ...]:
        check_source()
        own = own_code() if is_own(sys.modules.get(self.function.__module__)) else ""
        name = f"{self.function.__module__}.{self.function.__qualname__}"
        return name, own, software(), checksum(book_root() / "data")

    def _locked(self, entry: Path, patience: float = -1) -> FileLock:
        return FileLock(entry.with_suffix(".lock"), timeout=patience)

    def fill(self, entry: Path, patience: float, args: tuple[Any, ...], source: str) -> None:
        """Compute a missing entry, unless another process holds it for over `patience` seconds.

        `source` is that of the process which named the entry.
        """
        with contextlib.suppress(Timeout), self._locked(entry, patience):
            if not entry.exists():
                if source != SOURCE:  # this worker began after an edit
                    raise InputError(EDITED)
                self.store(entry, self.function(*args))

    def store(self, entry: Path, result: object) -> bytes:
        """Write an entry whole or not at all, behind its checksum."""
        partial, held = entry.with_suffix(f".{os.getpid()}.partial"), pickle.dumps(result, 5)
        with partial.open("wb") as file:
            file.writelines([zlib.crc32(held).to_bytes(4), held])
        partial.replace(entry)
        return held


@cached
def fit_once(estimator: Any, *data: Any, **options: Any) -> Any:
    """A copy of the estimator after `fit(*data, **options)`. A rerun reads it from the cache."""
    fitted = copy.deepcopy(estimator)
    fitted.fit(*data, **options)
    return fitted
