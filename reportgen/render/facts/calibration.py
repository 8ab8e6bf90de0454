"""What may be said of the probabilities and the grades."""

from dataclasses import dataclass
from itertools import pairwise

from reportgen.render.facts.report import Report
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
    ratings: list[Rating]


def _rating(report: Report, model: Model, grades: list[Grade]) -> Rating:
    return Rating(
        model=model,
        grades=grades,
        tested=sum(grade.jeffreys_p is not None for grade in grades),
        failed=next(iter(report.findings("grade_backtest", model=model.model)), None),
        inversions=grade_inversions(grades),
        largest=max(grades, key=lambda grade: grade.share or 0),
        even_concentration=1 / len(grades),
    )


def calibration_facts(report: Report) -> CalibrationFacts:
    tables, flagged = report.tables, report.findings("miscalibration")
    flagged += [found for found in report.findings("too_few_events") if (found.facts or {}).get("case") == "shrinkage"]
    judged = [model.model for model in report.models if model.forecasts]
    curves = dict.fromkeys((decile.model, decile.split) for decile in tables.where(Decile))
    own_rows = report.split == "train" and any(model.fitted for model in report.models)
    graded = ((model, tables.where(Grade, model=model.model, split=report.split)) for model in report.models)
    return CalibrationFacts(
        judged=judged,
        flagged=flagged,
        clear=[name for name in judged if report.size.rarer and all(finding.model != name for finding in flagged)],
        caveat="own_rows" if own_rows else "few_cases" if report.size.rarer < report.policy.enough_events else None,
        curves=[(model, split) for model, split in curves if len(judged) == 1 or split == report.split],
        ratings=[_rating(report, model, grades) for model, grades in graded if grades],
    )
