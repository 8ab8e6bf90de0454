"""Leave rows out, and account for every one."""

from collections import Counter

import numpy as np
import pandas as pd

from reportgen.core.findings import Evidence
from reportgen.core.result import Row
from reportgen.data.typing.table import SourceTable
from reportgen.spec.fields import SPLITS
from reportgen.stats import Bools, Ints

WARN_ABOVE_SHARE = 0.05


class Ledger:
    """A row is counted once, under the first reason that it meets."""

    def __init__(self, table: SourceTable, split: Ints, evidence: Evidence) -> None:
        self.table, self.split, self.evidence = table, split, evidence
        self.read = ~table.blank()
        self.kept = self.read.copy()
        for reason, rows in table.set_aside.items():
            if reason != "indeterminate":
                split[rows] = -1
            self.drop(np.isin(np.arange(len(split)), rows), reason, table.target)

    def drop(self, rows: Bools, reason: str, column: str) -> None:
        positions = np.flatnonzero(rows & self.kept)
        if not len(positions):
            return
        self.kept[positions] = False
        spellings = self.table.spellings(column, positions) if reason in ("missing", "indeterminate") else None
        found = pd.DataFrame({"split": self.split[positions], "spelling": spellings})
        for (code, spelling), n in found.value_counts(dropna=False).sort_index().items():
            split = SPLITS[code] if code >= 0 else None
            self.evidence.tables.add("dropped", split=split, reason=reason, column=column, spelling=spelling, n=n)

    def close(self) -> dict[str | None, int]:
        """Raise the finding, and return the rows dropped from each split."""
        causes = sorted(self.evidence.tables["dropped"], key=lambda cause: -cause["n"])
        for reason, rows in self.table.set_aside.items():
            self.evidence.find(
                "rows_dropped", "note", case=reason, rows=len(rows), values=self.table.spec.indeterminate
            )
        lost = [cause for cause in causes if cause["reason"] not in self.table.set_aside]
        sizes = dict(zip((None, *SPLITS), np.bincount(self.split[self.read] + 1, minlength=4), strict=True))
        sizes[None] = self.read.sum()
        shares = [(split, n, n / size) for split, size in sizes.items() if (n := _by_split(lost)[split])]
        if lost:
            many = any(share > WARN_ABOVE_SHARE for _, _, share in shares)
            self.evidence.find("rows_dropped", "warn" if many else "note", shares=shares, causes=lost)
        return _by_split(causes)


def _by_split(causes: list[Row]) -> Counter[str | None]:
    rows: Counter[str | None] = Counter()
    for cause in causes:
        rows[cause["split"]] += cause["n"]
    return rows
