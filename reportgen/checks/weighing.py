"""Which findings count towards the verdict: those that bear on its model, unless the policy says otherwise."""

from reportgen.checks.declared import OF_CHALLENGERS
from reportgen.checks.review import Review
from reportgen.spec.policy import Acceptance
from reportgen.spec.schema import Spec
from reportgen.tables.review import Finding

SYMPTOMS_OF_FEW_EVENTS = ("separation", "miscalibration", "segment_miscalibration", "no_discrimination")


def acceptance_of(finding: Finding, entries: list[Acceptance]) -> Acceptance | None:
    return next((entry for entry in entries if entry.covers(finding.code, finding.model, finding.variable)), None)


def concerns(finding: Finding, review: Review, model: str) -> bool:
    """Whether a finding bears on this model. A column that only other models read does not."""
    spec, dataset = review.spec, review.dataset
    if finding.model:
        return finding.model == model or (finding.code == "not_fitted" and not spec.champion)
    if not finding.variable:
        return True
    return finding.variable in (*dataset.inputs(spec, model), *map(dataset.name, spec.stability.variables))


def set_other_models_aside(review: Review) -> None:
    """Their findings come last among those of a kind, and their warnings become notes."""
    review.tables[Finding.TABLE].sort(key=lambda finding: finding.model not in (None, review.advice.model))
    for finding in review.tables.where(Finding, status="warn"):
        if finding.code != "check" and not concerns(finding, review, review.advice.model):
            finding.status = "note"


def set_symptoms_aside(review: Review) -> None:
    """Where the events are too few both to fit a model and to judge it, that alone is the warning."""
    few = {finding.model for finding in review.tables.where(Finding, code="too_few_events", status="warn")}
    for finding in review.tables.where(Finding, status="warn") if None in few else ():
        if finding.code in SYMPTOMS_OF_FEW_EVENTS and finding.model in few:
            finding.status = "note"


def apply_policy(findings: list[Finding], spec: Spec) -> None:
    for finding in findings:
        if finding.code == "check":
            compares = (finding.facts or {})["row"]["table"] in OF_CHALLENGERS
            finding.advisory = bool(spec.champion) and finding.model not in (None, spec.champion_name) and not compares
        else:
            finding.advisory = spec.policy.verdict_from == "checks"
        if entry := acceptance_of(finding, spec.policy.accept):
            finding.accepted, finding.status = entry.reason, "note"
