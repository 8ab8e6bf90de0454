"""Which model and cutoff the evidence favours, by a stated rule.

Among the models that are not clearly and materially behind the highest AUC: one that meets the declared checks,
then the better calibrated, then the simpler, then the lower Brier score.
"""

import math
from collections.abc import Callable
from typing import Any

from reportgen.checks.review import Review
from reportgen.spec.models import KINDS
from reportgen.tables.cutoffs import ConfusionMatrix, Cutoff
from reportgen.tables.models import Model
from reportgen.tables.ranking import Comparison
from reportgen.tables.review import Check, Finding, Recommendation


def _differs(review: Review, first: str, second: str) -> bool:
    pairs = review.tables.where(Comparison, split=review.split)
    return any(
        {pair.model, pair.against} == {first, second} and review.is_significant(pair.p_adjusted) for pair in pairs
    )


def _tie_breaks(review: Review) -> dict[str, Callable[[str], Any]]:
    tables = review.tables
    models = {model.model: model for model in tables.where(Model)}
    miscalibrated = {finding.model for finding in tables.where(Finding, code="miscalibration")}
    unmet = {check.metric for check in tables.where(Check) if check.model and check.is_unmet}

    def value(name: str, metric: str) -> float:
        found = tables.corrected(name, metric, review.split).value
        return math.inf if found is None else found

    def falls_short(name: str) -> bool:
        """It must meet its own checks, and be checked on whatever another model failed."""
        own = tables.where(Check, model=name)
        return any(check.is_unmet for check in own) or not unmet <= {check.metric for check in own}

    return {
        "checks": falls_short,
        "calibration": lambda name: name in miscalibrated or not models[name].probability,
        "simplicity": lambda name: (KINDS[models[name].kind].complexity, round(models[name].parameters or 0)),
        "brier": lambda name: round(value(name, "brier"), 12),
        "auc": lambda name: -value(name, "auc"),
        "order": list(models).index,
    }


def _criterion(review: Review, model: str) -> tuple[str | None, str | None]:
    """The spec's first usable criterion, unless a later one states what the errors cost."""
    tables = review.tables
    useless = {finding.criterion for finding in tables.where(Finding, code="no_gain", model=model)}
    useless |= {
        row.criterion
        for row in tables.where(ConfusionMatrix, model=model, split=review.split)
        if row.flag_rate in (0, 1)
    }
    rows = tables.where(Cutoff, model=model)
    found = [row for row in rows if row.cutoff is not None]
    usable = [row for row in found if row.criterion not in useless]
    with_costs = {request.label for request in review.spec.cutoffs.criteria or () if request.declares_costs}
    if costed := [row for row in usable if row.criterion in with_costs]:
        return costed[0].criterion, "costs"
    if not usable:
        return (found[0].criterion, "useless") if found else (None, None)
    return usable[0].criterion, "only" if len(rows) == 1 else "first" if usable[0] is rows[0] else "first_usable"


def _withheld(review: Review, model: str) -> str | None:
    tables = review.tables
    lower = tables.corrected(model, "auc", review.split).lower
    obstacles = {
        "pending": review.size.awaits_outcomes,
        "undefined": lower is None,
        "chance": (lower or 0) <= 0.5,
        "checks": any(check.model in (model, None) and check.is_unmet for check in tables.where(Check)),
        "leakage": tables.the(Model, model=model).terms and tables.one(Finding, code="leakage"),
        "no_holdout": review.split == "train" and not review.design.resamples and tables.one(Model, fitted=True),
    }
    return next((reason for reason, holds in obstacles.items() if holds), None)


def add_recommendation(review: Review) -> None:
    """`model` is always the one that the report dwells on. `withheld` says why it is not recommended, if so."""
    tables = review.tables
    areas = {
        model.model: tables.corrected(model.model, "auc", review.split).value or 0 for model in tables.where(Model)
    }
    leader = max(areas, key=areas.__getitem__)
    behind = [name for name in areas if _differs(review, leader, name)]
    close = [name for name in behind if areas[leader] - areas[name] < review.policy.material_lead]
    contenders = [name for name in areas if name in close or name not in behind]
    remaining, steps = contenders, []
    for reason, key in _tie_breaks(review).items():
        best = min(map(key, remaining))
        if out := [name for name in remaining if key(name) != best]:
            steps.append({"reason": reason, "out": out})
            remaining = [name for name in remaining if name not in out]
    criterion, criterion_reason = _criterion(review, remaining[0])
    review.evidence.add(
        Recommendation(
            model=remaining[0],
            criterion=criterion,
            split=review.split,
            withheld=_withheld(review, remaining[0]),
            leader=leader,
            contenders=contenders,
            close=close,
            steps=steps,
            criterion_reason=criterion_reason,
        )
    )
