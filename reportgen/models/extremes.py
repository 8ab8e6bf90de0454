"""Values so far from a column's others that, beside them, floating point cannot tell those others apart."""

import numpy as np

from reportgen.stats import Floats

SAMPLE_ROWS = 2_000
SPREADS = 1_000


def ordinary_range(columns: Floats, spreads: float = SPREADS) -> tuple[Floats, Floats]:
    """For each row of `columns`: limits that only such values pass, however many rows repeat them."""
    limits = np.tile([-np.inf, np.inf], (len(columns), 1))
    for at, column in enumerate(columns):
        if len(values := np.unique(column[:: 1 + len(column) // SAMPLE_ROWS])) > 4:
            low, high = np.quantile(values, [0.25, 0.75], method="nearest")
            limits[at] = low - spreads * (high - low), high + spreads * (high - low)
    return limits[:, :1], limits[:, 1:]


def standardise(columns: Floats) -> tuple[Floats, Floats]:
    """Give each row of `columns` mean 0 and variance 1, in place. Returns the means and the deviations."""
    # Dividing by a power of two is exact, and keeps the sums of squares from overflowing or vanishing.
    size = np.ldexp(0.5, np.frexp(np.maximum(columns.max(axis=1), -columns.min(axis=1)))[1])
    constant = columns.min(axis=1) == columns.max(axis=1)
    columns /= size[:, None]
    centre = columns.mean(axis=1)
    columns -= centre[:, None]
    scale = np.where(constant, np.inf, np.sqrt(np.einsum("ij,ij->i", columns, columns) / columns.shape[1]))
    columns /= scale[:, None]
    return centre * size, np.where(constant, 0, scale * size)
