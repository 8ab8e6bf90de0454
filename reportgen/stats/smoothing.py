"""The smooth calibration curve: R's lowess without robustness steps, on weighted points."""

from typing import NamedTuple

import numpy as np

from reportgen.stats import Floats, Ints

SPAN = 2 / 3
# As in R, the curve is fitted about so often across the range, and is straight in between.
STEP = 0.01
MOST_POINTS = 1_000
LEAST_RISK = 0.05


class Smooth(NamedTuple):
    x: Floats
    y: Floats
    variance: Floats
    """For one unit of weight as one independent case."""


def _thinned(x: Floats, events: Floats, rows: Floats) -> Floats:
    """Neighbours are pooled, evenly by rank and by value, so that the tails keep their detail."""
    if len(x) <= MOST_POINTS:
        return np.array([x, events, rows])
    steps, below = np.linspace(0, 1, MOST_POINTS // 2), np.cumsum(rows)
    by_rank, by_value = (
        np.searchsorted(below, steps * below[-1] * (1 - 1e-12)),
        np.searchsorted(x, x[0] + steps * (x[-1] - x[0])),
    )
    starts = np.unique(np.concatenate([by_rank, by_value, [0, 1]]).clip(0, len(x) - 1))
    total, events, rows = (np.add.reduceat(part, starts) for part in (x * rows, events, rows))
    return np.array([total / rows, events, rows])


def _anchors(x: Floats) -> Ints:
    at, reach = [0], np.searchsorted(x, x + STEP * (x[-1] - x[0]), side="right") - 1
    while at[-1] < len(x) - 1:
        at.append(max(reach[at[-1]], at[-1] + 1))
    return np.array(at)


def _half_widths(x: Floats, rows: Floats, centres: Floats, mass: float) -> Floats:
    """Of the narrowest window around each centre that holds so much weight."""
    below = np.cumsum(rows)
    ends = np.searchsorted(below, (below - rows + mass) * (1 - 1e-12))
    lows, highs = x[ends < len(x)], x[ends[ends < len(x)]]
    near = (np.searchsorted((lows + highs) / 2, centres) + np.array([[-1], [0]])).clip(0, len(lows) - 1)
    return np.maximum(centres - lows[near], highs[near] - centres).min(axis=0)


def lowess(x: Floats, events: Floats, rows: Floats, mass: float) -> Smooth:
    """`x` rises, and `mass` is the weight in each window."""
    x, events, rows = _thinned(x, events, rows)
    centres = x[_anchors(x)]
    offsets, widths = x - centres[:, None], _half_widths(x, rows, centres, mass)
    nearness = 1 - np.minimum(np.abs(offsets) / np.maximum(widths, 1e-300)[:, None], 1) ** 3
    kernel = nearness * nearness * nearness
    kernel /= (kernel @ rows)[:, None]
    mean = (kernel * offsets) @ rows
    offsets -= mean[:, None]
    spread = (kernel * offsets * offsets) @ rows
    # A window whose points hardly spread gets their mean, not a line.
    tilt = np.where(np.sqrt(spread) > 0.001 * (x[-1] - x[0]), -mean / np.maximum(spread, 1e-300), 0)
    kernel *= 1 + tilt[:, None] * offsets
    fitted = kernel @ events
    # Where the curve touches 0 or 1, its band must not close.
    least = LEAST_RISK * min(events.sum(), (rows - events).sum()) / rows.sum()
    risk = np.interp(x, centres, fitted).clip(least, 1 - least)
    return Smooth(centres, fitted, (kernel * kernel) @ (rows * risk * (1 - risk)))
