"""Names for the types of NumPy array that the methods pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

BLOCK = 2048  # rows whose products stay in the processor's cache


def weighted_gram(x: Floats, weights: Floats) -> Floats:
    """X' diag(w) X, without a second copy of X."""
    gram = np.zeros((x.shape[1], x.shape[1]))
    order: Any = "C" if x.shape[1] < 6 else "K"  # NumPy is slow along a short axis
    for start in range(0, len(x), BLOCK):
        block = x[start : start + BLOCK]
        gram += np.multiply(block.T, weights[start : start + BLOCK], order=order) @ block
    return gram
