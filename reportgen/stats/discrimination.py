"""How well a score ranks: AUC with DeLong's variance, KS and average precision."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, logit, ndtr

from reportgen.stats import Z95, Floats, Ints, ratio
from reportgen.stats.cases import Cases
from reportgen.stats.intervals import Estimate, critical, wald
from reportgen.stats.sample import Sample
from reportgen.stats.tally import Tally
from reportgen.stats.uncertainty import Error


def _placements(tally: Tally) -> tuple[Floats, Floats]:
    """At each value: the share of non-events that an event outranks, and of events that outrank a non-event."""
    return (
        1 - (tally.fp[1:] + tally.fp[:-1]) / (2 * tally.negatives),
        (tally.tp[1:] + tally.tp[:-1]) / (2 * tally.positives),
    )


def auc(tally: Tally) -> float:
    if not tally.has_both_classes:
        return math.nan
    pairs = (tally.others @ (tally.tp[1:] + tally.tp[:-1])).item()
    return min(pairs / (2 * tally.positives * tally.negatives), 1)


def _influence(centred: Floats, sample: Sample) -> Floats:
    """From each row's placement less the mean."""
    return centred / np.where(sample.cases.known.outcome, sample.tally.positives, sample.tally.negatives)


def auc_error(sample: Sample) -> Error:
    """DeLong, DeLong and Clarke-Pearson (1988): the variances of the two classes' placements."""
    if sample.cases.rarer < 2:
        return Error()
    tally = sample.tally
    of_event, of_other = (placed - auc(tally) for placed in _placements(tally))

    def delong() -> float:
        classes = ((of_event, tally.events, tally.positives), (of_other, tally.others, tally.negatives))
        return math.sqrt(sum(float(rows @ centred**2) / (n * (n - 1)) for centred, rows, n in classes))

    return sample.cases.known.uncertainty.error(delong, lambda: _influence(sample.by_row(of_event, of_other), sample))


def auc_interval(area: float, error: Error) -> Estimate:
    """On the log-odds scale, which covers better than area ± error where events are few or the area is high."""
    if not 0 < area < 1 or not error.value > 0:
        return Estimate(area, area, area) if error.value == 0 and 0 < area < 1 else Estimate(area)
    margin = critical(error.freedom) * error.value / (area * (1 - area))
    return Estimate(area, float(expit(logit(area) - margin)), float(expit(logit(area) + margin)))


def _reach_of_perfect(cases: Cases) -> float:
    """How far from 1 the true AUC may be where no pair is out of order: Newcombe (2006), method 5."""
    events, others = cases.draws(cases.outcome), cases.draws(~cases.outcome)

    def excess(area: float) -> float:
        spread = 1 + ((events + others) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return 1 - area - Z95**2 * area * spread / (events * others)

    return 1 - float(brentq(excess, 0, 1))


def auc_estimate(sample: Sample, error: Error | None = None) -> Estimate:
    """`error` is the sample's own, where that is at hand."""
    area, error = auc(sample.tally), error or auc_error(sample)
    if min(area, 1 - area) < 1e-12 and error.value >= 0:
        reach = _reach_of_perfect(sample.cases.known)
        return Estimate(area, 1 - reach, 1.0) if area > 0.5 else Estimate(area, 0.0, reach)
    return auc_interval(area, error)


def row_placements(sample: Sample) -> Floats:
    return sample.by_row(*_placements(sample.tally))


def paired_difference(gaps: Floats, sample: Sample) -> Estimate:
    """DeLong's test for two AUCs on the same cases, from the gaps between their row placements."""
    cases, tally = sample.cases.known, sample.tally
    difference = cases.total(gaps * cases.outcome) / tally.positives
    if cases.rarer < 2:
        return Estimate(difference)
    if not gaps.any():
        return Estimate(0.0, 0.0, 0.0, 1.0)
    squares = (gaps - difference) ** 2

    def delong() -> float:
        classes = ((cases.outcome, tally.positives), (~cases.outcome, tally.negatives))
        return math.sqrt(sum(cases.total(squares * members) / (n * (n - 1)) for members, n in classes))

    return wald(difference, *cases.uncertainty.error(delong, lambda: _influence(gaps - difference, sample)))


def drop_p(baseline: float, current: float, error: float) -> float:
    """One-sided: small when the AUC has fallen below the baseline."""
    return float(ndtr((current - baseline) / error)) if error > 0 else math.nan


def share_tied(tally: Tally) -> float:
    """Of all pairs of an event and a non-event."""
    return float(ratio(np.diff(tally.tp) @ np.diff(tally.fp), tally.positives * tally.negatives))


def ks(tally: Tally) -> float:
    if not tally.has_both_classes:
        return math.nan
    return float(np.abs(tally.tp / tally.positives - tally.fp / tally.negatives).max())


def average_precision(tally: Tally) -> float:
    """The precision at each distinct score, weighted by the events there."""
    if not tally.has_both_classes:
        return math.nan
    return float(tally.events @ (tally.tp[1:] / (tally.tp[1:] + tally.fp[1:]))) / tally.positives


def roc_outline(tally: Tally, points: int) -> Ints:
    """Positions that draw the ROC curve: its corners, or points evenly spaced along it where those are too many."""
    events, others = tally.events.astype(float), tally.others
    turns = np.flatnonzero(~np.isclose(events[1:] * others[:-1], events[:-1] * others[1:], rtol=1e-11, atol=0)) + 1
    corners = np.concatenate([[0], turns, [len(tally.values)]])
    if len(corners) <= points:
        return corners
    length = tally.tp[corners] / tally.positives + tally.fp[corners] / tally.negatives
    return corners[np.unique(np.searchsorted(length, np.linspace(0, 2, points) - 1e-11))]


def hull_rates(tally: Tally) -> Floats:
    """The event rate at each value, along the ROC curve's convex hull."""
    return isotonic_regression(tally.events / tally.rows, weights=tally.rows, increasing=False).x


def hull_cost_ratios(tally: Tally) -> Callable[[float], Floats]:
    """For a cutoff: false alarms per extra event just above it and just below it, along the ROC curve's convex hull.

    A cutoff on the hull gives the lowest total cost when a miss is worth between those two numbers of false alarms.
    """
    rates = np.concatenate([[1], hull_rates(tally), [0]])

    def at(cutoff: float) -> Floats:
        with np.errstate(divide="ignore"):
            return 1 / rates[tally.position(cutoff) :][:2] - 1

    return at
