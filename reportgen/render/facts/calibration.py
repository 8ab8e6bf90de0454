"""What may be said of the probabilities and the grades."""

from dataclasses import dataclass
from itertools import pairwise

from reportgen.render.facts.report import Report
from reportgen.stats.multiplicity import holm
from reportgen.tables.clinical import CalibrationPoint, Recalibration
from reportgen.tables.credit import YearsTest
from reportgen.tables.groups import Decile, Grade
from reportgen.tables.models import Model
from reportgen.tables.review import Finding


def grade_inversions(grades: list[Grade]) -> list[tuple[Grade, Grade]]:
    """Neighbouring grades where the riskier one has the lower event rate."""
    known = [grade for grade in grades if grade.event_rate is not None]
    return [(safer, riskier) for safer, riskier in pairwise(known) if riskier["event_rate"] < safer["event_rate"]]


@dataclass(frozen=True)
class Rating:
    model: Model
    grades: list[Grade]
    tested: int
    failed: Finding | None
    inversions: list[tuple[Grade, Grade]]
    largest: Grade
    even_concentration: float
    clear_inversions: list[tuple[Grade, Grade]]
    portfolio: str | None
    """What the tests of all grades together show: understated, one_period or covered."""
    has_concentrated: bool
    bluntest: Grade | None
    """Of the grades that pass, the one whose test could catch least."""
    years: list[YearsTest]
    years_too_low: list[YearsTest]


@dataclass(frozen=True)
class Remedy:
    row: Recalibration
    helps: bool
    leaves_a_bend: bool


@dataclass(frozen=True)
class CalibrationFacts:
    judged: list[str]
    flagged: list[Finding]
    clear: list[str]
    """The models in which the tests could have found a fault, and found none."""
    caveat: str | None
    """Why a clear result says little: own_rows or few_cases."""
    curves: list[tuple[str, str]]
    """The model and the split of each."""
    has_root_axes: bool
    remedies: list[Remedy]
    ratings: list[Rating]


def _portfolio(report: Report, model: str) -> str | None:
    alone, together = (report.metric(model, name).value for name in ("jeffreys_p", "correlated_p"))
    if alone is None or alone >= report.policy.alpha:
        return None if alone is None else "covered"
    return "one_period" if (together or 0) >= report.policy.alpha else "understated"


def _rating(report: Report, model: Model, grades: list[Grade]) -> Rating:
    alpha, years = report.policy.alpha, report.tables.where(YearsTest, model=model.model)
    passing = [grade for grade in grades if grade.detectable_ratio and grade["jeffreys_p"] >= alpha]
    inversions, growth = grade_inversions(grades), report.metric(model.model, "concentration_p").value
    of_grades = [row for row in years if row.grade and row.student_p is not None]
    adjusted = zip(of_grades, holm([row["student_p"] for row in of_grades]), strict=True)
    return Rating(
        clear_inversions=[pair for pair in inversions if 1 - (pair[1].adjacent_p or 0) < alpha / (len(grades) - 1)],
        portfolio=_portfolio(report, model.model),
        has_concentrated=growth is not None and growth < alpha,
        bluntest=max(passing, key=lambda grade: grade["detectable_ratio"], default=None),
        years=years,
        years_too_low=[row for row, p in adjusted if p < alpha],
        model=model,
        grades=grades,
        tested=sum(grade.jeffreys_p is not None for grade in grades),
        failed=next(iter(report.findings("grade_backtest", model=model.model)), None),
        inversions=inversions,
        largest=max(grades, key=lambda grade: grade.share or 0),
        even_concentration=1 / len(grades),
    )


def _remedies(report: Report) -> list[Remedy]:
    """For the model that the report is about, where a finding says to recalibrate it."""
    advised = [
        report.tables.the(Recalibration, model=found.model, method=found.facts["remedy"]["method"])
        for found in report.findings("miscalibration", model=report.focus.model)
        if found.facts and found.facts.get("remedy") and "case" not in found.facts
    ]
    return [
        Remedy(row, row.brier < row["brier_before"], row.deciles_p is not None and row.deciles_p < report.policy.alpha)
        for row in advised
        if row.brier is not None
    ]


def calibration_facts(report: Report) -> CalibrationFacts:
    tables, flagged = report.tables, report.findings("miscalibration")
    flagged += [found for found in report.findings("too_few_events") if (found.facts or {}).get("case") == "shrinkage"]
    judged = [model.model for model in report.models if model.forecasts]
    measured = dict.fromkeys((decile.model, decile.split) for decile in tables.where(Decile))
    curves = [(model, split) for model, split in measured if len(judged) == 1 or split == report.split]
    own_rows = report.split == "train" and any(model.fitted for model in report.models)
    graded = ((model, tables.where(Grade, model=model.model, split=report.split)) for model in report.models)
    return CalibrationFacts(
        judged=judged,
        flagged=flagged,
        clear=[name for name in judged if report.size.rarer and all(finding.model != name for finding in flagged)],
        caveat="own_rows" if own_rows else "few_cases" if report.size.rarer < report.policy.enough_events else None,
        curves=curves,
        has_root_axes=any(not tables.where(CalibrationPoint, model=m, split=s, by_roots=False) for m, s in curves),
        remedies=_remedies(report),
        ratings=[_rating(report, model, grades) for model, grades in graded if grades],
    )
