"""What may be said of how the models rank cases."""

from dataclasses import dataclass
from typing import Any

from reportgen.render.facts.report import Report
from reportgen.tables.ranking import Comparison, Gain, Metric, Optimism
from reportgen.tables.review import Finding


@dataclass(frozen=True)
class Standing:
    """What the paired tests allow to be said."""

    pairs: list[Comparison]
    differing: list[Comparison]
    widest: Comparison | None
    widest_differs_alone: bool
    """Whether it would count as a difference if it were the only test."""
    margin: float | None
    """The widest half of an AUC's interval, for the user's own templates."""
    reach: float | None
    """The largest gap that an inconclusive comparison leaves open."""
    better: list[Comparison]
    worse: list[Comparison]
    """The challengers that clearly rank better than a champion, and worse."""
    tied: list[str]
    behind: list[str]
    nearest_behind: dict[str, Any] | None


def standing(report: Report) -> Standing:
    advice, alpha = report.advice, report.policy.alpha
    pairs = [row for row in report.tables.where(Comparison, split=report.split) if row.p_adjusted is not None]
    areas = [area for model in report.models if (area := report.corrected(model.model, "auc")).lower is not None]
    behind = [
        area.model for area in sorted(areas, key=lambda area: -area["value"]) if area.model not in advice.contenders
    ]
    widest = max(pairs, key=lambda pair: abs(pair["difference"]), default=None)
    margin = max((max(area["upper"] - area["value"], area["value"] - area["lower"]) for area in areas), default=None)
    nearest = (
        pair | {"name": name}
        for name in behind
        for pair in pairs
        if {pair.model, pair.against} == {advice.leader, name}
    )
    differing = [pair for pair in pairs if pair["p_adjusted"] < alpha]
    anchor = advice.model if report.has_champion else advice.leader
    undecided = [
        pair for pair in pairs for name in advice.undecided or () if {pair.model, pair.against} == {anchor, name}
    ]
    return Standing(
        pairs=pairs,
        differing=differing,
        widest=widest,
        widest_differs_alone=bool(widest and widest["p_value"] < alpha),
        margin=margin,
        reach=max((max(pair["upper_adjusted"], -pair["lower_adjusted"]) for pair in undecided), default=None),
        better=sorted((pair for pair in differing if pair["difference"] > 0), key=lambda pair: -pair["difference"]),
        worse=[pair for pair in differing if pair["difference"] < 0],
        tied=[name for name in advice.contenders if name != anchor and name not in advice.close],
        behind=behind,
        nearest_behind=next(nearest, None),
    )


@dataclass(frozen=True)
class DiscriminationFacts:
    explains_preference: bool
    fall: Finding | None
    drops: list[Metric]
    optimism: list[Optimism]
    deciles: list[Gain]


def discrimination_facts(report: Report) -> DiscriminationFacts:
    tables, name = report.tables, report.focus.model
    return DiscriminationFacts(
        explains_preference=bool(report.advice.steps)
        and report.advice.withheld not in ("pending", "undefined", "chance"),
        fall=next(iter(report.findings("overfitting", model=name) + report.findings("auc_drop", model=name)), None),
        drops=[row for row in tables.where(Metric, metric="auc_drop_p", split=report.split) if row.value is not None],
        optimism=tables.where(Optimism),
        deciles=tables.where(Gain, model=name, split=report.split),
    )
