"""What may be said of the cutoffs, and of the trade-off between them."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from reportgen.render.facts.report import Report
from reportgen.spec.cutoffs import CURRENT, MAX_PROFIT
from reportgen.tables.cutoffs import ConfusionMatrix, Cutoff, DecisionPoint
from reportgen.tables.models import Model

RATES = ("sensitivity", "specificity")


@dataclass(frozen=True)
class Move:
    """From a stricter cutoff to a looser one, in weighted counts."""

    caught: float
    alarms: float
    price: float | None
    """False alarms for each extra case, at the declared prevalence where there is one."""


class Rung(ConfusionMatrix):
    cutoff: Cutoff
    criteria: list[str]
    move: Move | None


def _move(strict: Rung, loose: Rung, prevalence: float | None) -> Move | None:
    """None where the folds of a cross-validation, each with cutoffs of its own, do not keep their order."""
    caught, alarms = (loose.weighted(cell) - strict.weighted(cell) for cell in ("tp", "fp"))
    if caught < 0 or alarms < 0 or loose.tp + loose.fp + loose.fn + loose.tn == 0:
        return None
    price = alarms / caught if caught else None
    if price and prevalence:
        events, others = loose.weighted("tp") + loose.weighted("fn"), loose.weighted("fp") + loose.weighted("tn")
        price *= (1 - prevalence) / prevalence * events / others
    return Move(caught, alarms, price)


def ladder(report: Report, model: str, split: str) -> list[Rung]:
    """A model's distinct cutoffs from the strictest, each with what it adds to the one before."""
    rungs: dict[tuple[Any, ...], Rung] = {}
    sign = -1 if report.tables.the(Model, model=model).scale == "negated_points" else 1
    for cutoff in report.tables.where(Cutoff, model=model):
        if cutoff.cutoff is not None:
            calls = report.tables.the(ConfusionMatrix, model=model, split=split, criterion=cutoff.criterion)
            key = sign * cutoff.cutoff, cutoff.printed_as_log_odds and cutoff.cutoff_log_odds, -calls.tp, -calls.fp
            rungs.setdefault(key, Rung.from_saved(calls | {"cutoff": cutoff, "criteria": []})).criteria.append(
                cutoff.criterion
            )
    ordered = [rungs[key] for key in sorted(rungs, reverse=True)]
    for rung, before in zip(ordered[1:], ordered, strict=False):
        rung["move"] = _move(before, rung, report.prevalence)
    return ordered


def _alternative(rungs: list[Rung], chosen: Rung, criteria: list[str]) -> Rung | None:
    """The cutoff that a reader would otherwise use: a fixed one, else the most accurate, else the next in the spec."""

    def appeal(rung: Rung) -> tuple[Any, ...]:
        same_counts, cutoff = (rung.tp, rung.fp) == (chosen.tp, chosen.fp), rung.cutoff
        if chosen.cutoff.criterion == CURRENT:
            return same_counts, criteria.index(rung.criteria[0])
        return (
            same_counts,
            cutoff.chosen_on != "fixed",
            cutoff.name != "MaxEfficiency",
            criteria.index(rung.criteria[0]),
        )

    return min((rung for rung in rungs if rung.cutoff.printed != chosen.cutoff.printed), key=appeal, default=None)


@dataclass(frozen=True)
class TradeOff:
    steps: list[Rung]
    chosen: Rung
    cutoff: Cutoff
    strict: Rung | None
    loose: Rung | None
    move: Move | None
    agreeing: list[Rung]
    weighing: list[Cutoff]
    unstable: bool
    worse: list[str]
    """The rates that are clearly lower than on the rows that chose the cutoff."""
    slips: bool
    """Whether one is lower at all."""
    inaccurate: list[Rung]
    """Those that make at least as many errors as calling every row negative. Declared costs make that moot."""


def trade_off(report: Report, model: str, split: str | None = None) -> TradeOff | None:
    if not (rungs := ladder(report, model, split or report.split)):
        return None
    cutoffs = report.tables.where(Cutoff, model=model)
    found = [row for row in cutoffs if row.cutoff is not None]
    cutoff = next((row for row in found if row.criterion == report.advice.criterion), found[0])
    chosen = next(rung for rung in rungs if cutoff.criterion in rung.criteria)
    other = _alternative(rungs, chosen, [row.criterion for row in cutoffs])
    chosen["cutoff"] = cutoff
    strict, loose = sorted([chosen, other], key=rungs.index) if other else (None, None)
    span = (cutoff.most_sensitivity or 0) - (cutoff.least_sensitivity or 0)
    has_costs = report.advice.criterion_reason == "costs" or any(
        row.name in ("MCT", "CB", MAX_PROFIT) and row.criterion_cost_ratio not in (None, 1) for row in found
    )
    return TradeOff(
        steps=rungs,
        chosen=chosen,
        cutoff=cutoff,
        strict=strict,
        loose=loose,
        move=_move(strict, loose, report.prevalence) if strict and loose else None,
        agreeing=[rung for rung in rungs if len(rung.criteria) > 1],
        weighing=[row for row in found if row.criterion_cost_ratio is not None],
        unstable=span >= report.policy.unstable_span,
        worse=[rate for rate in RATES if (cutoff[f"{rate}_change_upper"] or 0) < 0],
        slips=any((cutoff[f"{rate}_change"] or 0) < 0 for rate in RATES),
        inaccurate=[] if has_costs else [rung for rung in rungs if 0 < rung.weighted("fp") >= rung.weighted("tp")],
    )


def costlier_error(cutoff: Cutoff) -> tuple[str | None, float]:
    """Which error its criterion weighs more, a miss or an alarm, and how many of the other it is worth."""
    ratio = cutoff.criterion_cost_ratio or 1
    return (None, 1) if round(ratio, 2) == 1 else ("miss", ratio) if ratio > 1 else ("alarm", 1 / ratio)


def useful_thresholds(report: Report, model: str) -> list[float] | None:
    """The ends of the longest stretch of the decision curve that beats both simple policies."""
    if not (curve := report.tables.where(DecisionPoint, model=model, split=report.split)):
        return None
    stretches = groupby(curve, lambda point: point.net_benefit > max(point.all_positive, 0) + 1e-12)
    longest = max(([point.threshold for point in points] for wins, points in stretches if wins), key=len, default=[])
    return longest[:1] + longest[-1:]


@dataclass(frozen=True)
class CutoffFacts:
    found: list[Cutoff]
    chosen: list[Cutoff]
    """Those that are not fixed."""
    has_both_outcomes: bool
    lacks_resamples: list[Cutoff]


def cutoff_facts(report: Report) -> CutoffFacts:
    found, run = [row for row in report.tables.where(Cutoff) if row.cutoff is not None], report.result.run
    wanted = run["design"].get("resamples") or run["spec"]["cutoffs"]["resamples"]
    return CutoffFacts(
        found=found,
        chosen=[row for row in found if row.chosen_on != "fixed"],
        has_both_outcomes=bool(report.size.rarer),
        lacks_resamples=[row for row in found if row.resamples and row.resamples < wanted],
    )
