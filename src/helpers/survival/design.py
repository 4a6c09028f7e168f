"""From a frame and a formula to a matrix that a regression can be fitted on."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from helpers.arrays import Floats
from helpers.errors import EstimationError, InputError, listing
from helpers.survival.follow_up import refuse


def _check_columns(frame: pd.DataFrame, names: list[str]) -> None:
    if absent := [name for name in names if name not in frame]:
        raise InputError(f"There is no column {listing(map(repr, absent))}.")
    for name in names:
        refuse(frame[name].isna().to_numpy(), f"{name!r} is missing")


class Design:
    """Remembers how a frame became columns, so that new rows are coded in the same way."""

    def __init__(self, frame: pd.DataFrame, formula: str | None) -> None:
        self.spec: Any = None
        self.names = list(frame.columns)
        self.formula = formula
        if formula is None and not all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
            self.formula = " + ".join(f"`{name}`" for name in frame)

    def matrix(self, frame: pd.DataFrame) -> Floats:
        """One row a person and one column a coefficient, with no intercept."""
        values = self._plain(frame) if self.formula is None else self._by_formula(frame)
        if not self.names:
            raise InputError("The model has no covariates.")
        if not np.isfinite(values.sum()):
            for name, column in zip(self.names, values.T, strict=True):
                refuse(~np.isfinite(column), f"{name!r} is missing or infinite")
        return values

    def _plain(self, frame: pd.DataFrame) -> Floats:
        if not set(self.names) <= set(frame):
            _check_columns(frame, self.names)
        chosen = frame if list(frame.columns) == self.names else frame[self.names]
        return chosen.to_numpy(float, na_value=np.nan)

    def _by_formula(self, frame: pd.DataFrame) -> Floats:
        from formulaic import Formula
        from formulaic.errors import DataMismatchWarning, FormulaicError

        try:
            formula = Formula(self.formula)
            _check_columns(frame, sorted(formula.required_variables))
            with warnings.catch_warnings():
                warnings.simplefilter("error", DataMismatchWarning)
                built = (self.spec or formula).get_model_matrix(frame, na_action="ignore")
        except (FormulaicError, DataMismatchWarning) as error:
            raise InputError(
                f"The formula {self.formula!r} does not fit the data: {error}"
            ) from None
        self.spec = built.model_spec
        self.names = [name for name in built.columns if name != "Intercept"]
        return built[self.names].to_numpy(float)


def check_identified(gram: Floats, means: Floats, names: list[str]) -> None:
    """Refuse constant and collinear columns, given the mean cross-products of centred columns."""
    spread = np.sqrt(np.maximum(np.diag(gram), 0))
    if (constant := spread <= 1e-10 * np.abs(means)).any():
        raise EstimationError(
            f"{listing(map(repr, np.array(names)[constant].tolist()))} is constant, "
            "so it has no effect to estimate."
        )
    sizes, directions = np.linalg.eigh(gram / np.outer(spread, spread))
    if sizes[0] < 1e-10:
        involved = np.array(names)[np.abs(directions[:, 0]) > 1e-4].tolist()
        raise EstimationError(f"{listing(map(repr, involved))} are collinear. Drop one of them.")
