"""What a criterion asks of a cutoff.

A goal has a value, where more is better, and a ceiling over a box of (tp, fp) counts. The ceiling lets
the bootstrap skip the stretches of the ROC curve that cannot hold the optimum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from reportgen.stats.confusion import Confusion

Measure = Callable[[Confusion], Any]
Corner = Callable[[bool, bool], Confusion]
"""The corner of a box with the most (or least) tp, and the most (or least) fp."""


def _extremes(measure: Measure, corner: Corner) -> tuple[Any, Any]:
    values = [measure(corner(tp, fp)) for tp in (False, True) for fp in (False, True)]
    return reduce(np.minimum, values), reduce(np.maximum, values)


@dataclass(frozen=True)
class Rising:
    """Maximise a measure that rises with tp and falls with fp."""

    measure: Measure

    def value(self, counts: Confusion) -> Any:
        return self.measure(counts)

    def ceiling(self, corner: Corner) -> Any:
        return self.measure(corner(True, False))


class Falling(Rising):
    """Minimise a measure that falls with tp and rises with fp."""

    def value(self, counts: Confusion) -> Any:
        return -self.measure(counts)

    def ceiling(self, corner: Corner) -> Any:
        return self.value(corner(True, False))


class BestAtCorner(Rising):
    """Maximise a measure that is highest at some corner of any box."""

    def ceiling(self, corner: Corner) -> Any:
        return _extremes(self.measure, corner)[1]


@dataclass(frozen=True)
class Nearest:
    """Bring two measures together. Each must be monotone in tp and in fp."""

    first: Measure
    second: Measure

    def value(self, counts: Confusion) -> Any:
        return -np.abs(self.first(counts) - self.second(counts))

    def ceiling(self, corner: Corner) -> Any:
        (low, high), (other_low, other_high) = _extremes(self.first, corner), _extremes(self.second, corner)
        return -np.maximum(np.maximum(low - other_high, other_low - high), 0)


Goal = Rising | Nearest


@dataclass(frozen=True)
class Rule:
    """Goals in order, each breaking the ties of the one before, among cutoffs where every `needs` is at least 0."""

    goals: Sequence[Goal]
    needs: Sequence[Goal] = ()
    cost_ratio: Callable[[float], float] | None = None
    """From the prevalence: how many false alarms weigh as much as one miss, where the rule fixes that."""

    @property
    def minimises(self) -> bool:
        return isinstance(self.goals[0], Falling | Nearest)
