"""Diagnostic accuracy: the odds ratio, paired rates, and the area under a part of the ROC curve."""

import math

import numpy as np

from reportgen.stats import Z95, Bools, Floats
from reportgen.stats.cases import Cases
from reportgen.stats.discrimination import auc_interval
from reportgen.stats.intervals import Estimate, Share, binomial_p, wald
from reportgen.stats.sample import Sample


def odds_ratio(sensitivity: Share, specificity: Share) -> Estimate:
    """Woolf's interval, on the log scale."""
    tp, fn, tn, fp = cells = sensitivity.hits, sensitivity.rest.hits, specificity.hits, specificity.rest.hits
    if min(cells) <= 0:
        return Estimate(0.0 if fn * fp > 0 else math.nan)
    value, spread = tp * tn / (fp * fn), math.exp(Z95 * math.sqrt(sum(1 / cell for cell in cells)))
    return Estimate(value, value / spread, value * spread)


def paired_shares(cases: Cases, first: Bools, second: Bools) -> Estimate:
    """The exact McNemar test with Bonett and Price's (2012) interval, or Wald's under weights or clusters."""
    gaps = 1.0 * first - second
    difference = cases.mean(gaps)
    if not (len(cases) and cases.are_independent):
        error = cases.uncertainty.error(lambda: math.nan, lambda: (gaps - difference) / (cases.total() or 1))
        return wald(difference, *error)
    wins, losses, n = cases.number(gaps > 0), cases.number(gaps < 0), cases.number() + 2
    centre = (wins - losses) / n
    margin = Z95 * math.sqrt(((wins + losses + 2) / n - centre**2) / n)
    p_value = min(2 * binomial_p(max(wins, losses), wins + losses, 0.5), 1)
    return Estimate(difference, max(centre - margin, -1), min(centre + margin, 1), p_value)


def _area_between(x: Floats, y: Floats, low: float, high: float) -> float:
    left, right = x[:-1].clip(low, high), x[1:].clip(low, high)
    part = np.divide((left + right) / 2 - x[:-1], np.diff(x), out=np.zeros(len(left)), where=right > left)
    return float((right - left) @ (y[:-1] + part * np.diff(y)))


def partial_auc(sample: Sample, low: float, high: float, of_specificity: bool) -> Estimate:
    """Over a range of one rate. Its error is from the placements, each held within that part of the curve."""
    tally, cases = sample.tally, sample.cases.known
    if not tally.has_both_classes:
        return Estimate()
    caught, cleared = tally.tp / tally.positives, 1 - tally.fp / tally.negatives
    held, free = (cleared[::-1], caught[::-1]) if of_specificity else (caught, cleared)
    area, order = _area_between(held, free, low, high), slice(None, None, -1 if of_specificity else 1)
    by_held = ((held[:-1] + held[1:]) / 2).clip(low, high)[order]
    by_free = ((free[:-1] + free[1:]) / 2).clip(*np.interp([high, low], held, free))[order]
    placed = sample.by_row(by_held, by_free) if of_specificity else sample.by_row(by_free, by_held)
    totals = np.where(cases.outcome, tally.positives, tally.negatives)
    means = np.where(cases.outcome, cases.total(placed * cases.outcome), cases.total(placed * ~cases.outcome)) / totals
    influence = (placed - means) / totals / (high - low)
    error = cases.uncertainty.error(lambda: math.sqrt(cases.total(influence**2)), lambda: influence)
    share = auc_interval(area / (high - low), error) if error.value > 1e-12 else Estimate(area / (high - low))
    return Estimate(*(end * (high - low) for end in share[:3]))


def standardised(area: Estimate, low: float, high: float) -> Estimate:
    """McClish (1989): 0.5 for chance, and 1 for a perfect score."""
    by_chance = high - low - (high**2 - low**2) / 2
    return Estimate(*((1 + (end - by_chance) / (high - low - by_chance)) / 2 for end in area[:3]))
