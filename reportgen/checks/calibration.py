"""Faults in a model's probabilities: overall, in a grade, or in a segment."""

import math
from collections.abc import Sequence
from typing import Any

from scipy.special import ndtri

from reportgen.checks.budget import Inquiry, Test, beyond
from reportgen.checks.review import Review
from reportgen.spec.policy import POOLED_LEVEL
from reportgen.stats import Z95, ratio
from reportgen.stats.intervals import error_from, two_sided
from reportgen.tables.clinical import Recalibration
from reportgen.tables.data import Split
from reportgen.tables.groups import Decile, Grade, Period, Segment
from reportgen.tables.models import Fit, Model
from reportgen.tables.ranking import Metric
from reportgen.tables.row import Row


def own_noise(review: Review, model: Model, split: str) -> float:
    """A correct model that is fitted here still has its train rows' luck in it. This widens a test for that."""
    train, size = review.tables.one(Split, split="train"), review.tables.the(Split, split=split)
    if not (model.fitted and train and train.n) or split == "train" or review.design.reuses_rows:
        return 1
    return math.sqrt(1 + min(size.n / train.n, 1))


def _outside(figure: list[Any], lowest: float, highest: float, noise: float) -> Test:
    """Of a figure that should be 1, given with its interval and its p-value."""
    value, lower, upper, p_value = figure
    if value is None or p_value is None or lower is None:
        return Test(None, False)
    error = noise * (upper - lower) / (2 * Z95) / min(max(value, 1e-9), 1)
    widened = two_sided(float(ndtri(p_value / 2)) / noise)
    # The printed interval is a little wider than the test, and must not contradict a finding.
    is_material = not (lowest <= value <= highest or lower <= 1 <= upper)
    return Test(widened, is_material, beyond(error, 1 - lowest, highest - 1))


def expected_slope(review: Review, model: Model) -> float:
    """What a correct logit of this size shows on new rows (van Houwelingen and le Cessie 1990), or out of fold."""
    fit, train = review.tables.one(Fit, model=model.model), review.tables.one(Split, split="train")
    if not (fit and train and model.kind in ("logit", "gam")) or review.spec.models[model.model].imbalance:
        return 1
    gain = (fit["null_deviance"] - fit["deviance"]) * min((train.effective_rarer or 0) / train.rarer, 1)
    slopes = review.tables.candidate_slopes(model)
    gain -= slopes * bool(review.design.folds)
    return 1 - slopes / gain if gain > slopes else 0


def _slope_test(review: Review, model: Model, slope: Metric, noise: float) -> Test:
    """The shortfall that the sample's size explains is no fault of the model: `find_shrinkage` reports that."""
    policy, p_value = review.policy, slope.p_value
    if slope.value is None or slope.upper is None or slope.lower is None:
        return Test(None, False)
    if model.fitted:
        gap = max(expected_slope(review, model) - slope.value, slope.value - 1, 0)
        p_value = two_sided(float(ratio(gap, error_from(slope.value, slope.lower, slope.upper, towards=1))))
    return _outside([slope.value, slope.lower, slope.upper, p_value], policy.lowest_slope, policy.highest_slope, noise)


def find_shrinkage(review: Review, model: Model) -> None:
    slope = review.tables.corrected(model.model, "calibration_slope", review.split).value
    if slope is not None and max(slope, expected_slope(review, model)) < review.policy.lowest_slope:
        review.evidence.find("too_few_events", "warn", model.model, case="shrinkage", slope=slope, split=review.split)


