"""Which model and cutoff the report is about: the champion, or those that the rule in docs/methods.md favours."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from reportgen.checks.budget import spend
from reportgen.checks.calibration import calibration
from reportgen.checks.review import Review
from reportgen.checks.weighing import acceptance_of, concerns
from reportgen.spec.cutoffs import CURRENT
from reportgen.spec.models import KINDS
from reportgen.stats import CHANCE, Z95
from reportgen.stats.discrimination import auc_interval
from reportgen.stats.uncertainty import Error
from reportgen.stats.winner import winners_luck
from reportgen.tables.clinical import Nested
from reportgen.tables.cutoffs import ConfusionMatrix, Cutoff
from reportgen.tables.data import Split
from reportgen.tables.models import Model
from reportgen.tables.ranking import Comparison
from reportgen.tables.review import Check, Finding, Recommendation


def _choosing_split(review: Review) -> str:
    """Validation rows choose where they can, so that the test rows only measure."""
    validation = review.tables.one(Split, split="validation")
    return "validation" if validation and validation.rarer > 1 else review.split


def _pairs(review: Review, split: str) -> dict[frozenset[str], Comparison]:
    return {frozenset((pair.model, pair.against)): pair for pair in review.tables.where(Comparison, split=split)}


def _is_miscalibrated(review: Review, model: Model, split: str) -> bool:
    if not (inquiry := calibration(review, model, split)):
        return True
    spend([inquiry], review.policy.error_budget)
    return any(test.failed for test in inquiry.tests)


def _areas(review: Review, split: str) -> dict[str, float]:
    return {name: review.tables.corrected(name, "auc", split).value or 0 for name in review.models}


def _tie_breaks(review: Review, split: str, left: list[str]) -> dict[str, Callable[[str], Any]]:
    """The lowest wins. `left` holds the models that are still in the running."""
    tables, models, areas = review.tables, review.models, _areas(review, split)
    # Where validation rows choose, a check on the test rows must have no say.
    checks = [
        check for check in tables.where(Check) if split == review.split or check.where.get("split") != review.split
    ]
    unmet = {check.metric for check in checks if check.model and check.is_unmet}

    def brier(name: str) -> float:
        found = tables.corrected(name, "brier", split).value
        return math.inf if found is None else round(found, 12)

    def falls_short(name: str) -> bool:
        """It must meet its own checks, and be checked on whatever another model failed."""
        own = [check for check in checks if check.model == name]
        return any(check.is_unmet for check in own) or not unmet <= {check.metric for check in own}

    def lacks_terms(name: str) -> bool:
        """On few rows, the likelihood-ratio test sees what a test of the AUCs cannot."""
        fuller = tables.where(Nested, against=name) if review.design.reuses_rows or split == "train" else []
        clear = [row.model for row in fuller if row.model in left and row["p_value"] < review.policy.alpha]
        return any(areas[other] - areas[name] >= review.policy.material_lead for other in clear)

    return {
        "checks": falls_short,
        "loss": lambda name: max(areas[other] for other in left) - areas[name] > review.policy.small_loss,
        "calibration": lambda name: _is_miscalibrated(review, models[name], split),
        "nested": lacks_terms,
        "simplicity": lambda name: (KINDS[models[name].kind].complexity, round(models[name].parameters or 0)),
        "brier": brier,
        "auc": lambda name: -areas[name],
        "order": list(models).index,
    }


def _criterion(review: Review, model: str) -> tuple[str | None, str | None]:
    """The model's own cutoff. Else the spec's first usable criterion, unless a later one states the errors' costs."""
    tables = review.tables
    useless = {row.criterion for row in tables.where(Cutoff, model=model, gains_nothing=True)}
    useless |= {
        row.criterion
        for row in tables.where(ConfusionMatrix, model=model, split=review.split)
        if row.flag_rate in (0, 1)
    }
    rows = tables.where(Cutoff, model=model)
    found = [row for row in rows if row.cutoff is not None]
    if found and found[0].criterion == CURRENT:
        return CURRENT, CURRENT
    usable = [row for row in found if row.criterion not in useless]
    with_costs = {request.label for request in review.spec.cutoffs.criteria or () if request.declares_costs}
    if costed := [row for row in usable if row.criterion in with_costs]:
        return costed[0].criterion, "costs"
    if not usable:
        return (found[0].criterion, "useless") if found else (None, None)
    return usable[0].criterion, "only" if len(rows) == 1 else "first" if usable[0] is rows[0] else "first_usable"


