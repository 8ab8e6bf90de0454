"""Restricted cubic splines, with the knots that rms takes by default."""

import numpy as np

from reportgen.stats import Floats
from reportgen.stats.cases import Cases

# An end value with this share of the cases, where no inner one has it, gets a knot just inside it.
PILED = 0.05
SMALL_SAMPLE, CASES_OUTSIDE = 100, 5


def knots_of(values: Floats, cases: Cases, wanted: int) -> Floats:
    """Tied quantiles give fewer than are wanted."""
    distinct, positions = np.unique(values, return_inverse=True)
    if len(distinct) - 2 <= wanted:
        return distinct[1:-1]
    piled = cases.totals(positions, len(distinct)) >= PILED * cases.total()
    low, high = (bool(piled[end] and not piled[1:-1].any()) for end in (0, -1))
    inside = (positions >= 2 * low) & (positions < len(distinct) - 2 * high)
    values, cases, left = values[inside], cases[inside], wanted - low - high
    outer = 0.1 if wanted == 3 else 0.05 if wanted <= 6 else 0.025
    knots = cases.interpolated(values, np.linspace(outer if left > 2 else 0.5, 1 - outer, left))
    if left > 1 and 2 * CASES_OUTSIDE < (n := cases.uncertainty.draws) < SMALL_SAMPLE:
        fifth, fifth_last = cases.quantiles(values, np.array([CASES_OUTSIDE, n + 1 - CASES_OUTSIDE]) / n)
        knots[[0, -1]] = knots[0] if low else fifth, knots[-1] if high else fifth_last
    return np.unique([*distinct[1:2][: int(low)], *knots, *distinct[-2:-1][: int(high)]])


def mix_of(knots: Floats) -> Floats:
    """Each column of the basis, in terms of x and of the cube of its part above each knot."""
    inner, (before_last, last) = knots[:-2], knots[-2:]
    tails = np.column_stack([inner - last, before_last - inner]) / (last - before_last)
    mix = np.zeros((len(knots) - 1, len(knots) + 1))
    mix[0, 0], mix[1:, 1:] = 1, np.hstack([np.eye(len(inner)), tails]) / (last - knots[0]) ** 2
    return mix


def basis(values: Floats, knots: Floats) -> Floats:
    parts = np.maximum(values - knots[:, None], 0)
    return mix_of(knots) @ np.vstack([values, parts * parts * parts])
