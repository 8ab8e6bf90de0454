"""Groups of one or two conditions where the model fails: found on some rows, and tested on the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from reportgen.core.findings import Evidence
from reportgen.core.resampling import in_canonical_order, most_folds, stratified_folds
from reportgen.evaluate.groupings import Grouping, grouping_of, segment_names, watched_names
from reportgen.evaluate.moves import score_values
from reportgen.evaluate.study import ModelView
from reportgen.stats import Bools, Floats, Ints, calibration, ratio
from reportgen.stats.cases import Cases
from reportgen.stats.discrimination import auc
from reportgen.stats.logistic import fit_logistic
from reportgen.stats.sample import Sample
from reportgen.tables.monitoring import WeakSpot

MOST_SEARCH_ROWS = 60_000
MOST_CONDITIONS = 300
FOUND_OF_EACH_FAULT = 2
LEAST_Z = 2
# A group ranks badly where its slope is under this part of the whole's.
WEAK_SLOPE = 0.5


class Condition(NamedTuple):
    grouping: Grouping
    at: int

    def holds(self, rows: Ints) -> Bools:
        return self.grouping.members[self.at][self.grouping.column.codes[rows]]

    def described(self) -> dict[str, Any]:
        grouping = self.grouping
        return {"variable": grouping.variable, "level": grouping.names[self.at], "is_range": self.at < grouping.ranges}


@dataclass(frozen=True)
class Scored:
    """By row of the dataset."""

    scores: Floats
    log_odds: Floats
    """Fitted to the whole split, so that a fault of the whole is not found again in each group."""
    probabilities: Floats | None


def _scored(view: ModelView, split: str) -> tuple[Scored, Cases] | None:
    forecaster = view.forecaster
    sample = forecaster.for_calibration(split)
    cases, x = sample.cases, score_values(forecaster, sample.scores)
    low, high = cases.quantiles(x, [0.001, 0.999])
    if not low < high:
        return None
    design = np.column_stack([np.ones(len(x)), (x.clip(low, high) / 2 - low / 2) / (high / 2 - low / 2)])
    fit = fit_logistic(design, cases.outcome, weights=1.0 if cases.mass is None else cases.mass / cases.mass.mean())
    columns = np.zeros((3, len(view.study.dataset.cases)))
    columns[:, cases.rows] = view.samples[split].known.scores, fit.eta, forecaster.scale.shown(sample.scores)
    scored = Scored(columns[0], columns[1], columns[2] if forecaster.scale.is_probability else None)
    return None if fit.separated else (scored, cases)


def _halves(view: ModelView, scored: Scored, cases: Cases, groupings: list[Grouping]) -> tuple[Cases, Cases] | None:
    """The rows that search, and those that confirm. A cluster stays whole, and the rows' order does not count."""
    groups, folds = view.study.dataset.groups, max(2, round(len(cases) / MOST_SEARCH_ROWS))
    if most_folds(cases, groups) < folds:
        return None
    cell = sum(grouping.column.codes * float(31**at % 1_000_003) for at, grouping in enumerate(groupings))
    ordered = in_canonical_order(cases, [scored.scores, np.asarray(cell)], groups)
    fold = stratified_folds(ordered, groups, folds, np.random.default_rng(view.study.spec.seed))[0]
    return fold.held_out, fold.fitting


def _search(scored: Scored, cases: Cases, conditions: list[Condition], fewest: float) -> dict[str, Floats]:
    """For each fault, the score test's z for every pair of conditions. A condition with itself is that one alone."""
    flags = np.array([condition.holds(cases.rows) for condition in conditions], dtype=np.float32)
    x = scored.log_odds[cases.rows] - cases.mean(scored.log_odds[cases.rows])
    risk, mass = expit(scored.log_odds[cases.rows]), 1 if cases.mass is None else cases.mass
    unit = cases.total() / cases.number()
    residual = (cases.outcome - risk) * mass / unit
    spread = risk * (1 - risk) * mass / unit * (1 if cases.weight is None else cases.weight / unit)
    total, leaning, variance, first, second = (
        (flags * values.astype(np.float32)) @ flags.T
        for values in (residual, residual * x, spread, spread * x, spread * x * x)
    )
    usable, centre = (variance >= fewest) & (variance <= spread.sum() / 2), ratio(first, variance)
    z = {
        "level": ratio(total, np.sqrt(variance)),
        "ranking": np.maximum(ratio(centre * total - leaning, np.sqrt(np.abs(second - centre * first))), 0),
    }
    return {fault: np.where(usable, np.nan_to_num(values), 0) for fault, values in z.items()}


