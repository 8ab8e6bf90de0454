"""Which model and cutoff the evidence favours, by a stated rule.

Among the models that are not clearly and materially behind the highest AUC: one that meets the declared checks,
then the better calibrated, then the simpler, then the lower Brier score.
"""

import math
from collections.abc import Callable
from typing import Any

from reportgen.core.findings import Evidence
from reportgen.core.result import Tables
from reportgen.spec.models import KINDS
from reportgen.stats import ALPHA

MATERIAL_LEAD = 0.005


def _differs(tables: Tables, first: str, second: str, split: str) -> bool:
    rows = tables.where("comparisons", split=split)
    pair = next((row for row in rows if {row["model"], row["against"]} == {first, second}), None)
    return bool(pair and pair["p_adjusted"] is not None and pair["p_adjusted"] < ALPHA)


def _tie_breaks(evidence: Evidence, split: str) -> dict[str, Callable[[str], Any]]:
    tables = evidence.tables
    models = {model["model"]: model for model in tables["models"]}
    miscalibrated = {finding.model for finding in evidence.findings if finding.code == "miscalibration"}

    def value(name: str, metric: str) -> float:
        row = tables.one("metrics", model=name, split=split, metric=metric)
        return row["value"] if row and row["value"] is not None else math.inf

    unmet = {c["metric"] for c in tables["checks"] if c["model"] and c["status"] in ("fail", "not_evaluated")}

    def falls_short(name: str) -> bool:
        """It must meet its own checks, and be checked on whatever another model failed."""
        own = tables.where("checks", model=name)
        return any(c["status"] not in ("pass", "warn") for c in own) or not unmet <= {c["metric"] for c in own}

    return {
        "checks": falls_short,
        "calibration": lambda name: name in miscalibrated or not models[name]["probability"],
        "simplicity": lambda name: (KINDS[models[name]["kind"]].complexity, round(models[name]["parameters"] or 0)),
        "brier": lambda name: round(value(name, "brier"), 12),
        "auc": lambda name: -value(name, "auc"),
        "order": list(models).index,
    }


def _criterion(evidence: Evidence, model: str, split: str) -> tuple[str | None, str | None]:
    """The spec's first usable criterion, unless a later one states what the errors cost."""
    useless = {f.facts["criterion"] for f in evidence.findings if f.code == "no_gain" and f.model == model}
    matrices = evidence.tables.where("confusion", model=model, split=split)
    useless |= {row["criterion"] for row in matrices if row["flag_rate"] in (0, 1)}
    rows = evidence.tables.where("cutoffs", model=model)
    found = [row for row in rows if row["cutoff"] is not None]
    usable = [row for row in found if row["criterion"] not in useless]
    if costed := [row for row in usable if row["name"] in ("MCT", "CB") and "(" in row["criterion"]]:
        return costed[0]["criterion"], "costs"
    if not usable:
        return (found[0]["criterion"], "useless") if found else (None, None)
    return usable[0]["criterion"], "only" if len(rows) == 1 else "first" if usable[0] is rows[0] else "first_usable"


def add_recommendation(evidence: Evidence, split: str) -> None:
    """`model` is always the one that the report dwells on. `withheld` says why it is not recommended, if so."""
    tables = evidence.tables
    areas = {row["model"]: row for row in tables.where("metrics", split=split, metric="auc")}
    leader = max(areas, key=lambda name: areas[name]["value"] or 0)
    behind = [name for name in areas if _differs(tables, leader, name, split)]
    close = [name for name in behind if areas[leader]["value"] - areas[name]["value"] < MATERIAL_LEAD]
    contenders = [name for name in areas if name in close or name not in behind]
    remaining, steps = contenders, []
    for reason, key in _tie_breaks(evidence, split).items():
        best = min(map(key, remaining))
        if out := [name for name in remaining if key(name) != best]:
            steps.append({"reason": reason, "out": out})
            remaining = [name for name in remaining if name not in out]
    model = remaining[0]
    terms = next(row["terms"] for row in tables["models"] if row["model"] == model)
    obstacles = {
        "undefined": areas[model]["lower"] is None,
        "chance": (areas[model]["lower"] or 0) <= 0.5,
        "checks": any(
            c["model"] in (model, None) and c["status"] in ("fail", "not_evaluated") for c in tables["checks"]
        ),
        "leakage": bool(terms) and any(finding.code == "leakage" for finding in evidence.findings),
        "no_holdout": split == "train" and any(row["fitted"] for row in tables["models"]),
    }
    criterion, criterion_reason = _criterion(evidence, model, split)
    tables.add(
        "recommendation",
        model=model,
        criterion=criterion,
        split=split,
        withheld=next((reason for reason, holds in obstacles.items() if holds), None),
        leader=leader,
        contenders=contenders,
        close=close,
        steps=steps,
        criterion_reason=criterion_reason,
    )
