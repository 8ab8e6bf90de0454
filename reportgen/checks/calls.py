"""Faults in the calls that a cutoff makes: none at all, or unequal ones between groups."""

import math
from typing import Any

from reportgen.checks.budget import Inquiry, Test, beyond
from reportgen.checks.review import Review
from reportgen.spec.cutoffs import CURRENT
from reportgen.stats.intervals import Estimate, error_from, rate_gap, two_sided
from reportgen.tables.cutoffs import ConfusionMatrix, Cutoff
from reportgen.tables.groups import Segment, SegmentContrast


def find_useless_cutoffs(review: Review) -> None:
    """A warning for the cutoff in the summary, a note for one that the spec asks for, and nothing for a default."""
    advice = review.advice
    for cutoff in review.tables.where(Cutoff):
        is_advised = (cutoff.model, cutoff.criterion) == (advice.model, advice.criterion)
        is_declared = review.spec.cutoffs.criteria or cutoff.criterion == CURRENT
        if not (is_advised or is_declared):
            continue
        keys: dict[str, Any] = {"model": cutoff.model, "criterion": cutoff.criterion}
        keys["status"] = "warn" if is_advised and is_declared else "note"
        calls = review.tables.one(ConfusionMatrix, model=cutoff.model, criterion=cutoff.criterion, split=review.split)
        if cutoff.gains_nothing:
            review.evidence.find("no_gain", **keys, chosen_on=cutoff.chosen_on)
        elif cutoff.chosen_on == "fixed" and calls and calls.flag_rate in (0, 1):
            keys |= {"split": review.split, "positive": calls.flag_rate == 1, "printed": cutoff.printed}
            review.evidence.find("idle_cutoff", **keys)


def _test_of_none_cleared(row: SegmentContrast, review: Review) -> Test:
    """A ratio of 0 has no logarithm, so the gap between the two shares is tested."""
    keys = {key: row[key] for key in SegmentContrast.KEYS}
    groups = (review.tables.the(Segment, **keys | {"level": level}) for level in (row.level, row.reference))
    gap = rate_gap(*(Estimate(g["flag_rate"], g["flag_rate_lower"], g["flag_rate_upper"]) for g in groups))
    return Test(two_sided(gap.value / error_from(*gap[:3], towards=0)), True)


def _test(row: SegmentContrast, figure: str, review: Review) -> Test:
    ends, material = [row[figure + end] for end in ("", "_lower", "_upper")], review.policy.material_rate_gap
    if None in ends:
        return Test(None, False)
    if figure == "clear_ratio":
        if not ends[0]:
            return _test_of_none_cleared(row, review)
        ends, material = [math.log(end) for end in ends], -math.log(review.policy.lowest_clear_ratio)
    error = error_from(ends[0], ends[1], ends[2], towards=0)
    p_value = two_sided(ends[0] / error) if error > 0 else None
    return Test(p_value, abs(ends[0]) >= material, beyond(error, material, material))


def group_gaps(review: Review, protected: bool) -> Inquiry:
    """At the cutoff in the summary. Only a protected column's gaps warn, and only its shares of calls are judged."""
    advice = review.advice
    figures = ("sensitivity_gap", "specificity_gap", *["clear_ratio"] * protected)
    rows = review.tables.where(SegmentContrast, model=advice.model, criterion=advice.criterion, split=review.split)
    gaps = [(row, figure) for row in rows if review.is_protected(row.variable) == protected for figure in figures]
    tests = [_test(row, figure, review) for row, figure in gaps]

    def conclude() -> None:
        failed = sorted((t.p_value, at) for at, t in enumerate(tests) if t.failed)
        for variable in dict.fromkeys(gaps[at][0].variable for _, at in failed):
            own = [gaps[at] for _, at in failed if gaps[at][0].variable == variable]
            review.evidence.find(
                "segment_gap",
                "warn" if protected else "note",
                advice.model,
                variable,
                case="contrast",
                criterion=advice.criterion,
                protected=protected,
                reference=own[0][0].reference,
                gaps=[{"level": row.level, "figure": figure, "value": row[figure]} for row, figure in own],
            )

    return Inquiry(tests, conclude)
