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


def standardise(columns: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Give each row of `columns` mean 0 and variance 1, in place. Returns the means and the deviations."""
    # Dividing by a power of two is exact, and keeps the sums of squares from overflowing or vanishing.
    lowest, highest = columns.min(axis=1), columns.max(axis=1)
    size, constant = np.ldexp(0.5, np.frexp(np.maximum(highest, -lowest))[1]), lowest == highest
    columns /= size[:, None]
    centre = columns.mean(axis=1) if weights is None else columns @ weights / weights.sum()
    columns -= centre[:, None]
    if weights is None:
        variance = np.einsum("ij,ij->i", columns, columns) / columns.shape[1]
    else:
        variance = np.einsum("ij,ij,j->i", columns, columns, weights / weights.sum())
    scale = np.where(constant, np.inf, np.sqrt(variance))
    columns /= scale[:, None]
    return centre * size, np.where(constant, 0, scale * size)
