"""Performance and error rates by group, and the gaps between groups."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reportgen.core.dataset import Category
from reportgen.core.findings import Evidence
from reportgen.core.policy import FEWEST_NAMED, POOLED_LEVEL, Policy
from reportgen.evaluate.calls import calls, event_weight
from reportgen.evaluate.choosing import Choice
from reportgen.evaluate.groups import Group, band_names
from reportgen.evaluate.study import ModelView, Study
from reportgen.stats.calibration import observed_expected
from reportgen.stats.discrimination import auc_estimate
from reportgen.stats.intervals import Share, rate_gap, rate_ratio, wilson
from reportgen.stats.rates import Rates
from reportgen.stats.sample import Sample
from reportgen.stats.stability import quantile_edges
from reportgen.tables.groups import Segment, SegmentGap

MOST_NUMBER_GROUPS = 20


class Rated(NamedTuple):
    level: str
    share: Share


def _as_groups(name: str, study: Study) -> Category:
    """A number with many values is cut at the quintiles of the first split."""
    column = study.dataset.columns[name]
    if not isinstance(column, Category):
        if len(np.unique(column)) <= MOST_NUMBER_GROUPS:
            column = Category.of_numbers(column)
        else:
            first = next(cases for cases in study.design.splits.values() if not np.isnan(column[cases.rows]).all())
            edges = quantile_edges(column[first.rows], first, 5)
            column = Category(np.where(np.isnan(column), -1, np.searchsorted(edges, column)), band_names(edges))
    return column.with_missing_level(last=True)


def _extremes(groups: list[tuple[Group, Rates]], rate: str, policy: Policy) -> list[Rated]:
    """The lowest and the highest group, among those with enough of the cases that this rate is a share of."""

    def is_judged(group: Group) -> bool:
        enough = policy.group_rows if rate == "flag_rate" else policy.group_events
        return group.draws[rate] >= enough and group.level != POOLED_LEVEL

    judged = [Rated(group.level, getattr(rates, rate)) for group, rates in groups if is_judged(group)]
    judged.sort(key=lambda rated: round(rated.share.hits / rated.share.n, 12))
    return [judged[0], judged[-1]] if len(judged) > 1 else []


def _gaps(groups: list[tuple[Group, Rates]], policy: Policy) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for rate in ("sensitivity", "specificity", "flag_rate"):
        if not (pair := _extremes(groups, rate, policy)):
            continue
        low, high = pair
        row |= {f"{rate}_lowest": low.level, f"{rate}_highest": high.level}
        if rate == "flag_rate":
            row |= rate_ratio(*low.share, *high.share).columns("flag_ratio")
            row |= rate_ratio(*high.share.rest, *low.share.rest).columns("clear_ratio")
        else:
            row |= rate_gap(wilson(*high.share), wilson(*low.share)).columns(f"{rate}_gap")
    return row


def _performance(view: ModelView, split: str, group: Group, sample: Sample) -> dict[str, Any]:
    known = view.for_calibration(split, group, sample)
    return (
        group.size
        | {"event_rate": sample.cases.known.mean(sample.cases.known.outcome)}
        | auc_estimate(sample).columns("auc")
        | observed_expected(view.forecasts(known)).columns("observed_expected")
    )


def _add_variable(view: ModelView, variable: str, split: str, groups: list[Group], evidence: Evidence) -> None:
    policy, weight = view.study.policy, event_weight(view.samples[split].tally, view.prevalence)
    samples = [view.sample_of(split, group) for group in groups]
    performance = [_performance(view, split, *pair) for pair in zip(groups, samples, strict=True)]
    choices: list[Choice | None] = [*view.choices] or [None]
    for choice in choices:
        rated = [(group, choice.rates(sample)) for group, sample in zip(groups, samples, strict=True) if choice]
        for at, (group, row) in enumerate(zip(groups, performance, strict=True)):
            row = row | (calls(rated[at][1], weight) if rated else {})
            # A pool that is itself small would still show how its few rows turned out.
            if group.cases.number() < FEWEST_NAMED:
                row = {"n": row["n"], "pending": row["pending"]}
            too_small = group.level == POOLED_LEVEL or min(group.draws.values()) < policy.group_events
            criterion = choice.request.label if choice else None
            evidence.add(
                Segment(
                    criterion=criterion, split=split, variable=variable, level=group.level, too_small=too_small, **row
                )
            )
        if choice:
            evidence.add(
                SegmentGap(criterion=choice.request.label, split=split, variable=variable, **_gaps(rated, policy))
            )


def add_segments(view: ModelView, evidence: Evidence) -> None:
    study = view.study
    for name in dict.fromkeys(map(study.dataset.name, study.spec.segments)):
        for split, groups in study.groups(f"segment {name}", partial(_as_groups, name, study), pool=True).items():
            _add_variable(view, name, split, groups, evidence)
