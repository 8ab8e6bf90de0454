"""The findings that every run looks for. A warning needs a gap that is both material and beyond chance."""

import math

from reportgen.checks.review import Review
from reportgen.checks.sample_size import review_sample_sizes
from reportgen.spec.models import KINDS
from reportgen.stats.discrimination import drop_p
from reportgen.tables.cutoffs import ConfusionMatrix, Cutoff
from reportgen.tables.data import Split
from reportgen.tables.groups import Decile, Grade, Period, SegmentGap
from reportgen.tables.models import Model
from reportgen.tables.ranking import Metric
from reportgen.tables.review import Recommendation
from reportgen.tables.stability import Stability, StabilityBin

CALIBRATION_TESTS = 3
"""They share one level: the overall level, the slope and the deciles."""


def _worse_than_chance(review: Review, model: Model) -> None:
    areas = review.tables.where(Metric, model=model.model, metric="auc")
    if below := [area for area in areas if area.value is not None and area.value < 0.5]:
        review.evidence.find("worse_than_chance", "warn", model.model, areas=below, is_score=model.kind == "score")


def _overfitting(review: Review, model: Model) -> None:
    """Where the same rows are reused, the fall is the design's own correction, and needs no test."""
    train, held = (
        review.tables.metric(model.model, "auc", "train"),
        review.tables.corrected(model.model, "auc", review.split),
    )
    if (
        not model.fitted
        or train.value is None
        or held.value is None
        or train.std_error is None
        or held.std_error is None
    ):
        return
    p = drop_p(train.value, held.value, math.hypot(train.std_error, held.std_error))
    reused, flexible = review.design.reuses_rows, KINDS[model.kind].memorises
    if train.value - held.value >= review.policy.large_auc_gap and (reused or review.is_significant(p)):
        facts = {"train": train, "held": held, "p": p, "flexible": flexible, "case": "corrected" if reused else ""}
        review.evidence.find("overfitting", "note" if flexible or reused else "warn", model.model, None, **facts)


def _auc_drop(review: Review, model: Model) -> None:
    held, two_sample, exact = (
        review.tables.metric(model.model, name, review.split) for name in ("auc", "auc_drop_two_sample_p", "auc_drop_p")
    )
    test = exact if two_sample.baseline is None else two_sample
    if held.value is None or test.baseline is None:
        return
    if review.is_significant(test.value) and test.baseline - held.value >= review.policy.material_auc_drop:
        review.evidence.find("auc_drop", "warn", model.model, test=test, held=held)


def _calibration(review: Review, model: Model) -> None:
    tables, policy, size = review.tables, review.policy, review.size
    if not (deciles := tables.where(Decile, model=model.model, split=review.split)):
        return
    level, intercept, grouped = (
        tables.metric(model.model, metric, review.split)
        for metric in ("observed_expected", "calibration_intercept", "hosmer_lemeshow")
    )
    slope = tables.corrected(model.model, "calibration_slope", review.split)
    rate = sum(d.share * (d.event_rate or 0) for d in deciles)
    gap = sum(d.share * abs((d.event_rate or 0) - d.predicted) for d in deciles)
    by_chance = sum(
        d.share * math.sqrt(2 / math.pi * d.predicted * max(1 - d.predicted, 0) / d.effective_n) for d in deciles
    )

    def is_off(test: Metric, value: float | None, lowest: float, highest: float) -> bool:
        return review.is_significant(test.p_value, CALIBRATION_TESTS) and not lowest <= (value or 0) <= highest

    signs = {
        "level": is_off(intercept, level.value, policy.lowest_level, policy.highest_level),
        "slope": is_off(slope, slope.value, policy.lowest_slope, policy.highest_slope),
        "deciles": size.rarer >= policy.few_events
        and (review.is_significant(grouped.p_value, CALIBRATION_TESTS) or grouped.value is None)
        and gap - by_chance > policy.material_decile_gap * min(rate, 1 - rate),
    }
    if review.design.resamples and model.fitted and slope.value is not None:
        # A fit's own rows can show no fault. What the bootstrap takes off the slope is one.
        signs["slope"] = slope.value < policy.lowest_slope
    if any(signs.values()):
        mean = sum(d.share * d.predicted for d in deciles)
        review.evidence.find(
            "miscalibration",
            "warn",
            model.model,
            split=review.split,
            signs=signs,
            level=level,
            slope=slope,
            too_timid=(slope.value or 0) > 1,
            grouped=grouped,
            gap=gap,
            events=size.events,
            expected=mean * size.n,
            # Weighted rates do not turn into counts of the rows.
            rates=None if math.isclose(rate * size.n, size.events) else [mean, rate],
        )


