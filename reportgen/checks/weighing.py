"""Which findings count towards the verdict: those that bear on its model, unless the policy says otherwise."""

from reportgen.checks.review import Review
from reportgen.spec.policy import Acceptance
from reportgen.support import labels
from reportgen.tables.review import Finding


def _covers(entry: Acceptance, finding: Finding) -> bool:
    pairs = ((entry.model, finding.model), (entry.variable, finding.variable))
    return entry.finding == finding.code and all(
        wanted is None or labels.key(wanted) == labels.key(found or "") for wanted, found in pairs
    )


def acceptance_of(finding: Finding, entries: list[Acceptance]) -> Acceptance | None:
    return next((entry for entry in entries if _covers(entry, finding)), None)


def concerns(finding: Finding, review: Review, model: str) -> bool:
    """Whether a finding bears on this model. A column that only challengers read does not bear on a champion."""
    spec, dataset = review.spec, review.dataset
    if finding.model:
        return finding.model == model or (finding.code == "not_fitted" and not spec.champion)
    if not (spec.champion and finding.variable):
        return True
    return finding.variable in (*dataset.inputs(spec, model), *map(dataset.name, spec.stability.variables))


def set_other_models_aside(review: Review) -> None:
    for finding in review.tables.where(Finding, status="warn"):
        if finding.code != "check" and not concerns(finding, review, review.advice.model):
            finding.status = "note"


def apply_policy(findings: list[Finding], entries: list[Acceptance], verdict_from: str) -> None:
    for finding in findings:
        finding.advisory = verdict_from == "checks" and finding.code != "check"
        if entry := acceptance_of(finding, entries):
            finding.accepted, finding.status = entry.reason, "note"
