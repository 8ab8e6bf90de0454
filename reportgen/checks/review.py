"""What every judgement is given."""

from dataclasses import dataclass

from reportgen.core.dataset import Dataset
from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.spec.policy import Policy
from reportgen.spec.schema import Spec
from reportgen.support import labels
from reportgen.tables import Tables
from reportgen.tables.data import Split
from reportgen.tables.models import Model
from reportgen.tables.review import Recommendation


@dataclass(frozen=True)
class Review:
    spec: Spec
    policy: Policy
    dataset: Dataset
    design: Design
    evidence: Evidence
    split: str
    """The one that is judged."""
    by_period: dict[str, Tables]
    """The tables of each period alone."""

    @property
    def tables(self) -> Tables:
        return self.evidence.tables

    @property
    def size(self) -> Split:
        return self.tables.the(Split, split=self.split)

    @property
    def advice(self) -> Recommendation:
        return self.tables.the(Recommendation)

    @property
    def models(self) -> dict[str, Model]:
        return {model.model: model for model in self.tables.where(Model)}

    def is_protected(self, variable: str) -> bool:
        return bool(labels.find(variable, [name for name, by in self.spec.segments.items() if by.protected]))
