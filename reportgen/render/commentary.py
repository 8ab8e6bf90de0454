"""The facts behind the commentary. Python picks them here, and the templates word them."""

from itertools import groupby, pairwise
from typing import Any

from reportgen.core.result import Row, Tables
from reportgen.stats import ALPHA

# A cutoff is called unstable when its interval spans this much sensitivity.
UNSTABLE_SPAN = 0.2


def comparison(tables: Tables, split: str) -> Row:
    """What the paired tests on one split allow to be said."""
    pairs = [row for row in tables.where("comparisons", split=split) if row["p_adjusted"] is not None]
    areas = [row for row in tables.where("metrics", split=split, metric="auc") if row["lower"] is not None]
    advice = tables["recommendation"][0]
    ranked = sorted(areas, key=lambda row: -row["value"])
    behind = [row["model"] for row in ranked if row["model"] not in advice["contenders"]]

    def against_leader(name: str) -> Row:
        return next(row for row in pairs if {row["model"], row["against"]} == {advice["leader"], name})

    return {
        "pairs": pairs,
        "differing": [row for row in pairs if row["p_adjusted"] < ALPHA],
        "widest": max(pairs, key=lambda row: abs(row["difference"]), default=None),
        "margin": max((max(row["upper"] - row["value"], row["value"] - row["lower"]) for row in areas), default=None),
        "behind": behind,
        "nearest_behind": behind and against_leader(behind[0]) | {"name": behind[0]},
    }


def ladder(tables: Tables, prevalence: float | None, model: str, split: str) -> list[Row]:
    """A model's distinct cutoffs from the strictest, each with what it adds to the one before."""
    steps: dict[float, Row] = {}
    confusion = {row["criterion"]: row for row in tables.where("confusion", model=model, split=split)}
    negated = tables.where("models", model=model)[0]["scale"] == "negated_points"
    for cutoff in tables.where("cutoffs", model=model):
        if cutoff["cutoff"] is not None:
            key = cutoff["cutoff_log_odds"] if cutoff["printed_as_log_odds"] else cutoff["cutoff"]
            step = steps.setdefault(key, confusion[cutoff["criterion"]] | {"cutoff": cutoff, "criteria": []})
            step["criteria"].append(cutoff["criterion"])

    def strictness(step: Row) -> tuple[float, float]:
        cutoff = step["cutoff"]
        return -cutoff["cutoff"] if negated else cutoff["cutoff"], cutoff["cutoff_log_odds"] or 0

    ordered = sorted(steps.values(), key=strictness, reverse=True)
    for step, before in zip(ordered, [None, *ordered], strict=False):
        step["move"] = before and _move(before, step, prevalence)
    return ordered


def _move(strict: Row, loose: Row, prevalence: float | None) -> Row:
    """The price is in false alarms for each extra case, at the declared prevalence where there is one."""
    caught, alarms = loose["tp"] - strict["tp"], loose["fp"] - strict["fp"]
    price = alarms / caught if caught else None
    if price and prevalence:
        price *= (1 - prevalence) / prevalence * (loose["tp"] + loose["fn"]) / (loose["fp"] + loose["tn"])
    return {"caught": caught, "alarms": alarms, "price": price}


def _alternative(steps: list[Row], chosen: Row, criteria: list[str]) -> Row | None:
    """The cutoff that a reader would otherwise use: a fixed one, else the most accurate, else the next in the spec."""

    def appeal(step: Row) -> tuple[Any, ...]:
        same_counts = (step["tp"], step["fp"]) == (chosen["tp"], chosen["fp"])
        cutoff = step["cutoff"]
        return (
            same_counts,
            cutoff["chosen_on"] != "fixed",
            cutoff["name"] != "MaxEfficiency",
            criteria.index(step["criteria"][0]),
        )

    return min((step for step in steps if step is not chosen), key=appeal, default=None)


