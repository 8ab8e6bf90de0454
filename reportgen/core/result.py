"""What a run computes, and all that rendering reads: long tables, and facts about the run."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from propcache import cached_property

from reportgen.core.migration import FORMAT, migrated
from reportgen.spec.policy import Policy
from reportgen.tables import TABLES, Tables
from reportgen.tables.review import Finding

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Result:
    verdict: str
    run: dict[str, Any]
    """The title, the time, the spec, the design, the policy, hashes, versions and the house style."""
    tables: Tables
    saved_format: int = FORMAT
    saved_columns: dict[str, set[str]] = field(default_factory=dict)
    """Of each table that an earlier format held."""

    @property
    def templates(self) -> dict[str, str]:
        """The user's own templates, which override the packaged ones."""
        return self.run["style"].get("templates", {})

    @cached_property
    def policy(self) -> Policy:
        return Policy.model_construct(**self.run["policy"])

    @property
    def concerns(self) -> list[Finding]:
        """The findings that decide the verdict."""
        return [
            finding
            for finding in self.tables.where(Finding)
            if finding.counts_as in ("warn", "fail") and not finding.advisory
        ]

    def frame(self, table: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.tables[table], columns=list(TABLES[table].COLUMNS))

    def to_json(self) -> bytes:
        """One table to a line, so that the file can be searched and compared."""
        whole = {"format": FORMAT, "verdict": self.verdict, "run": self.run} | {n: self.tables[n] for n in TABLES}
        lines = (f'"{key}": {json.dumps(part, allow_nan=False, ensure_ascii=False)}' for key, part in whole.items())
        return ("{" + ",\n".join(lines) + "}\n").encode(errors="replace")

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        saved_format = (whole := json.loads(data))["format"]
        whole = migrated(whole)
        tables = Tables({name: list(map(kind.from_saved, whole.get(name, []))) for name, kind in TABLES.items()})
        earlier = [name for name in TABLES if name in whole and saved_format != FORMAT]
        columns = {name: {column for row in whole[name] for column in row} for name in earlier}
        return cls(whole["verdict"], whole["run"], tables, saved_format, columns)
