"""Faults in how a model ranks cases."""

import math

from reportgen.checks.budget import Inquiry, Test, beyond
from reportgen.checks.review import Review
from reportgen.spec.models import KINDS
from reportgen.stats import CHANCE, ratio
from reportgen.stats.discrimination import drop_p
from reportgen.tables.groups import Period
from reportgen.tables.models import Model
from reportgen.tables.ranking import Metric


def find_lack_of_discrimination(review: Review, model: Model) -> None:
    """The model has to prove itself here, so this spends none of the error budget."""
    find, policy, area = review.evidence.find, review.policy, review.tables.corrected(model.model, "auc", review.split)
    bounds = review.advice if (model.model, review.split) == (review.advice.model, review.advice.split) else {}
    lower, upper = bounds.get("auc_lower", area.lower), bounds.get("auc_upper", area.upper)
    if lower is None or upper is None or lower > CHANCE:
        return
    # Cross-validation pushes the AUC of a fit that has learnt nothing below one half.
    if upper < CHANCE and not (model.fitted and review.design.folds):
        find("worse_than_chance", "warn", model.model, areas=[area], is_score=model.kind == "score")
        return
    is_open = upper >= policy.useful_auc and (review.size.effective_rarer or 0) < policy.few_events
    facts = {"area": area, "lower": lower, "upper": upper, "case": "open" if is_open else ""}
    find("no_discrimination", "note" if is_open else "warn", model.model, None, **facts)


def _fall(before: float, now: float, error: float, material: float) -> Test:
    p_value = drop_p(before, now, error)
    return Test(None if math.isnan(p_value) else p_value, before - now >= material, beyond(error, material))


def overfitting(review: Review, model: Model) -> Inquiry | None:
    """Where the same rows are reused, or a learner memorises, a fall is expected: it is a note, and spends nothing."""
    train, held = (
        review.tables.metric(model.model, "auc", "train"),
        review.tables.corrected(model.model, "auc", review.split),
    )
    if not model.fitted or train.std_error is None or held.std_error is None or train is held:
        return None
    test = _fall(
        train["value"], held["value"], math.hypot(train.std_error, held.std_error), review.policy.large_auc_gap
    )
    reused, flexible = review.design.reuses_rows, KINDS[model.kind].memorises
    facts = {
        "train": train,
        "held": held,
        "p": test.p_value,
        "flexible": flexible,
        "case": "corrected" if reused else "",
    }

    def conclude() -> None:
        review.evidence.find("overfitting", "note" if flexible or reused else "warn", model.model, None, **facts)

    if not (reused or flexible):
        return Inquiry([test], conclude, weight=0.25)
    if test.is_material and (reused or (test.p_value or 0) < review.policy.alpha):
        conclude()
    return None


def auc_drop(review: Review, model: Model) -> Inquiry | None:
    held, two_sample, exact = (
        review.tables.corrected(model.model, name, review.split)
        for name in ("auc", "auc_drop_two_sample_p", "auc_drop_p")
    )
    if review.design.resamples and held.std_error and (declared := review.spec.models[model.model].baseline_auc):
        exact = Metric.from_saved(exact | {"baseline": declared, "baseline_from": "declared"})
        exact.value = drop_p(declared, held["value"], held.std_error)
    row, material = exact if two_sample.baseline is None else two_sample, review.policy.material_auc_drop
    if held.value is None or row.baseline is None:
        return None
    error = math.hypot(
        held.std_error or 0, review.tables.metric(model.model, "auc", row["baseline_from"]).std_error or 0
    )
    test = Test(row.value, row.baseline - held.value >= material, beyond(error, material))
    return Inquiry([test], lambda: review.evidence.find("auc_drop", "warn", model.model, test=row, held=held))


def recent_fall(review: Review, model: Model) -> Inquiry | None:
    """The last third of the periods against those before, each period weighted by its events."""
    periods = [row for row in review.tables.where(Period, model=model.model, split=review.split) if row.auc_std_error]
    if not (recent := len(periods) // 3):
        return None

    def pooled(rows: list[Period]) -> tuple[float, float]:
        events, errors = sum(row.events for row in rows), [row.events * (row.auc_std_error or 0) for row in rows]
        # The same clusters may come back in every period, and then their errors do not average out.
        error = math.hypot(*errors) if review.size.clusters is None else sum(errors)
        return sum(row.events * (row.auc or 0) for row in rows) / events, float(ratio(error, events))

    (before, before_error), (now, now_error) = pooled(periods[:-recent]), pooled(periods[-recent:])
    test = _fall(before, now, math.hypot(before_error, now_error), review.policy.large_auc_gap)
    facts = {
        "split": review.split,
        "since": periods[-recent].period,
        "earlier": before,
        "recent": now,
        "p": test.p_value,
    }
    # The periods' standard errors are rough, so this gets a small part.
    return Inquiry([test], lambda: review.evidence.find("period_drop", "warn", model.model, None, **facts), weight=0.25)