def _best(z: Floats, conditions: list[Condition]) -> Iterator[tuple[list[Condition], float]]:
    """Each pays for the size of its family, so a pair must beat its parts. No two share a variable."""
    variables = np.array([condition.grouping.variable for condition in conditions])
    alone = np.eye(len(z), dtype=bool)
    merit = z**2 - 2 * np.log(np.where(alone, len(z), len(z) ** 2 / 2))
    merit[(np.abs(z) < LEAST_Z) | ((variables == variables[:, None]) & ~alone)] = -np.inf
    for _ in range(FOUND_OF_EACH_FAULT):
        pair = np.unravel_index(np.argmax(merit.round(3)), merit.shape)
        if merit[pair] == -np.inf:
            return
        yield [conditions[at] for at in sorted(set(map(int, pair)))], float(np.sign(z[pair]))
        taken = np.isin(variables, variables[list(pair)])
        merit[taken], merit[:, taken] = -np.inf, -np.inf


def _forecasts(log_odds: Floats, cases: Cases) -> calibration.Forecasts:
    sample = Sample(log_odds[cases.rows], cases)
    return calibration.Forecasts(sample, expit(sample.tally.values), sample.tally.values)


def _confirm(view: ModelView, scored: Scored, cases: Cases, inside: Bools, fault: str, way: float) -> dict[str, Any]:
    policy, group, rest = view.study.policy, cases[inside], cases[~inside]
    own, others = (auc(Sample(scored.scores[part.rows], part).tally) for part in (group, rest))
    row: dict[str, Any] = {"n": group.n, "events": group.events, "auc": own, "rest_auc": others}
    if scored.probabilities is not None:
        given = Sample(scored.probabilities[group.rows], group)
        level = calibration.observed_expected(calibration.Forecasts(given, given.tally.values, given.tally.values))
        row |= level.columns("observed_expected")
    if fault == "level":
        test = calibration.observed_expected(_forecasts(scored.log_odds, group))
        ratios = test.value, level.value
        material = min(ratios) > policy.highest_group_level or max(ratios) < policy.lowest_group_level
    else:
        test, way = calibration.calibration_slope(_forecasts(scored.log_odds, group)), -1
        material = test.value < WEAK_SLOPE and own < others - policy.large_auc_gap
    is_as_found = way * (test.value - 1) > 0
    return row | {"p_value": test.p_value / 2 if is_as_found else 1 - test.p_value / 2, "material": material}


def add_weak_spots(view: ModelView, evidence: Evidence) -> None:
    """It is asked for by watching variables, or by declaring more than one segment."""
    study, split = view.study, view.study.design.assessed_on
    if study.design.reuses_rows or (view.scores.fitted and split == "train"):
        return
    if not (study.spec.stability.variables or len(study.spec.segments) > 1):
        return
    groupings = [grouping_of(name, study) for name in watched_names(view)]
    conditions = [Condition(each, at) for each in groupings for at in range(len(each.names))][:MOST_CONDITIONS]
    if not conditions or study.design.splits[split].effective_rarer < study.policy.enough_events:
        return
    if not (found := _scored(view, split)) or not (halves := _halves(view, *found, groupings)):
        return
    scored, (searching, confirming) = found[0], halves
    for fault, z in _search(scored, searching, conditions, study.policy.group_events / 2).items():
        for rank, (group, way) in enumerate(_best(z, conditions), 1):
            # A declared segment's level has a test of its own.
            is_declared = len(group) == 1 and group[0].grouping.variable in segment_names(study)
            inside = np.logical_and.reduce([condition.holds(confirming.rows) for condition in group])
            if fault == "level" and (is_declared or scored.probabilities is None):
                continue
            if confirming.number(inside) >= study.policy.group_rows:
                described = [condition.described() for condition in group]
                figures = _confirm(view, scored, confirming, inside, fault, way)
                evidence.add(WeakSpot(fault=fault, rank=rank, split=split, conditions=described, **figures))
