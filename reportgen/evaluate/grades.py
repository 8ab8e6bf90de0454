"""The back-test of each rating grade."""

import math

import numpy as np

from reportgen.core.dataset import Category, as_category
from reportgen.core.findings import Evidence
from reportgen.evaluate.groups import Group
from reportgen.evaluate.ranking import add_metric
from reportgen.evaluate.study import ModelView
from reportgen.stats import calibration
from reportgen.stats.intervals import Estimate, binomial_p, holm, jeffreys_p, wilson
from reportgen.tables.groups import Grade
from reportgen.tables.monitoring import PeriodGrade


def _risks(view: ModelView, groups: dict[str, list[Group]]) -> dict[str, float]:
    """Each grade's mean score over all splits."""
    parts: dict[str, list[tuple[float, float]]] = {}
    for split, of_split in groups.items():
        for group in of_split:
            scores, total = view.samples[split].scores[group.at], group.cases.total()
            parts.setdefault(group.level, []).append((group.cases.total(scores / total), total))
    totals = {grade: sum(total for _, total in found) for grade, found in parts.items()}
    return {grade: sum(mean * (total / totals[grade]) for mean, total in found) for grade, found in parts.items()}


def _back_test(view: ModelView, split: str, group: Group) -> Grade:
    sample = view.sample_of(split, group)
    known, share = view.for_calibration(split, group, sample), group.cases.total() / view.samples[split].cases.total()
    row = Grade(
        split=split,
        grade=group.level,
        share=share,
        **group.size,
        **wilson(*known.cases.event_rate()).columns("event_rate"),
    )
    if not row.n:
        row.predicted = view.mean_probability(sample)
    elif view.scale.is_probability:
        events, predicted = calibration.events_against_forecast(view.forecasts(known))
        row.predicted, row.jeffreys_p, row.binomial_p = (
            predicted,
            jeffreys_p(*events, predicted),
            binomial_p(*events, predicted),
        )
    return row


def _add_mix_by_period(view: ModelView, column: Category, grades: list[str], evidence: Evidence) -> None:
    split, codes = view.study.design.assessed_on, [column.levels.index(grade) for grade in grades]
    for period in view.study.periods.get(split, []):
        shares = column[period.cases.rows].counts(period.cases.mass)[codes] / period.cases.total()
        evidence.tables.add_columns(PeriodGrade, split=split, period=period.level, grade=np.array(grades), share=shares)


def add_grades(view: ModelView, evidence: Evidence) -> None:
    """Grades are listed from the safest, by their mean score."""
    if not view.model.grade:
        return
    name = view.study.dataset.name(view.model.grade)
    column = as_category(view.study.dataset.columns[name]).with_missing_level()
    groups = view.study.groups(f"grade {name}", column)
    risks = _risks(view, groups)
    for split, of_split in groups.items():
        grades = [
            _back_test(view.forecaster, split, group)
            for group in sorted(of_split, key=lambda group: risks[group.level])
        ]
        tests = [math.nan if grade.jeffreys_p is None else grade.jeffreys_p for grade in grades]
        for grade, adjusted in zip(grades, holm(tests), strict=True):
            grade.jeffreys_p_adjusted = adjusted
        evidence.add(*grades)
        herfindahl = calibration.concentration(np.array([grade.share for grade in grades])) if grades else math.nan
        add_metric(evidence, split, "grade_concentration", Estimate(herfindahl))
    _add_mix_by_period(view, column, sorted(risks, key=risks.__getitem__), evidence)