def _grades(review: Review, model: Model) -> None:
    grades = review.tables.where(Grade, model=model.model, split=review.split)
    if failed := [grade for grade in grades if review.is_significant(grade.jeffreys_p_adjusted)]:
        review.evidence.find("grade_backtest", "warn", model.model, split=review.split, grades=failed)


def _recent_periods(review: Review, model: Model) -> None:
    """The last third of the periods against those before, each period weighted by its events."""
    periods = [row for row in review.tables.where(Period, model=model.model, split=review.split) if row.auc_std_error]
    if not (recent := len(periods) // 3):
        return

    def pooled(rows: list[Period]) -> tuple[float, float]:
        events, errors = sum(row.events for row in rows), [row.events * (row.auc_std_error or 0) for row in rows]
        # The same clusters may come back in every period, and then their errors do not average out.
        error = math.hypot(*errors) if review.size.clusters is None else sum(errors)
        return sum(row.events * (row.auc or 0) for row in rows) / events, error / events

    (before, before_error), (now, now_error) = pooled(periods[:-recent]), pooled(periods[-recent:])
    p = drop_p(before, now, math.hypot(before_error, now_error))
    if before - now >= review.policy.large_auc_gap and p < review.policy.strict_alpha:
        facts = {"split": review.split, "since": periods[-recent].period, "earlier": before, "recent": now, "p": p}
        review.evidence.find("period_drop", "warn", model.model, None, **facts)


def _drift(review: Review) -> None:
    """A very flexible model's scores on its own train rows differ from any others, so its PSI is no sign of drift."""
    tables = review.tables
    rarer = train.rarer if (train := tables.one(Split, split="train")) else 0
    memorising = {
        model.model
        for model in tables.where(Model, fitted=True)
        if KINDS[model.kind].memorises or (model.parameters or 0) > rarer / 2
    }
    measured = [row for row in tables.where(Stability) if row.psi is not None and row.model not in memorising]
    for row in measured:
        row.drift = (row.psi or 0) >= review.policy.material_psi and review.is_significant(row.p_value, len(measured))
        if row.drift:
            bins = tables.where(StabilityBin, model=row.model, variable=row.variable, split=row.split)
            moved = max(bins, key=lambda found: found.psi)
            shares = [moved[count] / sum(found[count] for found in bins) for count in ("train_n", "n")]
            review.evidence.find("drift", "warn", row.model, row.variable, row=row, bin=moved.bin, shares=shares)


def add_builtin_findings(review: Review) -> None:
    review_sample_sizes(review)
    for model in review.tables.where(Model):
        for look in (_worse_than_chance, _overfitting, _auc_drop, _recent_periods, _calibration, _grades):
            look(review, model)
    _drift(review)


def add_cutoff_findings(review: Review) -> None:
    """These follow the recommendation: what is only a note elsewhere is a warning for the cutoff in the summary."""
    tables, find = review.tables, review.evidence.find
    advice = {key: tables.the(Recommendation)[key] for key in ("model", "criterion", "split")}
    for cutoff in tables.where(Cutoff, chosen_on="fixed"):
        keys = advice | {"model": cutoff.model, "criterion": cutoff.criterion}
        if (row := tables.one(ConfusionMatrix, **keys)) and row.flag_rate in (0, 1):
            find("idle_cutoff", "warn" if keys == advice else "note", **keys, positive=row.flag_rate == 1)
    for gap in tables.where(SegmentGap, **advice):
        rate = max(("sensitivity", "specificity"), key=lambda name: gap[f"{name}_gap_lower"] or 0)
        if (gap[f"{rate}_gap_lower"] or 0) > review.policy.material_rate_gap:
            find("segment_gap", "note", **advice, variable=gap.variable, rate=rate, gap=gap)
