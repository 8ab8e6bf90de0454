"""Performance and error rates by group, and the gaps between groups."""

from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

from reportgen.core.findings import Evidence
from reportgen.errors import SpecError, suggest
from reportgen.evaluate.calls import calls, event_weight
from reportgen.evaluate.choosing import Choice
from reportgen.evaluate.groupings import grouping_of
from reportgen.evaluate.groups import Group
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.policy import FEWEST_NAMED, POOLED_LEVEL, Policy
from reportgen.stats.calibration import observed_expected
from reportgen.stats.discrimination import auc_estimate
from reportgen.stats.intervals import Share, rate_gap, rate_ratio, wilson
from reportgen.stats.rates import Rates
from reportgen.stats.sample import Sample
from reportgen.support import labels
from reportgen.tables.groups import Segment, SegmentContrast, SegmentGap

Judged = dict[str, dict[str, Share]]
"""By rate, then by group."""


class Rated(NamedTuple):
    level: str
    share: Share


def _judged(groups: list[tuple[Group, Rates]], policy: Policy) -> Judged:
    """For each rate, the groups with enough of the cases that it is a share of."""
    enough = {"sensitivity": policy.group_events, "specificity": policy.group_events, "flag_rate": policy.group_rows}
    named = [(group, rates) for group, rates in groups if group.level != POOLED_LEVEL]
    return {
        rate: {group.level: getattr(rates, rate) for group, rates in named if group.draws[rate] >= fewest}
        for rate, fewest in enough.items()
    }


def _comparable(judged: Judged, reference: str | None) -> str | None:
    """A reference that is too small, or has nobody called negative, would hide gaps. The largest group stands in."""
    levels = dict.fromkeys(level for shares in judged.values() for level in shares)

    def fitness(level: str) -> tuple[int, bool, bool, float]:
        own = [shares[level].n for shares in judged.values() if level in shares]
        called = judged["flag_rate"].get(level)
        return len(own), bool(called and called.rest.hits), level == reference, round(sum(own), 6)

    return max(levels, key=fitness, default=None)


def _contrast(judged: Judged, level: str, reference: str) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for rate, shares in judged.items():
        if level in shares and reference in shares:
            if rate == "flag_rate":
                row |= rate_ratio(*shares[level].rest, *shares[reference].rest).columns("clear_ratio")
            else:
                row |= rate_gap(wilson(*shares[level]), wilson(*shares[reference])).columns(f"{rate}_gap")
    return row


def _gaps(judged: Judged) -> dict[str, Any]:
    """Between the lowest and the highest group."""
    row: dict[str, Any] = {}
    for rate, shares in judged.items():
        if len(shares) < 2:
            continue
        low, *_, high = sorted(starmap(Rated, shares.items()), key=lambda r: round(r.share.hits / r.share.n, 12))
        row |= {f"{rate}_lowest": low.level, f"{rate}_highest": high.level}
        if rate == "flag_rate":
            row |= rate_ratio(*low.share, *high.share).columns("flag_ratio")
            row |= rate_ratio(*high.share.rest, *low.share.rest).columns("clear_ratio")
        else:
            row |= rate_gap(wilson(*high.share), wilson(*low.share)).columns(f"{rate}_gap")
    return row


def _performance(view: ModelView, split: str, group: Group, sample: Sample) -> dict[str, Any]:
    forecaster = view.forecaster
    known = forecaster.for_calibration(split, group, sample if forecaster is view else None)
    level = observed_expected(forecaster.forecasts(known))
    return (
        group.size
        | {"event_rate": sample.cases.known.mean(sample.cases.known.outcome)}
        | auc_estimate(sample).columns("auc")
        | level.columns("observed_expected")
        | {"observed_expected_p": level.p_value}
    )


def _add_variable(
    view: ModelView, variable: str, split: str, groups: list[Group], reference: str | None, evidence: Evidence
) -> None:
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
            judged = _judged(rated, policy)
            keys: dict[str, Any] = {"criterion": choice.request.label, "split": split, "variable": variable}
            evidence.add(SegmentGap(**keys, **_gaps(judged)))
            base = _comparable(judged, reference)
            for group in groups:
                if base and group.level != base and (row := _contrast(judged, group.level, base)):
                    evidence.add(SegmentContrast(**keys, level=group.level, reference=base, **row))


def _reference(written: str, study: Study, by_split: dict[str, list[Group]]) -> str | None:
    """The group that the spec names, or else the largest of the split that counts."""
    named = [group for groups in by_split.values() for group in groups if group.level != POOLED_LEVEL]
    if (wanted := study.spec.segments[written].reference) is None:
        last = [group for group in by_split[study.design.assessed_on] if group.level != POOLED_LEVEL]
        return max(last or named, key=lambda group: round(group.cases.total(), 6)).level if named else None
    levels = list(dict.fromkeys(group.level for group in named))
    if not (found := labels.find(wanted, levels)):
        message = f"no group of {FEWEST_NAMED} rows or more is called '{wanted}'. {suggest(wanted, levels)}"
        raise SpecError(message, "segments", written, "reference")
    return found


def add_segments(view: ModelView, evidence: Evidence) -> None:
    study = view.study
    for name, written in {study.dataset.name(written): written for written in study.spec.segments}.items():
        by_split = study.groups(f"segment {name}", grouping_of(name, study).column, pool=True)
        reference = study.once(f"reference {name}", partial(_reference, written, study, by_split))
        for split, groups in by_split.items():
            _add_variable(view, name, split, groups, reference, evidence)
