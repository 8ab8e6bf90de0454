"""What a stage adds to the result: rows of tables, and findings. `templates/findings.toml` has a finding's words."""

from dataclasses import dataclass, field
from typing import Any

from reportgen.tables import Tables
from reportgen.tables.review import CODES, Finding, Status
from reportgen.tables.row import Row

_WORST_FIRST = ("fail", "warn", "pending", "not_evaluated", "note", "pass")
VERDICTS = ("pass", "warn", "fail")


@dataclass
class Evidence:
    tables: Tables = field(default_factory=Tables)

    def add(self, *rows: Row) -> None:
        self.tables.add(*rows)

    def find(
        self, code: str, status: Status, model: str | None = None, variable: str | None = None, **facts: Any
    ) -> None:
        criterion = facts.get("criterion")
        self.add(Finding(code=code, status=status, model=model, variable=variable, criterion=criterion, facts=facts))

    def absorb(self, other: "Evidence", model: str | None = None) -> None:
        """With `model`, everything absorbed is about that model."""
        for name, rows in other.tables.items():
            for row in rows if model else ():
                row.model = model
            self.tables[name] += rows

    def close(self) -> str:
        """Put the findings in order, and give the verdict."""
        findings: list[Finding] = self.tables[Finding.TABLE]
        findings.sort(key=lambda finding: (_WORST_FIRST.index(finding.counts_as), CODES.index(finding.code)))
        deciding = {finding.counts_as for finding in findings if not finding.advisory}
        return max({"pass", *deciding} & set(VERDICTS), key=VERDICTS.index)
