"""Correct for many tests. It needs no SciPy, which spares the process that renders that import."""

import math
from collections.abc import Sequence


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment. Undefined p-values stay undefined and do not count."""
    order = sorted((i for i, p in enumerate(p_values) if not math.isnan(p)), key=lambda i: p_values[i])
    adjusted, highest = [math.nan] * len(p_values), 0.0
    for rank, i in enumerate(order):
        adjusted[i] = highest = min(1.0, max(highest, (len(order) - rank) * p_values[i]))
    return adjusted
