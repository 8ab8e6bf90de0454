"""What the first page may say."""

from collections import Counter
from dataclasses import dataclass, field

from reportgen.render.facts.calibration import calibration_facts
from reportgen.render.facts.report import Report
from reportgen.stats import CHANCE
from reportgen.tables.monitoring import Move, PeriodStability
from reportgen.tables.ranking import PROBABILITY_METRICS
from reportgen.tables.review import WORST_FIRST, Check, Finding, Status
from reportgen.tables.stability import Stability

CHECKS_LISTED = 14


@dataclass(frozen=True)
class FindingGroup:
    """Findings of one kind, so that the reason and the remedy are said once."""

    code: str
    status: Status
    title: str
    why: str
    action: str
    accepted: str | None
    findings: list[Finding] = field(default_factory=list, compare=False)
    number: int = field(default=0, compare=False)


def finding_groups(report: Report) -> list[FindingGroup]:
    groups: dict[FindingGroup, FindingGroup] = {}
    for found in report.tables.where(Finding):
        is_aside = found.code == "tied_cutoffs" and found.facts and found.model != report.focus.model
        if found.status != "pass" and not is_aside:
            group = FindingGroup(
                found.code, found.status, found.title, found.why, found.action, found.accepted, [], len(groups) + 1
            )
            groups.setdefault(group, group).findings.append(found)
    return list(groups.values())


def _worst_first(report: Report) -> list[Check]:
    return sorted(
        report.tables.where(Check),
        key=lambda check: (WORST_FIRST.index(check.status), check.model not in (None, report.focus.model)),
    )


@dataclass(frozen=True)
class SummaryFacts:
    limits: list[Check]
    """What page one lists: every breach, worst first, then the favoured model's other checks while there is room."""
    checks: Counter[str]
    """How many have each status."""
    warnings: dict[str, list[str | None]]
    """The models that each built-in warning is about, by its title."""
    focus_fails_a_check: bool
    is_below_chance: bool
    ruled_out: list[str]
    """The faults that the tests could have found in a lone model, and did not."""
    accepted: int
    challengers_fall_short: bool
    protected: list[Finding]
    """How the favoured model comes to use a protected column."""
    is_cutoff_advised: bool
    is_cutoff_useless: bool
    is_cutoff_tied: bool
    has_odd_period: bool


def _ruled_out(report: Report) -> list[str]:
    if (len(report.models) > 1 and not report.has_champion) or report.split == "train":
        return []
    tested = {
        "miscalibration": report.size.rarer >= report.policy.group_events
        and report.metric(report.focus.model, "log_loss").value is not None,
        "drift": any(row.drift is not None for row in report.tables.where(Stability)),
    }
    own = [finding for finding in report.tables.where(Finding) if finding.model in (None, report.focus.model)]
    found = {finding.code for finding in own}
    if (
        found & {"grade_backtest", "segment_miscalibration", "period_miscalibration", "weak_segment"}
        or report.focus.model not in calibration_facts(report).clear
    ):
        found.add("miscalibration")
    # A limit that is past says more than a test that found nothing.
    past = {check.metric for check in report.tables.where(Check) if check.status in ("warn", "fail")}
    has_cause = bool(report.tables.where(Move, state="found"))
    if "psi" in past or has_cause or report.tables.where(PeriodStability, drift=True):
        found.add("drift")
    if past & {*PROBABILITY_METRICS, "jeffreys_p", "binomial_p"}:
        found.add("miscalibration")
    return [fault for fault, was_tested in tested.items() if was_tested and fault not in found]


def summary_facts(report: Report) -> SummaryFacts:
    advice, checks, warnings = report.advice, report.tables.where(Check), dict[str, list[str | None]]()
    for finding in report.tables.where(Finding, status="warn"):
        if finding.code != "check" and finding.model not in warnings.setdefault(finding.title, []):
            warnings[finding.title].append(finding.model)
    upper = report.corrected(advice.model, "auc").upper
    return SummaryFacts(
        limits=[
            check
            for at, check in enumerate(_worst_first(report))
            if check.status not in ("pass", "pending") or (at < CHECKS_LISTED and check.model in (None, advice.model))
        ],
        checks=Counter(check.status for check in checks),
        warnings=warnings,
        focus_fails_a_check=any(check.model in (advice.model, None) and check.status == "fail" for check in checks),
        is_below_chance=upper is not None and upper < CHANCE,
        ruled_out=_ruled_out(report),
        challengers_fall_short=any(
            f.advisory and f.status not in ("pass", "pending") for f in report.findings("check")
        ),
        accepted=sum(bool(finding.accepted) for finding in report.tables.where(Finding)),
        protected=report.findings("protected_predictor", model=advice.model),
        is_cutoff_advised=not advice.withheld and advice.criterion_reason != "useless",
        is_cutoff_tied=bool(report.findings("tied_cutoffs", model=advice.model, criterion=advice.criterion)),
        has_odd_period=any(
            report.findings(f"period_{code}", model=advice.model) for code in ("miscalibration", "drop")
        ),
        is_cutoff_useless=bool(report.findings("no_gain", model=advice.model, criterion=advice.criterion)),
    )
