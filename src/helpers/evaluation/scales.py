"""The scales on which a risk enters a regression, and the spline that lets its line bend."""

import numpy as np

from helpers.arrays import Floats

#: For each number of knots, the share of the values below the first (Harrell, 2015).
OUTER_KNOT = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}


def margin_of(risk: Floats) -> float:
    """Stands in for risks of exactly 0 and 1, whose logits are infinite."""
    distance = np.minimum(risk, 1 - risk)
    return max(float(distance[distance > 0].min(initial=0.01)) / 2, 1e-15)


def logit(risk: Floats, margin: float) -> Floats:
    within = np.clip(risk, margin, 1 - margin)
    return np.log(within / (1 - within))


def log_hazard(risk: Floats, margin: float) -> Floats:
    """log(-log(1 - risk)), on which a proportional hazards model is a straight line."""
    return np.log(-np.log1p(-np.clip(risk, margin, 1 - margin)))


def knots_of(values: Floats, count: int) -> Floats:
    """Evenly spaced centiles. Values with too few levels to bend a line get none."""
    shares = np.linspace(OUTER_KNOT[count], 1 - OUTER_KNOT[count], count)
    ordered = np.sort(values)
    knots = np.unique(np.quantile(ordered, shares))
    return knots if 3 <= len(knots) <= 1 + np.count_nonzero(np.diff(ordered)) else knots[:0]


def spline(values: Floats, knots: Floats) -> Floats:
    """A restricted cubic spline, one row a term. It is straight beyond the outer knots."""
    if not len(knots):
        return values[None, :]
    past = np.maximum(values - knots[:, None], 0) / (knots[-1] - knots[0])
    cubes = past * past * past
    share = ((knots[-1] - knots[:-2]) / (knots[-1] - knots[-2]))[:, None]
    return np.vstack([values, cubes[:-2] - share * cubes[-2] + (share - 1) * cubes[-1]])
