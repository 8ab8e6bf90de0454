"""95% intervals and small tests."""

import math
from typing import Any, NamedTuple

from scipy.special import betainc, ndtr, ndtri, stdtr, stdtrit

from reportgen.stats import ALPHA, Z95


class Estimate(NamedTuple):
    value: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    p_value: float = math.nan

    def columns(self, name: str) -> dict[str, Any]:
        return {name: self.value, f"{name}_lower": self.lower, f"{name}_upper": self.upper}


class Share(NamedTuple):
    """Under weights or clusters, both are in the independent cases that would give the same precision."""

    hits: float
    n: float

    @property
    def rest(self) -> "Share":
        return Share(self.n - self.hits, self.n)


def critical(freedom: float = math.inf) -> float:
    return Z95 if freedom == math.inf else float(stdtrit(freedom, 1 - ALPHA / 2))


def two_sided(z: float, freedom: float = math.inf) -> float:
    return float(2 * (ndtr(-abs(z)) if freedom == math.inf else stdtr(freedom, -abs(z))))


def normal(
    value: float, error: float, freedom: float = math.inf, low: float = -math.inf, high: float = math.inf
) -> Estimate:
    if not math.isfinite(error):
        return Estimate(value)
    margin = critical(freedom) * error
    return Estimate(value, max(value - margin, low), min(value + margin, high))


def wald(value: float, error: float, freedom: float = math.inf, null: float = 0) -> Estimate:
    p_value = two_sided((value - null) / error, freedom) if error > 0 else math.nan
    return normal(value, error, freedom)._replace(p_value=p_value)


def wilson(hits: float, n: float) -> Estimate:
    """Wilson (1927): the shares that a score test does not reject."""
    if n == 0:
        return Estimate()
    centre = (hits + Z95**2 / 2) / (n + Z95**2)
    half = Z95 * math.sqrt(max(hits * (n - hits), 0) / n + Z95**2 / 4) / (n + Z95**2)
    return Estimate(hits / n, centre - half if hits else 0.0, centre + half if hits < n else 1.0)


def rate_gap(high: Estimate, low: Estimate) -> Estimate:
    """Newcombe (1998), method 10: the difference of two independent rates, from their own intervals."""
    gap = high.value - low.value
    return Estimate(
        gap,
        gap - math.hypot(high.value - high.lower, low.upper - low.value),
        gap + math.hypot(high.upper - high.value, low.value - low.lower),
    )


def rate_ratio(hits: float, n: float, base_hits: float, base_n: float) -> Estimate:
    """Katz's log interval for the ratio of two independent rates. Without a hit, the bound is that of half a hit."""
    if not (n and base_hits):
        return Estimate()
    if not hits:
        return Estimate(0.0, 0.0, rate_ratio(0.5, n, base_hits, base_n).upper)
    value = hits / n / (base_hits / base_n)
    spread = math.exp(Z95 * math.sqrt(max(1 / hits - 1 / n + 1 / base_hits - 1 / base_n, 0)))
    return Estimate(value, value / spread, value * spread)


def jeffreys_p(events: float, n: float, predicted: float) -> float:
    """Small when the predicted probability is too low for the events seen."""
    return float(betainc(events + 0.5, n - events + 0.5, predicted))


def binomial_p(events: float, n: float, predicted: float) -> float:
    """The exact chance of at least this many events."""
    return 1.0 if not events else 0.0 if events >= n + 1 else float(betainc(events, n - events + 1, predicted))


def error_from(value: float, lower: float, upper: float, towards: float) -> float:
    """The standard error that an interval implies, on the side that faces another value."""
    return (value - lower if towards < value else upper - value) / Z95


def holm_interval(test: Estimate, adjusted: float, tests: int) -> Estimate:
    """Widened by the factor that Holm's method gave this test, so that it excludes 0 just where the test does."""
    factor = adjusted / test.p_value if test.p_value and adjusted < 1 else tests
    margin = (test.upper - test.value) * float(ndtri(1 - ALPHA / 2 / factor)) / Z95
    return Estimate(test.value, test.value - margin, test.value + margin, adjusted)
