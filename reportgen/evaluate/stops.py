"""The cutoffs at which counts are kept, for the cutoff figures and the explorer."""

import math
from decimal import Decimal

import numpy as np

from reportgen.core.scores import Scale
from reportgen.evaluate.printing import Printed, printed
from reportgen.evaluate.study import ModelView
from reportgen.stats.discrimination import hull_rates
from reportgen.stats.tally import Tally

SPREAD = 80
MOST_CORNERS = 100
MOST_ROUND_POINTS = 50
ROUND_POINTS_BETWEEN = (1e-9, 1e12)
ROUND_PROBABILITIES = [
    Decimal(number) / 10_000
    for number in (1, 2, 5, *range(10, 100, 10), *range(100, 2000, 100), *range(2000, 10_000, 500), 9900)
]


def _spread(scale: Scale, tally: Tally) -> list[Printed]:
    """Evenly along the ROC curve."""
    length = tally.tp[1:] / (tally.positives or 1) + tally.fp[1:] / (tally.negatives or 1)
    values = tally.values[np.unique(np.searchsorted(length, np.linspace(0, length[-1], SPREAD) * (1 - 1e-12)))]
    return [printed(scale, *pair, fewest=3) for pair in zip(values, [*values[1:], -np.inf], strict=True)]


def _corners(scale: Scale, tally: Tally) -> list[Printed]:
    """Those of the ROC curve's convex hull. Whatever the costs, the cheapest cutoff is one of them."""
    if not tally.has_both_classes:
        return []
    corners = np.flatnonzero(np.diff(hull_rates(tally)) < -1e-9)
    kept = corners[:: math.ceil(len(corners) / MOST_CORNERS) or 1]
    return [printed(scale, tally.values[at], tally.values[at + 1], fewest=3) for at in kept]


def _round_points(low: float, high: float) -> list[Decimal]:
    """The multiples of 1, 2 or 5 times a power of ten."""
    least, most = ROUND_POINTS_BETWEEN
    if not (low > -most and high < most and high - low > least):
        return []
    finest = Decimal(f"{(high - low) / MOST_ROUND_POINTS:.6g}")
    step = next(step for step in (Decimal(n).scaleb(finest.adjusted()) for n in (1, 2, 5, 10)) if step >= finest)
    return [step * times for times in range(math.floor(low / float(step)), math.ceil(high / float(step)) + 1)]


def _round(scale: Scale, tally: Tally) -> list[Printed]:
    low, high = sorted(map(float, scale.shown(tally.values[[0, -1]])))
    numbers = ROUND_PROBABILITIES if scale.is_probability else _round_points(low, high)
    return [
        Printed(format(number.normalize(), "f"), False, float(scale.from_shown(float(number))))
        for number in numbers
        if low <= float(number) <= high
    ]


def stops_of(view: ModelView, drawn: Tally) -> list[Printed]:
    """Strictest first."""
    stops = [
        *_spread(view.scale, drawn),
        *(stop for sample in view.samples.values() for stop in _corners(view.scale, sample.tally)),
        *_round(view.scale, drawn),
        *(choice.printed for choice in view.choices),
    ]
    return sorted({stop[:2]: stop for stop in stops}.values(), key=lambda stop: -stop.value)
