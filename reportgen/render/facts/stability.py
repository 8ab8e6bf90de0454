"""What may be said of drift, and of performance over time."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.render.facts.timeline import PLACES_IN_GRID
from reportgen.tables.data import Split
from reportgen.tables.groups import Period
from reportgen.tables.monitoring import PeriodGrade, PeriodStability
from reportgen.tables.review import PastRun
from reportgen.tables.stability import Stability

PERIODS_LISTED = 60
PSI_LISTED = 15
PSI_IN_APPENDIX = 100


@dataclass(frozen=True)
class StabilityFacts:
    measured: list[Stability]
    drifted: list[Stability]
    is_steady: bool
    """Something was judged, and nothing has drifted."""
    unjudged: list[str | None]
    period_splits: list[str]
    periods: list[Period]
    has_earlier_periods: bool
    auc_range: list[Period]
    """The periods with the lowest and the highest AUC."""
    has_level: bool
    off_level: list[str]
    """The periods whose interval of observed over expected excludes 1."""
    undated: float
    mix: list[Period]
    """The periods whose rows are described, whatever their outcomes."""
    grades: list[str]
    against: str | None
    """What each period's PSI is against: train, or the first period."""
    watched: dict[str, dict[str, PeriodStability]]
    """By variable and period, the variable that has drifted most first."""
    still: int
    """So many more variables have a negligible PSI in every period."""
    negligible: float
    trends: list[str]
    """The figures to draw over the runs. None, unless one of them has changed."""


def _negligible_psi(report: Report) -> float:
    return round(report.policy.material_psi / 10, 12)


def further_psi(report: Report) -> list[Stability]:
    """The variables' rows after the largest. Of very many, the negligible are left out."""
    measured = (row for row in report.tables.where(Stability) if row.psi is not None and row.variable is not None)
    others = sorted(measured, key=lambda row: -row["psi"])[PSI_LISTED:]
    return [row for row in others if len(others) <= PSI_IN_APPENDIX or row["psi"] >= _negligible_psi(report)]


def _trends(report: Report) -> list[str]:
    runs = report.tables.where(PastRun, model=report.focus.model)
    values = {name: [run[name] for run in runs] for name in ("auc", "psi", "observed_expected")}
    drawn = [name for name, own in values.items() if sum(value is not None for value in own) > 1]
    return drawn if any(len(set(values[name])) > 1 for name in drawn) else []


def stability_facts(report: Report) -> StabilityFacts:
    tables = report.tables
    measured = [row for row in tables.where(Stability) if row.psi is not None]
    periods = tables.where(Period, model=report.focus.model)
    in_sequence = len({row.period for row in periods}) == len(periods) or report.result.run["split_by"] == "date"
    sizes = tables.where(Split) if in_sequence else [report.size]
    drawn = sorted(
        (row for row in periods if any(row.split == size.split for size in sizes)), key=lambda row: row.period
    )
    listed = drawn[-PERIODS_LISTED:]
    ranked = sorted((row for row in listed if row.auc is not None), key=lambda row: row["auc"])
    levels = [row for row in listed if row.observed_expected is not None]
    mix = [row for row in listed if row.split == report.split][-PLACES_IN_GRID:]
    by_period = [row for row in tables.where(PeriodStability) if row.period in {each.period for each in mix}]
    watched: dict[str, dict[str, PeriodStability]] = {}
    for row in sorted(by_period, key=lambda row: (not row.drift, -(row.psi or 0))):
        if row.variable:
            watched.setdefault(row.variable, {})[row.period] = row
    negligible = _negligible_psi(report)
    still = [name for name, own in watched.items() if all((row.psi or 0) < negligible for row in own.values())]
    return StabilityFacts(
        mix=mix if by_period else [],
        grades=list(dict.fromkeys(row.grade for row in tables.where(PeriodGrade, model=report.focus.model))),
        against=by_period[0].against if by_period else None,
        watched={name: own for name, own in watched.items() if name not in still},
        still=len(still),
        negligible=negligible,
        trends=_trends(report),
        measured=measured,
        drifted=[row for row in measured if row.drift],
        is_steady={row.drift for row in measured} - {None} == {False},
        unjudged=list(dict.fromkeys(row.model for row in measured if row.drift is None)),
        period_splits=[size.split for size in sizes],
        periods=listed,
        has_earlier_periods=len(drawn) > len(listed),
        auc_range=[ranked[0], ranked[-1]] if len(ranked) > 1 else [],
        has_level=bool(levels),
        off_level=sorted(
            {row.period for row in levels if not row["observed_expected_lower"] <= 1 <= row["observed_expected_upper"]}
        ),
        undated=sum(size.n + (size.pending or 0) for size in sizes) - sum(row.n + (row.pending or 0) for row in drawn),
    )
