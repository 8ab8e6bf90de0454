"""What may be said of the groups of each segment column."""

from dataclasses import dataclass

from reportgen.render.facts.cutoffs import trade_off
from reportgen.render.facts.report import Report
from reportgen.spec.policy import FEWEST_NAMED, POOLED_LEVEL
from reportgen.support import labels
from reportgen.tables.cutoffs import Cutoff
from reportgen.tables.data import Variable
from reportgen.tables.groups import Segment, SegmentContrast, SegmentGap
from reportgen.tables.review import Finding


@dataclass(frozen=True)
class Treatment:
    """How one model's calls fall on the groups."""

    cutoff: Cutoff
    groups: dict[str, Segment]
    contrasts: dict[str, SegmentContrast]
    lowest: SegmentContrast
    is_short: str | None
    """Whether that ratio is under the policy's limit: clearly, or within chance."""


def _treatment(report: Report, model: str, variable: str) -> Treatment | None:
    if not (found := trade_off(report, model)):
        return None
    keys = {"model": model, "criterion": found.cutoff.criterion, "split": report.split, "variable": variable}
    contrasts = {row.level: row for row in report.tables.where(SegmentContrast, **keys) if row.clear_ratio is not None}
    if not contrasts:
        return None
    lowest, limit = min(contrasts.values(), key=lambda row: row["clear_ratio"]), report.policy.lowest_clear_ratio
    is_short = (
        None if lowest["clear_ratio"] >= limit else "clearly" if (lowest.clear_ratio_upper or 1) < limit else "maybe"
    )
    return Treatment(
        found.cutoff, {row.level: row for row in report.tables.where(Segment, **keys)}, contrasts, lowest, is_short
    )


@dataclass(frozen=True)
class Grouping:
    variable: str
    groups: list[Segment]
    gap: SegmentGap | None
    most_called: Segment | None
    least_called: Segment | None
    within_chance: list[str]
    """The rates whose gap chance could explain."""
    contrasts: list[SegmentContrast]
    off_level: Finding | None
    is_protected: bool
    has_pool: bool
    is_predictor: bool
    treatments: list[Treatment]
    """Of a protected column: by the model that the report is about, and by its challengers."""


@dataclass(frozen=True)
class SegmentFacts:
    groupings: list[Grouping]
    gaps: list[SegmentGap]
    """Of every model and cutoff."""
    fewest_named: int = FEWEST_NAMED


def _grouping(report: Report, variable: str, groups: list[Segment]) -> Grouping:
    advice, segments = report.advice, report.result.run["spec"]["segments"]
    gap = report.tables.one(
        SegmentGap, model=advice.model, criterion=advice.criterion, split=report.split, variable=variable
    )
    by_level: dict[str | None, Segment] = {group.level: group for group in groups}
    declared = segments[labels.find(getattr(variable, "name", variable), segments)]
    is_lending = report.result.run["spec"]["words"]["preset"] == "credit" or report.has_champion
    compared = [report.focus, *(m for m in report.leading(3) if m is not report.focus and report.has_champion)]
    treatments = (
        _treatment(report, model.model, variable) for model in compared if declared["protected"] and is_lending
    )
    return Grouping(
        treatments=list(filter(None, treatments)),
        variable=variable,
        groups=groups,
        gap=gap,
        most_called=by_level.get(gap.flag_rate_highest) if gap else None,
        least_called=by_level.get(gap.flag_rate_lowest) if gap else None,
        within_chance=[rate for rate in ("sensitivity", "specificity") if gap and (gap[f"{rate}_gap_lower"] or 0) <= 0],
        contrasts=report.tables.where(
            SegmentContrast, model=advice.model, criterion=advice.criterion, split=report.split, variable=variable
        ),
        off_level=next(iter(report.findings("segment_miscalibration", model=advice.model, variable=variable)), None),
        is_protected=declared["protected"],
        has_pool=POOLED_LEVEL in by_level,
        is_predictor=bool(report.tables.one(Variable, variable=variable)),
    )


def segment_facts(report: Report) -> SegmentFacts:
    by_variable: dict[str, list[Segment]] = {}
    for group in report.tables.where(
        Segment, model=report.advice.model, criterion=report.advice.criterion, split=report.split
    ):
        by_variable.setdefault(group.variable, []).append(group)
    return SegmentFacts(
        groupings=[_grouping(report, variable, groups) for variable, groups in by_variable.items()],
        gaps=[gap for gap in report.tables.where(SegmentGap, split=report.split) if gap.flag_rate_highest is not None],
    )
