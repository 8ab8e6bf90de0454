"""Counts across the range of cutoffs: the tables behind the cutoff figures and the explorer."""

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.evaluate.cutoffs import Cutoff
from reportgen.evaluate.model_view import ModelView
from reportgen.evaluate.printing import Printed, printed
from reportgen.stats import Floats
from reportgen.stats.calibration import net_benefit
from reportgen.stats.selection import values_at

STOPS = 80
CRITERIA_DRAWN = 4
SCORE_BINS = 24
LOG_ODDS_DRAWN = 12
POINTS_DRAWN = 1e100


def _axis(view: ModelView, values: Floats) -> Floats:
    """Where figures draw a score: probabilities on the log-odds scale, points as they are."""
    if not view.scale.is_probability:
        return np.clip(view.scale.shown(values), -POINTS_DRAWN, POINTS_DRAWN)
    log_odds = view.scale.log_odds(values)
    return np.where(np.isfinite(log_odds), log_odds, np.sign(log_odds) * LOG_ODDS_DRAWN)


def _stops(view: ModelView, cutoffs: list[Cutoff]) -> list[Printed]:
    """Round numbers evenly spread along the ROC curve, and the chosen cutoffs; strictest first."""
    tally = view.tallies[view.dataset.headline_split]
    length = tally.tp[1:] / max(tally.positives, 1) + tally.fp[1:] / max(tally.negatives, 1)
    values = tally.values[np.unique(np.searchsorted(length, np.linspace(0, length[-1], STOPS)))]
    stops = [printed(view.scale, *pair, fewest=3) for pair in zip(values, [*values[1:], -np.inf], strict=True)]
    unique = {stop[:2]: stop for stop in [*stops, *(cutoff.printed for cutoff in cutoffs)]}
    return sorted(unique.values(), key=lambda stop: -stop.value)


def _add_score_bins(view: ModelView, evidence: Evidence) -> None:
    tally = view.tallies[view.dataset.headline_split]
    low, high = np.sort(_axis(view, tally.ranked(np.ceil(np.array([0.002, 0.998]) * tally.n))))
    if view.scale.is_probability and low < LOG_ODDS_DRAWN and high > -LOG_ODDS_DRAWN:
        low, high = max(low, -LOG_ODDS_DRAWN), min(high, LOG_ODDS_DRAWN)
    edges = np.linspace(low, high, SCORE_BINS + 1) if low < high else np.linspace(low - 1, low + 1, SCORE_BINS + 1)
    placed = _axis(view, tally.values)
    bins = np.searchsorted(edges[1:-1], placed)
    events, others = (np.bincount(bins, rows, SCORE_BINS).astype(int) for rows in (tally.events, tally.others))
    row = {"bin": np.arange(1, SCORE_BINS + 1), "low": edges[:-1], "high": edges[1:]}
    evidence.tables.add_columns("score_bins", split=view.dataset.headline_split, **row, events=events, others=others)


def _add_decision_curve(view: ModelView, evidence: Evidence) -> None:
    """Thresholds reach four times the event rate, past which few decisions are made."""
    split = view.dataset.headline_split
    tally = view.tallies[split]
    thresholds = np.linspace(0, min(4 * max(tally.positives, 1) / tally.n, 0.9), 41)[1:]
    for threshold, tp, fp in zip(thresholds, *tally.called_positive(view.scale.from_shown(thresholds)), strict=True):
        evidence.tables.add(
            "decision_curve",
            split=split,
            threshold=threshold,
            net_benefit=net_benefit(tp, fp, tally.n, threshold),
            all_positive=net_benefit(tally.positives, tally.negatives, tally.n, threshold),
        )


def add_curves(view: ModelView, cutoffs: list[Cutoff], evidence: Evidence) -> None:
    stops = _stops(view, cutoffs)
    texts, as_log_odds, values = (np.array(part) for part in zip(*stops, strict=True))
    where = {"printed": texts, "printed_as_log_odds": as_log_odds, "axis": _axis(view, values)}
    for split, tally in view.tallies.items():
        tp, fp = tally.called_positive(values)
        evidence.tables.add_columns("cutoff_curves", split=split, **where, tp=tp, fp=fp)
    for cutoff in [cutoff for cutoff in cutoffs if cutoff.chooser][:CRITERIA_DRAWN]:
        assert cutoff.chooser and view.choosing
        rule = cutoff.chooser.rule
        goal = values_at(rule, cutoff.chooser.counts(view.choosing, view.choosing.position(values)))[0]
        row = {"value": -goal if rule.minimises else goal, "minimised": rule.minimises}
        evidence.tables.add_columns("criterion_curves", criterion=cutoff.request.label, **where, **row)
    _add_score_bins(view, evidence)
    if view.scale.is_probability:
        _add_decision_curve(view, evidence)
