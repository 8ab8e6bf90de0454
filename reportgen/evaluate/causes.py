"""Search the groups for the best account of each figure that has moved."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from reportgen.core.findings import Evidence
from reportgen.evaluate.groupings import Grouping, grouping_of, searched, segment_names, watched_names
from reportgen.evaluate.moves import LONE_MOVE_PART, Comparison, Measure, comparison_of, measures_of
from reportgen.evaluate.shifts import add_score_shift, explain_shift
from reportgen.evaluate.study import ModelView
from reportgen.spec.policy import FEWEST_NAMED, POOLED_LEVEL
from reportgen.stats import Z95, Floats, ratio
from reportgen.stats.accounts import Levels, Parts, Quotient, mix_and_within
from reportgen.stats.discrimination import auc
from reportgen.stats.sample import Sample
from reportgen.support.threads import on_threads
from reportgen.tables.monitoring import Attribution, Cause, CausePoint, Move

CAUSES_KEPT = 3
# A group is named only if it may account for this much of a move.
LEAST_PART = 0.5
SHARE_MOVED_Z = 3.3
# Where the whole has not clearly moved, a group's test gets only this part of the level.
LONE_GROUP_PART = 0.4
# The ideal has no noise, so a test against it is sharper. The gap to the rest must still be nearly as clear.
IDEAL_ADDS_Z = 0.8
# How the level is shared among groups whose share has moved, the other groups of segments, and all the rest.
FAMILY_WEIGHTS = {"moved": 3, "segment": 3, "other": 1}


def _by_level(quotient: Quotient, grouping: Grouping) -> Levels:
    if (name := grouping.variable) not in quotient.known_levels:
        codes = grouping.column.codes[quotient.cases.rows]
        quotient.known_levels[name] = quotient.by_level(codes, len(grouping.column.levels))
    return quotient.known_levels[name]


def _attributed(grouping: Grouping, train: Quotient, later: dict[str, Quotient]) -> Evidence:
    """Levels that are too small to name are added up as one."""
    is_named, found = grouping.counts >= FEWEST_NAMED, Evidence()
    names = np.array([*np.array(grouping.column.levels, dtype=object)[is_named], POOLED_LEVEL], dtype=object)
    pooling = np.where(is_named, np.cumsum(is_named) - 1, len(names) - 1)
    before = _by_level(train, grouping).pooled(pooling, len(names))
    for split, quotient in later.items():
        now = _by_level(quotient, grouping).pooled(pooling, len(names))
        mix, within = mix_and_within(before, now)
        columns = {
            "level": names,
            "share_before": before.cases / before.cases.sum(),
            "share": now.cases / now.cases.sum(),
            "before": ratio(before.top, before.bottom),
            "now": ratio(now.top, now.bottom),
            "mix": mix,
            "within": within,
            "excess": quotient.cases.in_weight_units(now.top - now.bottom),
        }
        seen = {name: values[before.cases + now.cases > 0] for name, values in columns.items()}
        found.tables.add_columns(Attribution, split=split, variable=grouping.variable, **seen)
    return found


def _add_attribution(view: ModelView, level: Measure, evidence: Evidence) -> None:
    quotients = {split: level.of_split(split) for split, sample in level.samples.items() if sample.cases.n}
    later = {split: quotient for split, quotient in quotients.items() if np.isfinite(quotient.value)}
    if (train := later.pop("train", None)) and later:
        for grouping in searched(view):
            evidence.absorb(_attributed(grouping, train, later))


def _share_moved(comparison: Comparison, before: Parts, now: Parts, least: float) -> Any:
    mean, gap = (before.share + now.share) / 2, np.abs(now.share - before.share)
    variance = mean * (1 - mean) * sum(1 / sample.cases.uncertainty.draws for sample in comparison.samples)
    return (gap >= least) & (gap > SHARE_MOVED_Z * np.sqrt(variance))


def _is_two_sided(comparison: Comparison, alpha: float) -> bool:
    """Where the whole's level has not clearly moved, the sign of its change is luck, and says nothing of a group's."""
    return bool(comparison.measure.ideal) and not comparison.has_moved(LONE_MOVE_PART * alpha)


def _evidence_for(
    comparison: Comparison, before: Parts, now: Parts, part: Floats, share_moved: Any, is_two_sided: bool
) -> Floats:
    """A z for each group: that its gap to the rest has opened, or that it has a gap and its share has changed."""
    way = np.sign(now.inside - now.outside if is_two_sided else comparison.change)
    size = abs(comparison.change)
    first, last = way * comparison.before.gap(before), way * comparison.now.gap(now)
    z_before, z_now = ratio(first, np.sqrt(before.variance)), ratio(last, np.sqrt(now.variance))
    opened = ratio(last - first, np.sqrt(before.variance + now.variance))
    if comparison.measure.ideal:
        # Every group should be at the ideal, so one without a gap in the baseline is judged on its gap now.
        z_alone = way * now.z_by_roots
        if is_two_sided and comparison.was_ideal:
            z_alone = np.minimum(way * comparison.now.z_from_one(now), z_alone + IDEAL_ADDS_Z)
        opened = np.where(z_before > Z95, opened, np.fmax(opened, z_alone))
    grew = np.sign(now.stake - before.stake)
    by_mix = np.where(share_moved & (way * part >= LEAST_PART * size), grew * z_now, np.nan)
    rest_moved = way * (now.outside - before.outside) - Z95 * np.sqrt(before.outside_variance + now.outside_variance)
    return np.where(rest_moved < (1 - LEAST_PART) * size, np.fmax(opened, by_mix), np.nan)


def _candidates(view: ModelView, comparison: Comparison, grouping: Grouping) -> Iterator[tuple[float, Cause]]:
    policy = view.study.policy
    before, now = (
        _by_level(side, grouping).parts(grouping.members, side.cases.effective_rarer)
        for side in (comparison.before, comparison.now)
    )
    # A group that is new is taken to have had its present gap to the rest.
    was = np.where(np.isnan(before.inside), before.outside + now.inside - now.outside, before.inside)
    gaps = was - before.outside, now.inside - now.outside
    mix, within = (now.stake - before.stake) * sum(gaps) / 2, (now.stake + before.stake) / 2 * (gaps[1] - gaps[0])
    share_moved = _share_moved(comparison, before, now, policy.material_share_of_rows)
    z = _evidence_for(comparison, before, now, mix + within, share_moved, _is_two_sided(comparison, policy.alpha))
    for at in np.flatnonzero(now.evidence >= policy.group_events):
        cause = Cause(
            measure=comparison.measure.name,
            variable=grouping.variable,
            level=grouping.names[at],
            is_range=bool(at < grouping.ranges),
            stands_out=False,
            share_before=before.share[at],
            share=now.share[at],
            share_moved=share_moved[at],
            before=before.inside[at],
            now=now.inside[at],
            rest_before=before.outside[at],
            rest_now=now.outside[at],
            mix=mix[at],
            within=within[at],
            excess=comparison.now.cases.in_weight_units(now.excess[at]) if comparison.measure.ideal else None,
        )
        yield float(np.nan_to_num(z[at], nan=-np.inf)), cause


def _ranked(view: ModelView, found: list[tuple[float, Cause]], sides: int) -> list[Cause]:
    """By Bonferroni's p."""
    segments = segment_names(view.study)
    families = ["moved" if c.share_moved else "segment" if c.variable in segments else "other" for _, c in found]
    total = sum(FAMILY_WEIGHTS[family] for family in set(families))
    by_log_p = []
    for (z, cause), family in zip(found, families, strict=True):
        log_p = float(log_ndtr(-z)) + np.log(sides * total / FAMILY_WEIGHTS[family] * families.count(family))
        cause.p_value = np.exp(min(log_p, 0))
        cause.stands_out = cause["p_value"] < view.study.policy.alpha
        by_log_p += [(round(log_p, 9), cause)] * (z > 0)
    best: dict[str, Cause] = {}
    # Of two groups that mirror each other, the one that has grown is named.
    for _, cause in sorted(by_log_p, key=lambda pair: (pair[0], pair[1]["share"] < pair[1]["share_before"])):
        best.setdefault(cause.variable, cause)
    return list(best.values())[:CAUSES_KEPT]


