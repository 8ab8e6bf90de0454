"""What every judgement is given."""

from dataclasses import dataclass

from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.core.policy import Policy
from reportgen.spec.schema import Spec
from reportgen.tables import Tables
from reportgen.tables.data import Split


@dataclass(frozen=True)
class Review:
    spec: Spec
    policy: Policy
    design: Design
    evidence: Evidence

    @property
    def tables(self) -> Tables:
        return self.evidence.tables

    @property
    def split(self) -> str:
        return self.design.assessed_on

    @property
    def size(self) -> Split:
        return self.tables.the(Split, split=self.split)

    def is_significant(self, p_value: float | None, tests: int = 1) -> bool:
        return p_value is not None and p_value < self.policy.alpha / tests
