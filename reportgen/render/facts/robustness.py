"""What may be said of a model's response to noise, and of the signs of its effects."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.tables.monitoring import Effect, Robustness


@dataclass(frozen=True)
class RobustnessFacts:
    model: str
    inputs: list[Robustness]
    """The one that changes most calls first."""
    effects: list[Effect]
    wrong: list[str]
    flat: list[str]
    """The inputs that do not move the score at all."""


def robustness_facts(report: Report) -> list[RobustnessFacts]:
    found = []
    for name in dict.fromkeys(row.model for row in report.tables.where(Robustness)):
        rows, effects = report.tables.where(Robustness, model=name), report.tables.where(Effect, model=name)
        criteria = [row.criterion for row in rows]
        criterion = report.advice.criterion if report.advice.criterion in criteria else criteria[0]
        inputs = [row for row in rows if row.criterion == criterion]
        inputs.sort(key=lambda row: (-(row.changed_share or 0), row.auc_change or 0))
        wrong = [finding["variable"] for finding in report.findings("wrong_sign", model=name)]
        found.append(RobustnessFacts(name, inputs, effects, wrong, [row.variable for row in effects if not row.effect]))
    return found
