"""The back-test of each rating grade."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from reportgen.core.dataset import Category, as_category
from reportgen.core.findings import Evidence
from reportgen.evaluate.groups import Group
from reportgen.evaluate.ranking import add_metric
from reportgen.evaluate.study import ModelView
from reportgen.stats import Floats, Ints, calibration, discrimination, rating
from reportgen.stats.cases import Cases
from reportgen.stats.intervals import Estimate, Share, binomial_p, jeffreys_p, wilson
from reportgen.stats.multiplicity import holm
from reportgen.stats.sample import Sample
from reportgen.support import labels
from reportgen.tables.groups import Grade
from reportgen.tables.monitoring import PeriodGrade

MOST_DISTINCT_RISKS = 50


@dataclass(frozen=True)
class GradeScale:
    """A model's grades, safest first."""

    names: list[str]
    column: Category
    groups: dict[str, list[Group]]
    """By split, in that order. Only those that have cases."""

    def ranks(self, column: Category, cases: Cases) -> Ints:
        """Each case's place in the scale. Any other value, or none, gets the place after the last."""
        places = {labels.key(name): at for at, name in enumerate(self.names)}
        table = [places.get(labels.key(level), len(places)) for level in column.levels]
        return np.array([*table, len(places)])[column.codes[cases.rows]]

    def shares(self, cases: Cases) -> Floats:
        return cases.totals(self.ranks(self.column, cases), len(self.names)) / cases.total()


def _mean_scores(view: ModelView, groups: dict[str, list[Group]]) -> dict[str, float]:
    """Of each grade, over all splits."""
    parts: dict[str, list[tuple[float, float]]] = {}
    for split, of_split in groups.items():
        for group in of_split:
            scores, total = view.samples[split].scores[group.at], group.cases.total()
            parts.setdefault(group.level, []).append((group.cases.total(scores / total), total))
    totals = {grade: sum(total for _, total in found) for grade, found in parts.items()}
    return {grade: sum(mean * (total / totals[grade]) for mean, total in found) for grade, found in parts.items()}


def scale_of(view: ModelView) -> GradeScale | None:
    """In the order of the master scale's probabilities, or else of the mean scores."""
    if not view.model.grade:
        return None
    name = view.study.dataset.name(view.model.grade)
    column = as_category(view.study.dataset.columns[name]).with_missing_level()
    groups = view.study.groups(f"grade {name}", column)
    scale = {labels.find(grade, column.levels) or grade: risk for grade, risk in view.model.master_scale.items()}
    risks = scale or _mean_scores(view, groups)
    names = sorted(risks, key=risks.__getitem__)
    return GradeScale(names, column, {s: sorted(own, key=lambda g: names.index(g.level)) for s, own in groups.items()})


def correlated_p(view: ModelView, forecasts: calibration.Forecasts, events: Share) -> float:
    """Thousands of probabilities are taken by their deciles."""
    if not view.model.correlation:
        return math.nan
    rows, probabilities = forecasts.tally.rows, forecasts.probability
    if len(rows) > MOST_DISTINCT_RISKS:
        rows, _, expected = forecasts.by_decile(forecasts.tally)
        probabilities = expected / rows
    return rating.correlated_p(events, probabilities, rows / rows.sum(), view.model.correlation)


def _back_test(view: ModelView, split: str, group: Group) -> tuple[Grade, Share]:
    """The row, and the event rate in effective cases."""
    sample, exposure = view.sample_of(split, group), view.study.dataset.exposure
    known, share = view.for_calibration(split, group, sample), group.cases.total() / view.samples[split].cases.total()
    rate = known.cases.event_rate()
    row = Grade(split=split, grade=group.level, share=share, **group.size, **wilson(*rate).columns("event_rate"))
    if exposure is not None:
        row.exposure = group.cases.in_weight_units(group.cases.total(exposure[group.cases.rows]))
    if not row.n:
        row.predicted = view.mean_probability(sample)
    elif view.scale.is_probability:
        events, predicted = calibration.events_against_forecast(forecasts := view.forecasts(known))
        row.predicted, row.correlated_p = predicted, correlated_p(view, forecasts, events)
        row.jeffreys_p, row.binomial_p = jeffreys_p(*events, predicted), binomial_p(*events, predicted)
        row.detectable_ratio = rating.detectable_ratio(events.n, predicted)
    return row, rate


def _add_bounds(view: ModelView, tested: list[tuple[Grade, Share]]) -> None:
    """For the safest grades, as long as they have few events. Each is pooled with the riskier ones among those."""
    policy, few = view.study.policy, []
    for grade, rate in (pair for pair in tested if pair[1].n):
        if rate.hits >= policy.group_events:
            break
        few.append((grade, rate))
    for at, (grade, _) in enumerate(few):
        pooled = Share(*np.sum([rate for _, rate in few[at:]], axis=0))
        grade.prudent_bound = rating.prudent_bound(pooled, policy.prudence, view.model.correlation)


def _add_back_tests(view: ModelView, split: str, groups: list[Group], evidence: Evidence) -> None:
    tested = [_back_test(view.forecaster, split, group) for group in groups]
    adjusted = holm([math.nan if grade.jeffreys_p is None else grade.jeffreys_p for grade, _ in tested])
    for at, (grade, rate) in enumerate(tested):
        grade.jeffreys_p_adjusted = adjusted[at]
        grade.adjacent_p = ndtr(-rating.rate_z(rate, tested[at - 1][1])) if at else None
        evidence.add(grade)
    _add_bounds(view, tested)


def _add_concentration(view: ModelView, grades: GradeScale, split: str, evidence: Evidence) -> None:
    sample, train, exposure = view.samples[split], view.samples.get("train"), view.study.dataset.exposure
    shares = grades.shares(sample.cases) if len(sample.cases) else np.full(len(grades.names), np.nan)
    figures = {
        "grade_concentration": rating.herfindahl(shares),
        "concentration_index": rating.concentration_index(shares),
    }
    if exposure is not None and len((by_amount := sample.weighted_by(exposure)).cases):
        figures["concentration_index_exposure"] = rating.concentration_index(grades.shares(by_amount.cases))
    if train and split != "train" and len(train.cases) and not view.study.design.reuses_rows:
        figures["concentration_p"] = rating.concentration_p(shares, grades.shares(train.cases))
    for metric, value in figures.items():
        add_metric(evidence, split, metric, Estimate(value))


def _add_areas(view: ModelView, grades: GradeScale, evidence: Evidence) -> None:
    """The p-value is the ECB's: of a fall from the development sample's, which is taken as exact."""
    baseline = math.nan
    for split, sample in view.samples.items():
        graded = Sample(1.0 * grades.ranks(grades.column, sample.cases), sample.cases)
        error = discrimination.auc_error(graded)
        area = discrimination.auc_estimate(graded, error)
        estimate = area._replace(p_value=discrimination.drop_p(baseline, area.value, error.value))
        add_metric(evidence, split, "auc_grades", estimate, std_error=error.value, baseline=baseline)
        baseline = area.value if split == "train" and not view.study.design.reuses_rows else baseline


def add_grades(view: ModelView, evidence: Evidence) -> None:
    if not (grades := scale_of(view)):
        return
    for split, groups in grades.groups.items():
        _add_back_tests(view, split, groups, evidence)
        _add_concentration(view, grades, split, evidence)
    _add_areas(view, grades, evidence)
    split = view.study.design.assessed_on
    for period in view.study.periods.get(split, []):
        mix = {"grade": np.array(grades.names), "share": grades.shares(period.cases)}
        evidence.tables.add_columns(PeriodGrade, split=split, period=period.level, **mix)
