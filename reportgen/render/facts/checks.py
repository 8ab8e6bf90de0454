"""What may be said of the institution's own policy."""

from dataclasses import dataclass
from itertools import starmap
from typing import Any

from reportgen.render.facts.report import Report
from reportgen.spec.policy import Acceptance
from reportgen.tables.review import Check, Finding


@dataclass(frozen=True)
class CheckFacts:
    thresholds: dict[str, list[Any]]
    """The default and the value of each that the spec changes."""
    acceptances: list[dict[str, Any]]
    """The spec's entries, each with the number of findings that it `covers`."""


def check_facts(report: Report) -> CheckFacts:
    run, findings = report.result.run, report.tables.where(Finding)
    # A model or a variable may bear its label here.
    raised = [(f.code, *(getattr(about, "name", about) for about in (f.model, f.variable))) for f in findings]
    return CheckFacts(
        thresholds=run["own_thresholds"],
        acceptances=[
            entry | {"covers": sum(starmap(Acceptance.model_construct(**entry).covers, raised))}
            for entry in run["spec"]["policy"]["accept"]
        ],
    )


def groups_compared(report: Report, check: Check) -> list[dict[str, Any]] | None:
    """The two groups behind a check on a gap or a ratio."""
    findings = (found.facts for found in report.findings("check", model=check.model) if found.facts)
    return next((facts["groups"] for facts in findings if facts["row"]["check"] == check.check), None)