def calibration(review: Review, model: Model, split: str | None = None) -> Inquiry | None:
    tables, policy, split = review.tables, review.policy, split or review.split
    if not (deciles := tables.where(Decile, model=model.model, split=split)):
        return None
    size, noise = tables.the(Split, split=split), own_noise(review, model, split)
    level, slope, grouped = (
        tables.corrected(model.model, metric, split)
        for metric in ("observed_expected", "calibration_slope", "hosmer_lemeshow")
    )
    rate, mean = (sum(d.share * (d[column] or 0) for d in deciles) for column in ("event_rate", "predicted"))
    gap = sum(d.share * abs((d.event_rate or 0) - d.predicted) for d in deciles)
    errors = [noise * d.share * math.sqrt(d.predicted * max(1 - d.predicted, 0) / d.effective_n) for d in deciles]
    excess, allowed = gap - math.sqrt(2 / math.pi) * sum(errors), policy.material_decile_gap * min(rate, 1 - rate)
    ends = ("value", "lower", "upper", "p_value")
    tests = {
        "level": _outside([level[end] for end in ends], policy.lowest_level, policy.highest_level, noise),
        "slope": _slope_test(review, model, slope, noise),
        "deciles": Test(
            None
            if (size.effective_rarer or 0) < policy.few_events
            else 0
            if grouped.value is None
            else grouped.p_value,
            excess > allowed,
            beyond(math.sqrt(1 - 2 / math.pi) * math.hypot(*errors), allowed),
        ),
    }

    def conclude() -> None:
        # Where cases are declared to move together, one period's level says little about the long run.
        shared = tables.metric(model.model, "correlated_p", split).value
        is_one_period = (
            shared is not None
            and min(shared, 1 - shared) > policy.alpha / 2
            and tests["level"].failed
            and not tests["slope"].failed
        )
        review.evidence.find(
            "miscalibration",
            "note" if is_one_period else "warn",
            model.model,
            **{"case": "one_period"} if is_one_period else dict[str, Any](),
            split=split,
            signs={name: test.failed for name, test in tests.items()},
            level=level,
            slope=slope,
            too_timid=(slope.value or 0) > 1,
            reversed=(slope.value or 0) < 0,
            grouped=grouped,
            remedy=tables.one(
                Recalibration,
                model=model.model,
                method="intercept" if tests["level"].failed and not tests["slope"].failed else "slope",
            ),
            gap=gap,
            events=size.events,
            expected=mean * size.n,
            # Weighted rates do not turn into counts of the rows.
            rates=None if math.isclose(rate * size.n, size.events) else [mean, rate],
        )

    return Inquiry(list(tests.values()), conclude, weight=2.5)


def grades(review: Review, model: Model) -> Inquiry | None:
    """By the exact test: Jeffreys' rejects too often where few events are expected."""
    rows = [row for row in review.tables.where(Grade, model=model.model, split=review.split) if row.predicted]
    p_value = "correlated_p" if review.spec.models[model.model].correlation else "binomial_p"
    tests = [Test(row[p_value], (row.event_rate or 0) > review.policy.highest_level * row["predicted"]) for row in rows]

    def conclude() -> None:
        failed = [row for row, test in zip(rows, tests, strict=True) if test.failed]
        failed.sort(key=lambda row: row[p_value])
        review.evidence.find("grade_backtest", "warn", model.model, split=review.split, grades=failed)

    return Inquiry(tests, conclude)


def _levels(review: Review, model: Model, rows: Sequence[Row], key: str, weight: float) -> Inquiry:
    """A group or a period is named only where it is off by more than the whole split is."""
    policy, noise = review.policy, own_noise(review, model, review.split)
    ends = ("observed_expected", "observed_expected_lower", "observed_expected_upper", "observed_expected_p")
    limits = policy.lowest_group_level, policy.highest_group_level
    tests = [_outside([row[end] for end in ends], *limits, noise) for row in rows]

    def conclude() -> None:
        whole = review.tables.metric(model.model, "observed_expected", review.split).value
        general = review.tables.one("findings", code="miscalibration", model=model.model)
        failed = [row for row, test in zip(rows, tests, strict=True) if test.failed]
        if general and general.facts["signs"]["level"]:
            failed = [row for row in failed if not row[ends[1]] <= whole <= row[ends[2]]]
        for variable in dict.fromkeys(row.get("variable") for row in failed):
            worst_first = sorted((row for row in failed if row.get("variable") == variable), key=lambda r: r[ends[3]])
            groups = [{"level": row[key]} | {end: row[end] for end in ends[:3]} for row in worst_first]
            code = "segment_miscalibration" if variable else "period_miscalibration"
            # Cases that are declared to move together have good periods and bad ones.
            is_expected = not variable and review.spec.models[model.model].correlation
            review.evidence.find(
                code, "note" if is_expected else "warn", model.model, variable, split=review.split, groups=groups
            )

    return Inquiry(tests, conclude, weight)


def segment_levels(review: Review, model: Model) -> Inquiry:
    of_model = review.tables.where(Segment, model=model.model, split=review.split)
    once_each = {(row.variable, row.level): row for row in of_model if row.level != POOLED_LEVEL}
    return _levels(review, model, list(once_each.values()), "level", weight=1)


def period_levels(review: Review, model: Model) -> Inquiry:
    periods = review.tables.where(Period, model=model.model, split=review.split)
    return _levels(review, model, periods if len(periods) > 1 else [], "period", weight=0.5)
