"""Tests of a rating system: its grades, their concentration, and the moves between them."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, betaincinv, ndtr, ndtri, stdtr

from reportgen.stats import ALPHA, Floats, ratio
from reportgen.stats.intervals import Share, jeffreys_p

POWER = 0.8
_NODES = 48
_FARTHEST = 9.0


def _given_factor(probabilities: Floats, correlation: float, factor: Floats) -> Floats:
    """Vasicek's probability of each grade (columns) in each state of the economy (rows)."""
    return ndtr((ndtri(probabilities) - math.sqrt(correlation) * factor[:, None]) / math.sqrt(1 - correlation))


def correlated_p(events: Share, probabilities: Floats, shares: Floats, correlation: float) -> float:
    """The chance of at least so many events, where all cases share one normal factor."""
    if not events.hits:
        return 1.0

    def rate(factor: Floats) -> Floats:
        return np.minimum(_given_factor(probabilities, correlation, factor) @ shares, 1)

    # In a large grade the tail is a step, so the pieces of the integral narrow towards it.
    grid = np.linspace(-_FARTHEST, _FARTHEST, 2001)
    step, widths = np.interp(-events.hits / events.n, -rate(grid), grid), np.geomspace(1e-3, 2 * _FARTHEST, 8)
    edges = np.unique(np.concatenate([step - widths, [step], step + widths]).clip(-_FARTHEST, _FARTHEST))
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    half = np.diff(edges)[:, None] / 2
    factor = (edges[:-1, None] + half * (nodes + 1)).ravel()
    tail = betainc(events.hits, max(events.n - events.hits + 1, 1e-9), rate(factor))
    return min(float((half * weights).ravel() @ (tail * np.exp(-(factor**2) / 2))) / math.sqrt(2 * math.pi), 1)


def prudent_bound(pooled: Share, confidence: float, correlation: float | None) -> float:
    """Pluto and Tasche (2005): the highest probability that so few events do not rule out."""
    if pooled.hits >= pooled.n:
        return 1.0
    if not correlation:
        return float(betaincinv(pooled.hits + 1, pooled.n - pooled.hits, confidence))
    more = Share(pooled.hits + 1, pooled.n)
    return float(
        brentq(lambda p: correlated_p(more, np.array([p]), np.ones(1), correlation) - confidence, 1e-15, 1 - 1e-15)
    )


def detectable_ratio(n: float, probability: float) -> float:
    """The multiple of the probability at which Jeffreys' test would reject four times in five."""
    low, high = -1, math.floor(n)
    if not (0 < probability < 1 and jeffreys_p(high, n, probability) < ALPHA):
        return math.nan
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if jeffreys_p(middle, n, probability) < ALPHA else (middle, high)
    # So few are expected that the test rejects even without an event.
    return float(betaincinv(high, n - high + 1, POWER)) / probability if high else math.nan


def rate_z(first: Share, second: Share) -> float:
    """The pooled test of two proportions. It is positive where the first is higher."""
    if not (first.n and second.n):
        return math.nan
    pooled = (first.hits + second.hits) / (first.n + second.n)
    error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / first.n + 1 / second.n))
    return float(ratio(first.hits / first.n - second.hits / second.n, error))


def years_p(gaps: Floats) -> tuple[float, float]:
    """That the yearly event rates lie above the forecasts: by Basel's normal test (2005), and by Student's t."""
    z = float(ratio(gaps.mean() * math.sqrt(len(gaps)), gaps.std(ddof=1)))
    return float(ndtr(-z)), float(stdtr(len(gaps) - 1, -z))


def _variation(shares: Floats) -> float:
    return math.sqrt(len(shares) * np.sum((shares - 1 / len(shares)) ** 2))


def herfindahl(shares: Floats) -> float:
    """1/K for K equal grades, and 1 for a single grade."""
    return float(shares @ shares)


def concentration_index(shares: Floats) -> float:
    """The ECB's: 0 for equal grades, and 1 for a single grade."""
    return max(1 + math.log(herfindahl(shares)) / math.log(len(shares)), 0) if len(shares) > 1 else math.nan


def concentration_p(shares: Floats, initial: Floats) -> float:
    """The ECB's test, which is small where the concentration has grown."""
    now, before = _variation(shares), _variation(initial)
    return float(ndtr(-ratio(math.sqrt(len(shares) - 1) * (now - before), now * math.sqrt(0.5 + now**2))))


def bandwidths(moves: Floats) -> tuple[float, float]:
    """Of the moves to worse grades and to better ones: their mean length, as a part of the longest possible."""
    start, end = np.indices(moves.shape)
    longest = np.maximum(start, len(moves) - 1 - start)
    worse, better = (
        ratio(np.sum((moves * abs(end - start))[side]), np.sum((moves * longest)[side]))
        for side in (end > start, end < start)
    )
    return float(worse), float(better)


def migration_p(shares: Floats, sizes: Floats) -> Floats:
    """Small where a cell holds more than its neighbour towards the diagonal."""
    start, end = np.indices(shares.shape)
    nearer = shares[start, end + np.sign(start - end)]
    variance = ratio(shares * (1 - shares) + nearer * (1 - nearer) + 2 * shares * nearer, sizes[:, None])
    return np.where(start == end, np.nan, ndtr(ratio(nearer - shares, np.sqrt(variance))))
