"""Counts across the range of cutoffs: the tables behind the cutoff figures and the explorer."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from reportgen.core.findings import Evidence
from reportgen.evaluate.stops import stops_of
from reportgen.evaluate.strategy import profits_at
from reportgen.evaluate.study import ModelView
from reportgen.stats import Floats
from reportgen.stats.calibration import net_benefit
from reportgen.stats.sample import Sample
from reportgen.stats.selection import values_at
from reportgen.stats.tally import Tally
from reportgen.tables.cutoffs import CriterionPoint, CutoffPoint, DecisionPoint, ScoreBin

CRITERIA_DRAWN = 4
SCORE_BINS = 24
LOG_ODDS_DRAWN = 12
POINTS_DRAWN = 1e100


def _axis(view: ModelView, values: Floats) -> Floats:
    """Where figures draw a score: probabilities on the log-odds scale, points as they are."""
    if not view.scale.is_probability:
        return np.clip(view.scale.shown(values), -POINTS_DRAWN, POINTS_DRAWN)
    return view.scale.finite_log_odds(values, LOG_ODDS_DRAWN)


def _drawn(view: ModelView) -> Sample:
    """The split that counts. Where no outcome is in yet, its cases are drawn as non-events."""
    sample = view.samples[view.study.design.assessed_on]
    return sample.known if sample.cases.n else Sample(sample.scores, replace(sample.cases, pending=None))


def _add_score_bins(view: ModelView, sample: Sample, evidence: Evidence) -> None:
    low, high = np.sort(_axis(view, sample.cases.quantiles(sample.scores, [0.002, 0.998])))
    if view.scale.is_probability and low < LOG_ODDS_DRAWN and high > -LOG_ODDS_DRAWN:
        low, high = max(low, -LOG_ODDS_DRAWN), min(high, LOG_ODDS_DRAWN)
    edges = np.linspace(low, high, SCORE_BINS + 1) if low < high else np.linspace(low - 1, low + 1, SCORE_BINS + 1)
    tally = sample.tally
    bins = np.searchsorted(edges[1:-1], _axis(view, tally.values))
    events, others = (
        sample.cases.in_weight_units(np.bincount(bins, rows, SCORE_BINS).astype(rows.dtype))
        for rows in (tally.events, tally.others)
    )
    row = {
        "bin": np.arange(1, SCORE_BINS + 1),
        "low": edges[:-1],
        "high": edges[1:],
        "events": events,
        "others": others,
    }
    evidence.tables.add_columns(ScoreBin, split=view.study.design.assessed_on, **row)


def _add_decision_curve(view: ModelView, tally: Tally, evidence: Evidence) -> None:
    """Thresholds reach four times the event rate, past which few decisions are made."""
    thresholds = own = np.linspace(0, min(4 * (view.prevalence or tally.positives / tally.n), 0.9), 41)[1:]
    if shift := view.to_prevalence:
        own = expit(logit(thresholds) - shift)
    evidence.tables.add_columns(
        DecisionPoint,
        split=view.study.design.assessed_on,
        threshold=thresholds,
        net_benefit=net_benefit(tally, view.scale.from_shown(own), thresholds, view.prevalence),
        all_positive=net_benefit(tally, -np.inf, thresholds, view.prevalence),
    )


def add_curves(view: ModelView, evidence: Evidence) -> None:
    if not len((drawn := _drawn(view)).scores):
        return
    texts, as_log_odds, values = (np.array(part) for part in zip(*stops_of(view, drawn.tally), strict=True))
    where = {"printed": texts, "printed_as_log_odds": as_log_odds, "axis": _axis(view, values)}
    for split, sample in view.samples.items():
        tp, fp = map(sample.cases.in_weight_units, sample.tally.called_positive(values))
        evidence.tables.add_columns(
            CutoffPoint, split=split, **where, tp=tp, fp=fp, profit=profits_at(view, sample, values)
        )
    for choice in [choice for choice in view.choices if choice.chooser][:CRITERIA_DRAWN]:
        assert choice.chooser and view.scores.choosing
        rule, tally = choice.chooser.rule, choice.chooser.counted(view.scores.choosing).tally
        goal = values_at(rule, choice.chooser.counts(tally, tally.position(values)))[0]
        row = {"value": -goal if rule.minimises else goal, "minimised": rule.minimises}
        evidence.tables.add_columns(CriterionPoint, criterion=choice.request.label, **where, **row)
    _add_score_bins(view, drawn, evidence)
    if view.forecaster.scale.is_probability and drawn.tally.has_both_classes:
        _add_decision_curve(view.forecaster, _drawn(view.forecaster).tally, evidence)
