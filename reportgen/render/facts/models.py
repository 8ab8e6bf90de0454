"""What may be said of each model's fit."""

from dataclasses import dataclass
from typing import Any

from reportgen.render.facts.report import Report
from reportgen.tables.data import Variable
from reportgen.tables.models import ClassMean, Coefficient, Collinearity, EquationTerm, Filling, Model
from reportgen.tables.monitoring import Quality


def coefficients_of(report: Report, model: str) -> list[Coefficient]:
    """Without those that a lasso has set to zero."""
    rows = report.tables.where(Coefficient, model=model)
    return [row for row in rows if row.estimate != 0 or row.std_error is not None or row is rows[0]]


def lda_with_same_means(report: Report, model: str) -> str | None:
    """For a QDA, an LDA whose table already shows its class means."""

    def means(name: str) -> list[tuple[Any, ...]]:
        rows = [row for row in report.tables.where(ClassMean, model=name) if row.events is not None]
        return [(row.variable, row.level, f"{row.events:.6g}", f"{row.others:.6g}") for row in rows]

    linear = [row.model for row in report.tables.where(Model, kind="lda")]
    return next((name for name in linear if model not in linear and means(name) == means(model)), None)


@dataclass(frozen=True)
class ModelFacts:
    inflated: dict[str, list[str]]
    """By model, the terms whose variance collinearity inflates materially."""
    written_out: list[str]
    """The models whose equation is printed: where asked for, or where the coefficients alone give no score."""
    medians: dict[str, list[Filling]]
    """By model, the values that fill gaps which the data really has."""


def _is_written_out(report: Report, model: Model) -> bool:
    is_asked = model is report.focus and "equation" in report.result.run["spec"]["report"]["include"]
    is_curved = report.tables.where(Coefficient, model=model.model, is_of_curve=True)
    return bool(report.tables.where(EquationTerm, model=model.model) and (is_asked or is_curved or not model.fitted))


def model_facts(report: Report) -> ModelFacts:
    inflated: dict[str, list[str]] = {model.model: [] for model in report.models}
    for term in report.tables.where(Collinearity):
        if (term.gvif_adjusted or 0) ** 2 > report.policy.inflated_variance:
            inflated[term.model].append(term.variable)
    gappy = {row.variable for row in report.tables.where(Quality) if row.missing_share}
    gappy |= {row.variable for row in report.tables.where(Variable) if row.missing}
    return ModelFacts(
        inflated,
        written_out=[model.model for model in report.models if _is_written_out(report, model)],
        medians={
            name: [row for row in report.tables.where(Filling, model=name) if row.variable in gappy]
            for name in inflated
        },
    )