def _inside_and_outside(view: ModelView, comparison: Comparison, cause: Cause, sample: Sample) -> list[float]:
    """The figure in the group and in the rest, and the group's share. An AUC is that of each part alone."""
    grouping = grouping_of(cause.variable, view.study)
    inside = grouping.members[grouping.names.index(cause["level"])][grouping.column.codes[sample.cases.rows]]

    def figure(part: Sample) -> float:
        if part.cases.uncertainty.draws < FEWEST_NAMED:
            return np.nan
        return auc(part.tally) if cause.measure == "auc" else comparison.measure.quotient(part).value

    return [figure(sample[inside]), figure(sample[~inside]), sample.cases.mean(inside)]


def _add_points(view: ModelView, comparison: Comparison, cause: Cause, evidence: Evidence) -> None:
    split, column = view.study.design.assessed_on, view.study.period_column
    sample = comparison.measure.samples[split]
    parts: list[tuple[str, str | None, Sample]] = [(split, None, sample)]
    if column and len(present := np.unique(codes := column.codes[sample.cases.rows])) > 1:
        parts = [(split, column.levels[code], sample[codes == code]) for code in present if code >= 0]
    if comparison.baseline != "earlier":
        parts.insert(0, (comparison.baseline, None, comparison.samples[0]))
    for name, period, part in parts:
        inside, outside, share = _inside_and_outside(view, comparison, cause, part)
        evidence.add(
            CausePoint(measure=cause.measure, split=name, period=period, inside=inside, outside=outside, share=share)
        )