def trade_off(tables: Tables, prevalence: float | None, model: str, split: str) -> Row | None:
    steps, cutoffs = ladder(tables, prevalence, model, split), tables.where("cutoffs", model=model)
    if not steps:
        return None
    criteria, wanted = [row["criterion"] for row in cutoffs], tables["recommendation"][0]["criterion"]
    found = [row for row in cutoffs if row["cutoff"] is not None]
    cutoff = next((row for row in found if row["criterion"] == wanted), found[0])
    chosen = next(step for step in steps if cutoff["criterion"] in step["criteria"])
    other = _alternative(steps, chosen, criteria)
    chosen["cutoff"] = cutoff
    strict, loose = sorted([chosen, other], key=steps.index) if other else (None, None)
    least, most = cutoff["least_sensitivity"], cutoff["most_sensitivity"]
    return {
        "steps": steps,
        "chosen": chosen,
        "cutoff": cutoff,
        "strict": strict,
        "loose": loose,
        "move": strict and loose and _move(strict, loose, prevalence),
        "agreeing": [step for step in steps if len(step["criteria"]) > 1],
        "weighing": [row for row in found if row["criterion_cost_ratio"] is not None],
        "unstable": least is not None and most - least >= UNSTABLE_SPAN,
        "worse": [rate for rate in ("sensitivity", "specificity") if (cutoff[f"{rate}_change_upper"] or 0) < 0],
        "inaccurate": [step for step in steps if step["tp"] <= step["fp"] and step["tp"] + step["fp"]],
    }


def finding_groups(tables: Tables) -> list[Row]:
    """Findings of one kind, together, so that the reason and the remedy are said once."""
    groups: dict[tuple[str, ...], Row] = {}
    for finding in tables["findings"]:
        if finding["status"] != "pass":
            shared = {name: finding[name] for name in ("code", "status", "title", "why", "action")}
            groups.setdefault(tuple(shared.values()), shared | {"findings": []})["findings"].append(finding)
    return list(groups.values())


def leading(tables: Tables, split: str, most: int) -> list[Row]:
    """The favoured model and those with the highest AUC, in the spec's order."""
    favoured = tables["recommendation"][0]["model"]
    areas = tables.where("metrics", split=split, metric="auc")
    ranked = sorted(areas, key=lambda row: (row["model"] != favoured, -(row["value"] or 0)))
    return [model for model in tables["models"] if model["model"] in (row["model"] for row in ranked[:most])]


def coefficients_of(tables: Tables, model: str) -> list[Row]:
    """Without those that a lasso has set to zero."""
    rows = tables.where("coefficients", model=model)
    return [row for row in rows if row["estimate"] != 0 or row["std_error"] is not None or row is rows[0]]


def means_twin(tables: Tables, model: str) -> str | None:
    """For a QDA, an LDA whose table already shows the same class means."""

    def means(name: str) -> list[tuple[Any, ...]]:
        rows = [row for row in tables.where("class_means", model=name) if row["events"] is not None]
        return [(row["variable"], row["level"], f"{row['events']:.6g}", f"{row['others']:.6g}") for row in rows]

    linear = [row["model"] for row in tables.where("models", kind="lda")]
    return next((name for name in linear if model not in linear and means(name) == means(model)), None)


def useful_thresholds(tables: Tables, split: str, model: str) -> list[float] | None:
    """The ends of the longest stretch of the decision curve that beats both simple policies."""
    if not (curve := tables.where("decision_curve", model=model, split=split)):
        return None
    stretches = groupby(curve, lambda point: point["net_benefit"] > max(point["all_positive"], 0) + 1e-12)
    longest = max(([point["threshold"] for point in points] for wins, points in stretches if wins), key=len, default=[])
    return longest[:1] + longest[-1:]


def grade_inversions(grades: list[Row]) -> list[tuple[Row, Row]]:
    """Neighbouring grades where the riskier one has the lower event rate."""
    return [(safer, riskier) for safer, riskier in pairwise(grades) if riskier["event_rate"] < safer["event_rate"]]
