"""A finding is a code and facts. `templates/findings.toml` has its words."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reportgen.core.result import Tables

Status = Literal["pass", "note", "warn", "fail", "not_evaluated"]


@dataclass(frozen=True)
class Finding:
    code: str
    status: Status
    model: str | None = None
    variable: str | None = None
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass
class Evidence:
    """What a stage adds to the result."""

    tables: Tables = field(default_factory=Tables)
    findings: list[Finding] = field(default_factory=list)

    def find(
        self, code: str, status: Status, model: str | None = None, variable: str | None = None, **facts: Any
    ) -> None:
        self.findings.append(Finding(code, status, model, variable, facts))

    def absorb(self, other: "Evidence", model: str | None = None) -> None:
        """With `model`, everything absorbed is about that model."""
        self.tables.absorb(other.tables, **({"model": model} if model else {}))
        self.findings += [Finding(f.code, f.status, f.model or model, f.variable, f.facts) for f in other.findings]
