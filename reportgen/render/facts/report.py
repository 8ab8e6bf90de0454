"""A result, with the rows that every section starts from."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.core.result import Result
from reportgen.spec.policy import Policy
from reportgen.tables import Tables
from reportgen.tables.data import Split
from reportgen.tables.models import Model
from reportgen.tables.ranking import Metric
from reportgen.tables.review import Finding, Recommendation


@dataclass
class Report:
    result: Result

    @property
    def tables(self) -> Tables:
        return self.result.tables

    @property
    def policy(self) -> Policy:
        return self.result.policy

    @property
    def split(self) -> str:
        return self.result.run["headline_split"]

    @property
    def prevalence(self) -> float | None:
        return self.result.run["spec"]["cutoffs"]["prevalence"]

    @property
    def has_champion(self) -> bool:
        return bool(self.result.run["spec"]["champion"])

    @cached_property
    def size(self) -> Split:
        return self.tables.the(Split, split=self.split)

    @cached_property
    def advice(self) -> Recommendation:
        return self.tables.the(Recommendation)

    @cached_property
    def models(self) -> list[Model]:
        return self.tables.where(Model)

    @cached_property
    def focus(self) -> Model:
        return self.tables.the(Model, model=self.advice.model)

    def metric(self, model: str, name: str, on: str | None = None) -> Metric:
        return self.tables.metric(model, name, on or self.split)

    def corrected(self, model: str, name: str) -> Metric:
        return self.tables.corrected(model, name, self.split)

    def findings(self, code: str, **keys: str | None) -> list[Finding]:
        return self.tables.where(Finding, code=code, **keys)

    def leading(self, most: int) -> list[Model]:
        """The favoured model and those with the highest AUC, in the spec's order."""
        ranked = sorted(self.models, key=lambda m: (m is not self.focus, -(self.corrected(m.model, "auc").value or 0)))
        return [model for model in self.models if model in ranked[:most]]
