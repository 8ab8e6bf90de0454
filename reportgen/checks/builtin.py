"""The findings that every run looks for. A warning needs a gap that is both material and beyond chance."""

from collections.abc import Iterable
from dataclasses import replace

from reportgen.checks import calibration, calls, drift, ranking
from reportgen.checks.budget import Inquiry, spend
from reportgen.checks.review import Review
from reportgen.checks.sample_size import review_sample_sizes
from reportgen.checks.weak_spots import weak_spots
from reportgen.tables.data import Split

# A new test of a model is a function with an entry here.
INQUIRIES = (
    ranking.overfitting,
    ranking.auc_drop,
    ranking.recent_fall,
    calibration.calibration,
    calibration.grades,
    calibration.segment_levels,
    calibration.period_levels,
    drift.score_drift,
    weak_spots,
)


def _settle(review: Review, found: Iterable[Inquiry | None]) -> None:
    spend(inquiries := list(filter(None, found)), review.policy.error_budget)
    for inquiry in inquiries:
        if any(test.failed for test in inquiry.tests):
            inquiry.conclude()


def add_builtin_findings(review: Review) -> None:
    """All that can colour the verdict shares one budget. Each other model has one of its own, and so have notes."""
    review_sample_sizes(review)
    calls.find_useless_cutoffs(review)
    # While the last split waits for its outcomes, what the validation rows have shown still stands.
    waits = review.size.awaits_outcomes and review.tables.one(Split, split="validation")
    known = replace(review, split="validation") if waits else review
    for name, model in review.models.items():
        ranking.find_lack_of_discrimination(known, model)
        calibration.find_shrinkage(known, model)
        inquiries = [inquire(known, model) for inquire in INQUIRIES]
        if name == review.advice.model:
            inquiries += [drift.variable_drift(review), calls.group_gaps(review, protected=True)]
        _settle(review, inquiries)
    _settle(review, [calls.group_gaps(review, protected=False)])
