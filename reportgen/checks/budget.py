"""One error budget for all the tests of a model: the chance that a sound one fails any of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr


@dataclass
class Test:
    p_value: float | None
    is_material: bool
    material_by_chance: float = 1
    """How often a sound model would show a material gap here. The test can never cost more."""
    failed: bool = False


@dataclass
class Inquiry:
    """Tests of one kind of fault. They share its part of the budget, however many they are."""

    tests: Sequence[Test]
    conclude: Callable[[], None]
    """Raises the findings, once some test has failed."""
    weight: float = 1


def beyond(error: float | None, *gaps: float) -> float:
    """The chance that a normal error passes any of these gaps, each on a side of its own."""
    return sum(float(ndtr(-abs(gap) / error)) for gap in gaps) if error and math.isfinite(error) else 1


def _levels(weights: np.ndarray, caps: np.ndarray, budget: float) -> np.ndarray:
    """Bonferroni's levels, raised by what the tests that chance can hardly make material leave unspent."""

    def overspent(scale: float) -> float:
        return float(np.minimum(scale * weights, caps).sum()) - budget

    most = budget / weights.min()
    return np.minimum(weights * (brentq(overspent, 0, most) if overspent(most) > 0 else most), budget)


def spend(inquiries: Sequence[Inquiry], budget: float) -> None:
    """Mark the tests that fail. As in Holm's method, a failed test passes its part on to the rest."""
    while True:
        left = [[t for t in inquiry.tests if t.p_value is not None and not t.failed] for inquiry in inquiries]
        shares = [(test, inquiry.weight / len(of)) for inquiry, of in zip(inquiries, left, strict=True) for test in of]
        if not any(test.is_material for test, _ in shares):
            return
        weights, caps = np.transpose([(weight, test.material_by_chance) for test, weight in shares])
        pairs = zip(shares, _levels(weights, caps, budget), strict=True)
        if not (failing := [test for (test, _), level in pairs if test.is_material and (test.p_value or 0) < level]):
            return
        for test in failing:
            test.failed = True
