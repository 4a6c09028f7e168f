"""An estimate with each person's influence on it, from which all intervals follow."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from helpers.arrays import Floats
from helpers.survival.incidence import Z95

COLUMNS = ["estimate", "se", "low", "high"]


@dataclass(frozen=True)
class Estimate:
    """To first order, the error of `value` is the mean of `influence`.

    Two models judged on the same people are compared by subtracting their influences.
    """

    value: float
    influence: Floats

    @property
    def se(self) -> float:
        return float(self.influence.std(ddof=1) / np.sqrt(len(self.influence)))

    def __add__(self, other: Estimate) -> Estimate:
        return Estimate(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.influence - other.influence)

    def __truediv__(self, other: Estimate) -> Estimate:
        ratio = self.value / other.value if other.value else np.nan
        return Estimate(ratio, (self.influence - ratio * other.influence) / (other.value or np.nan))

    def row(self, least: float = -np.inf, most: float = np.inf) -> list[float]:
        return wald(self.value, self.se, least, most)

    def tested(self) -> list[float]:
        """The row, and the two-sided p-value against zero."""
        se = self.se
        p = 2 * special.ndtr(-abs(self.value) / se) if se else float(self.value == 0)
        return [*wald(self.value, se), p]


def wald(value: float, se: float, least: float = -np.inf, most: float = np.inf) -> list[float]:
    """Estimate, standard error and the ends of the 95% interval."""
    return [value, se, max(value - Z95 * se, least), min(value + Z95 * se, most)]


def on_logit_scale(value: float, se: float) -> list[float]:
    """The same for a share, with an interval that stays between 0 and 1."""
    if not 0 < value < 1:
        return [value, se, value, value]
    width = Z95 * se / (value * (1 - value))
    return [value, se, *special.expit(special.logit(value) + np.array([-width, width]))]
