"""Pure functions on arrays. An undefined figure is NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Z95 = 1.959963984540054
CHANCE = 0.5
"""The AUC of a coin toss."""
ALPHA = 0.05
"""What an interval leaves out. The level of the tests behind findings is in `Policy`."""


def ratio(top: Any, bottom: Any) -> Any:
    """top / bottom, and NaN where bottom is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom == 0, np.nan, np.true_divide(top, bottom))[()]


def as_positions(at: Any) -> Any:
    """NumPy takes ten times as long to select by an irregular mask."""
    return np.flatnonzero(at) if isinstance(at, np.ndarray) and at.dtype.kind == "b" else at
