"""The declared checks on each period alone."""

from contextlib import suppress
from dataclasses import replace

from reportgen.checks.declared import outcomes
from reportgen.checks.review import Review
from reportgen.core.findings import Evidence
from reportgen.errors import SpecError
from reportgen.spec.checks import LATEST, CheckSpec
from reportgen.tables import TABLES, Tables
from reportgen.tables.monitoring import PeriodCheck
from reportgen.tables.review import Check


def _in_period(number: int, check: CheckSpec, period: str, tables: Tables, review: Review) -> list[Check]:
    keys = TABLES[check.source[0]].KEYS
    if "split" not in keys or check.split not in (None, review.split) or check.period not in (None, LATEST):
        return []
    if "period" in keys:
        check = check.model_copy(update={"period": period})
    else:
        review = replace(review, evidence=Evidence(tables), design=replace(review.design, resamples=0))
    # A figure that one period alone does not have gets no cell.
    with suppress(SpecError):
        return [row for row in outcomes(number, check, review) if row.rows]
    return []


def add_period_checks(review: Review) -> None:
    for number, check in enumerate(review.spec.checks, 1):
        for period, tables in review.by_period.items():
            for row in _in_period(number, check, period, tables, review):
                review.evidence.add(
                    PeriodCheck(check=number, model=row.model, period=period, value=row.value, status=row.status)
                )
