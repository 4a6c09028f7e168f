"""The cache of costly steps, shared by chapters that run at the same time."""

import contextlib
import copy
import functools
import hashlib
import inspect
import io
import math
import os
import pickle
import types
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from helpers.errors import InputError
from helpers.fingerprint import EDITED, SOURCE, check_source, checksum, digest, software
from helpers.locations import book_root, cache_root, private_folder

P = ParamSpec("P")
R = TypeVar("R")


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
        return None


def _hash(value: object) -> str:
    buffer = io.BytesIO()
    pickler = _ByValue(buffer, protocol=5)
    pickler.fast = True  # no memo, so object identity cannot change the bytes
    pickler.dump(value)
    return hashlib.sha256(buffer.getvalue()).hexdigest()


def _steps() -> Path:
    return private_folder(cache_root() / "steps")


class cached(Generic[P, R]):
    """Decorates a pure function, so that each set of arguments is computed only once.

    The key holds the arguments (a `Path` by its content), the source of `helpers`, the book's
    `data/` and the library versions. A second process that asks meanwhile waits for the first.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        _refuse_notebook_code(function)
        self.function: Callable[..., R] = function
        functools.update_wrapper(self, function)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        [entry] = self.entries([args], **kwargs)
        with self._locked(entry):
            if not entry.exists():
                self.store(entry, self.function(*args, **kwargs))
            return self.load(entry)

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
        return self.function.__module__, software(), checksum(book_root() / "data")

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

    def offer(self, result: R, *args: Any) -> None:
        """Keep what the function would return for `args`, because it was found along the way."""
        self.store(self.entries([args])[0], result)

    def offer_if_best(self, result: R, *args: Any, score: float, contest: object) -> None:
        """The same, for results too large to keep them all. Of each contest, only the best stays."""
        record = _steps() / f"best-{digest(self._context(), _hash(contest))[:40]}"
        with self._locked(record):
            best, beaten = self.load(record) if record.exists() else (-math.inf, None)
            if score > best:
                [entry] = self.entries([args])
                self.store(entry, result)
                self.store(record, (score, entry.name))
                if beaten and beaten != entry.name:
                    with self._locked(_steps() / beaten):
                        (_steps() / beaten).unlink(missing_ok=True)

    def store(self, entry: Path, result: object) -> None:
        """Write an entry whole or not at all."""
        partial = entry.with_suffix(f".{os.getpid()}.partial")
        with partial.open("wb") as file:
            pickle.dump(result, file, protocol=5)
        partial.replace(entry)

    def load(self, entry: Path) -> Any:
        """Read an entry. Only this class writes them, in a folder closed to other users."""
        with entry.open("rb") as file:
            return pickle.load(file)


@cached
def fit_once(estimator: Any, *data: Any, **options: Any) -> Any:
    """A copy of the estimator after `fit(*data, **options)`. A rerun reads it from the cache."""
    fitted = copy.deepcopy(estimator)
    fitted.fit(*data, **options)
    return fitted
