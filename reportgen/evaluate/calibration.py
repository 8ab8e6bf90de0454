"""Calibration: its figures, the curve, and the back-test of each rating grade."""

import math

import numpy as np

from reportgen.core.dataset import as_category
from reportgen.core.findings import Evidence
from reportgen.core.result import Row
from reportgen.evaluate.groups import rows_by_level
from reportgen.evaluate.model_view import ModelView
from reportgen.evaluate.ranking import add_metric
from reportgen.stats import calibration
from reportgen.stats.intervals import Estimate, binomial_p, holm, jeffreys_p, wilson

MEASURES = (
    calibration.brier,
    calibration.log_loss,
    calibration.observed_expected,
    calibration.calibration_intercept,
    calibration.calibration_slope,
    calibration.spiegelhalter_z,
)


def add_calibration(view: ModelView, evidence: Evidence) -> None:
    for split, tally in view.tallies.items():
        forecasts = calibration.Forecasts(tally, view.scale.shown(tally.values), view.scale.log_odds(tally.values))
        estimates = {measure.__name__: measure(forecasts) for measure in MEASURES}
        estimates["hosmer_lemeshow"] = calibration.hosmer_lemeshow(forecasts, view.scores.fitted and split == "train")
        for metric, estimate in estimates.items():
            add_metric(evidence, split, metric, estimate)
        undefined = [metric for metric, estimate in estimates.items() if not math.isfinite(estimate.value)]
        if undefined and tally.has_both_classes:
            case = "impossible" if forecasts.impossible_rows else "no_overlap"
            facts = {"split": split, "metrics": undefined, "rows": forecasts.impossible_rows}
            refuted = case == "impossible" and split == view.dataset.headline_split
            evidence.find("not_evaluated", "warn" if refuted else "not_evaluated", None, None, case=case, **facts)
        for group, (n, events, expected) in enumerate(zip(*forecasts.deciles, strict=True), 1):
            row = {"n": n, "events": events, "predicted": expected / n} | wilson(events, n).columns("event_rate")
            evidence.tables.add("calibration", split=split, group=group, **row)


def add_grades(view: ModelView, evidence: Evidence) -> None:
    """Grades are listed from the safest, by their mean score."""
    assert view.model.grade
    dataset, values = view.dataset, view.scores.values
    column = as_category(dataset.observed[dataset.name(view.model.grade)]).with_missing_level()
    risk = {grade: np.sum(values[rows] / len(rows)) for grade, rows in rows_by_level(column, np.arange(len(values)))}
    for split, rows in dataset.splits.items():
        grades: list[Row] = []
        for grade, members in sorted(rows_by_level(column, rows), key=lambda found: risk[found[0]]):
            n, events = len(members), int(dataset.outcome[members].sum())
            predicted = view.expected_events(members) / n
            row = {"grade": grade, "n": n, "events": events, "share": n / len(rows), "predicted": predicted}
            row["jeffreys_p"] = jeffreys_p(events, n, predicted)
            row["binomial_p"] = binomial_p(events, n, predicted) if view.scale.is_probability else math.nan
            grades.append(row | wilson(events, n).columns("event_rate"))
        for row, adjusted in zip(grades, holm([row["jeffreys_p"] for row in grades]), strict=True):
            evidence.tables.add("grades", split=split, **row, jeffreys_p_adjusted=adjusted)
        herfindahl = calibration.concentration(np.array([row["n"] for row in grades]))
        add_metric(evidence, split, "grade_concentration", Estimate(herfindahl))