def _part_of_move(cause: Cause) -> float:
    return (cause.mix or 0) + (cause.within or 0)


def _stands_alone(view: ModelView, comparison: Comparison, cause: Cause) -> bool:
    """The rest's luck can hide a group's change in the whole. It must then be very clear, and large enough."""
    part, now = abs(_part_of_move(cause)), comparison.now
    if comparison.was_ideal:
        part = max(part, abs(cause["excess"]) / now.cases.in_weight_units(now.cases.total(now.bottom)))
    is_large = part >= comparison.measure.least_move(comparison.before)
    is_news = comparison.measure.name != "auc" or comparison.change < 0
    # With few events, the tails of the tests are too light for so small a level.
    has_events = comparison.now.cases.effective_rarer >= view.study.policy.few_events
    return is_large and is_news and has_events and cause["p_value"] < LONE_GROUP_PART * view.study.policy.alpha


def _explain(view: ModelView, comparison: Comparison, move: Move, evidence: Evidence) -> list[Cause]:
    def of_grouping(grouping: Grouping) -> list[tuple[float, Cause]]:
        with np.errstate(invalid="ignore", over="ignore"):
            return list(_candidates(view, comparison, grouping))

    found = [pair for pairs in on_threads(of_grouping, searched(view), len(comparison.now.cases)) for pair in pairs]
    move.searched, causes = len(found), _ranked(view, found, 1 + _is_two_sided(comparison, view.study.policy.alpha))
    if move.state == "noise":
        causes = causes if causes and _stands_alone(view, comparison, causes[0]) else []
        is_along = bool(causes) and _part_of_move(causes[0]) * comparison.change > 0
        move.is_hidden = bool(causes) and not (is_along and comparison.has_moved(view.study.policy.alpha))
    for cause in causes if comparison.measure.name == "auc" else ():
        before, now = (_inside_and_outside(view, comparison, cause, sample) for sample in comparison.samples)
        cause.before, cause.rest_before, cause.now, cause.rest_now = *before[:2], *now[:2]
    if causes and causes[0].stands_out:
        _add_points(view, comparison, causes[0], evidence)
    return causes


def _add_move(view: ModelView, comparison: Comparison, evidence: Evidence) -> None:
    alpha, measure, now = view.study.policy.alpha, comparison.measure, comparison.now
    evidence.add(
        move := Move(
            measure=measure.name,
            split=view.study.design.assessed_on,
            baseline=comparison.baseline,
            since=comparison.since,
            before=comparison.before.value,
            now=now.value,
            p_value=comparison.p_value,
            state="even" if comparison.has_moved(LONE_MOVE_PART * alpha) else "noise",
            is_small=comparison.is_small,
            excess=now.cases.in_weight_units(now.cases.total(now.top - now.bottom)) if measure.ideal else None,
        )
    )
    if measure.name == "score":
        causes = explain_shift(view, comparison, move) if move.state == "even" else []
    else:
        causes = _explain(view, comparison, move, evidence)
    if causes and causes[0].stands_out:
        move.state = "found"
    for rank, cause in enumerate(causes if move.state != "noise" else (), 1):
        cause.rank = rank
        evidence.add(cause)


def _can_move(view: ModelView) -> bool:
    """Rows that are drawn at random cannot."""
    return not view.study.design.reuses_rows and view.study.design.method != "random"


@np.errstate(invalid="ignore", over="ignore")
def add_attributions(view: ModelView, evidence: Evidence) -> None:
    if not _can_move(view):
        return
    if watched_names(view):
        add_score_shift(view, evidence)
    for measure in measures_of(view):
        if measure.ideal:
            _add_attribution(view, measure, evidence)


def add_causes(view: ModelView, evidence: Evidence) -> None:
    @np.errstate(invalid="ignore", over="ignore")
    def of_measure(measure: Measure) -> Evidence:
        found = Evidence()
        if comparison := comparison_of(view, measure):
            _add_move(view, comparison, found)
        return found

    for found in on_threads(of_measure, measures_of(view) if _can_move(view) else (), len(view.study.dataset.cases)):
        evidence.absorb(found)