def _withheld(review: Review, model: str, lower: float | None) -> str | None:
    tables = review.tables
    leaks = [leak for leak in tables.where(Finding, code="leakage") if concerns(leak, review, model)]
    obstacles = {
        "pending": review.size.awaits_outcomes,
        "undefined": lower is None,
        "chance": (lower or 0) <= CHANCE,
        "checks": any(check.model in (model, None) and check.is_unmet for check in tables.where(Check)),
        "leakage": review.models[model].terms and not all(acceptance_of(f, review.spec.policy.accept) for f in leaks),
        "no_holdout": review.split == "train" and not review.design.resamples and tables.one(Model, fitted=True),
    }
    return next((reason for reason, holds in obstacles.items() if holds), None)


def _measured(review: Review, model: str, rivals: list[str]) -> dict[str, Any]:
    """The model's interval on the split that counts. `rivals` are those that it was picked from on these very rows."""
    area, pairs = review.tables.corrected(model, "auc", review.split), _pairs(review, review.split)
    row: dict[str, Any] = {"auc_lower": area.lower, "auc_upper": area.upper}
    errors = [review.tables.metric(name, "auc", review.split).std_error for name in rivals]
    if len(rivals) > 1 and all(errors):
        gaps = [[0 if a == b else pairs[frozenset((a, b))].std_error or 0 for b in rivals] for a in rivals]
        luck = winners_luck(np.array(errors), np.array(gaps))
        widened = auc_interval(area["value"], Error(area["std_error"] * luck.critical / Z95))
        row |= {"flattery": luck.mean, "auc_lower": min(area["lower"], widened.lower)}
    return row


def _standing(review: Review, split: str) -> dict[str, Any]:
    """Who can be told from the champion or, without one, from the highest AUC."""
    policy, areas, pairs = review.policy, _areas(review, split), _pairs(review, split)
    leader = max(areas, key=areas.__getitem__)
    tested = {
        name: pair for name in areas if (pair := pairs.get(frozenset((review.spec.champion_name or leader, name))))
    }
    tested = {name: pair for name, pair in tested.items() if pair.p_adjusted is not None}
    differing = [name for name, pair in tested.items() if pair["p_adjusted"] < policy.alpha]
    close = [name for name in differing if abs(tested[name]["difference"]) < policy.material_lead]
    reach = {
        name: max(pair["upper_adjusted"], -pair["lower_adjusted"])
        for name, pair in tested.items()
        if name not in differing
    }
    return {
        "leader": leader,
        "contenders": [name for name in areas if name in close or name not in differing],
        "close": close,
        "undecided": [name for name, gap in reach.items() if gap > policy.material_auc_drop],
    }


def _preferred(review: Review, split: str) -> tuple[str, list[dict[str, Any]]]:
    left, steps = _standing(review, split)["contenders"], list[dict[str, Any]]()
    if split != review.split and (behind := [name for name in review.models if name not in left]):
        steps.append({"reason": "auc", "gap": "clear", "out": behind})
    for reason, key in _tie_breaks(review, split, left).items():
        keys = {name: key(name) for name in left} if len(left) > 1 else {}
        if out := [name for name, found in keys.items() if found != min(keys.values())]:
            steps.append(
                {"reason": "auc", "gap": "large", "out": out} if reason == "loss" else {"reason": reason, "out": out}
            )
            left[:] = [name for name in left if name not in out]
    return left[0], steps


def add_recommendation(review: Review) -> None:
    """`model` is always the one that the report dwells on. `withheld` says why it is not recommended, if so."""
    champion, standing = review.spec.champion_name, _standing(review, review.split)
    chosen_on = None if champion else _choosing_split(review)
    model, steps = (champion, []) if champion else _preferred(review, _choosing_split(review))
    measured = _measured(review, model, standing["contenders"] if chosen_on == review.split else [])
    criterion, criterion_reason = _criterion(review, model)
    review.evidence.add(
        Recommendation(
            model=model,
            criterion=criterion,
            split=review.split,
            chosen_on=chosen_on,
            withheld=_withheld(review, model, measured["auc_lower"]),
            steps=steps,
            criterion_reason=criterion_reason,
            **standing,
            **measured,
        )
    )
