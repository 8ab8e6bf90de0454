"""What may be said of a study's participants, its size, and what one model adds to another."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.tables.clinical import Nested, PairedRates, Participants, SampleSize


@dataclass(frozen=True)
class Characteristic:
    variable: str
    lines: list[list[Participants]]
    """For a number, one line; else one for each level. A line has a cell for each group."""


@dataclass(frozen=True)
class ClinicalFacts:
    groups: list[str]
    characteristics: list[Characteristic]
    needs: list[SampleSize]
    """For each purpose, the strictest criterion of the model that the report is about."""
    nested: list[tuple[Nested, bool]]
    """With whether the further terms clearly add. Those about that model come first."""
    paired: list[tuple[PairedRates, list[str]]]
    """With the rates that clearly differ."""
    is_calibration_open: bool
    """No fault is found, and yet an interval reaches past what the policy allows."""


def _is_calibration_open(report: Report) -> bool:
    policy, name = report.policy, report.focus.model
    allowed = {
        "observed_expected": (policy.lowest_level, policy.highest_level),
        "calibration_slope": (policy.lowest_slope, policy.highest_slope),
    }
    found = ((report.metric(name, metric), *ends) for metric, ends in allowed.items())
    reaches = any(row.lower is not None and (row.lower < low or row["upper"] > high) for row, low, high in found)
    return reaches and not report.findings("miscalibration", model=name)


def _characteristic(rows: list[Participants]) -> Characteristic:
    by_level: dict[str | None, list[Participants]] = {}
    for row in rows:
        by_level.setdefault(row.level, []).append(row)
    lines = list(by_level.values())
    # Of a yes-or-no variable, the one line says it all.
    return Characteristic(rows[0].variable, lines[1:] if list(by_level) in (["0", "1"], ["no", "yes"]) else lines)


def clinical_facts(report: Report) -> ClinicalFacts:
    tables, alpha, focus = report.tables, report.policy.alpha, report.focus.model
    by_variable: dict[str, list[Participants]] = {}
    for row in tables.where(Participants):
        by_variable.setdefault(row.variable, []).append(row)
    sizes = sorted(tables.where(SampleSize, model=focus), key=lambda row: row["required"])
    nested = sorted(tables.where(Nested), key=lambda row: (focus not in (row.model, row.against), row.df))
    paired = tables.where(PairedRates, criterion=report.advice.criterion, split=report.split)
    paired = paired if "diagnostic_accuracy" in report.result.run["spec"]["report"]["include"] else []
    level = alpha / max(len(paired), 1)
    return ClinicalFacts(
        groups=list(dict.fromkeys(row.group for row in tables.where(Participants))),
        characteristics=list(map(_characteristic, by_variable.values())),
        needs=sorted({row.purpose: row for row in sizes}.values(), key=lambda row: row.purpose),
        is_calibration_open=_is_calibration_open(report),
        nested=[(row, row["p_value"] < alpha) for row in nested],
        paired=[
            (row, [rate for rate in ("sensitivity", "specificity") if row[f"{rate}_p"] < level])
            for row in paired
            if None not in (row.sensitivity_p, row.specificity_p)
        ],
    )
