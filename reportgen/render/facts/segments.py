"""What may be said of the groups of each segment column."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.spec.policy import FEWEST_NAMED, POOLED_LEVEL
from reportgen.support import labels
from reportgen.tables.data import Variable
from reportgen.tables.groups import Segment, SegmentContrast, SegmentGap
from reportgen.tables.review import Finding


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
    return Grouping(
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
        is_protected=bool(
            labels.find(variable, [name for name, declared in segments.items() if declared["protected"]])
        ),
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
