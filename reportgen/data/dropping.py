"""Leave rows out, and account for every one."""

import numpy as np
import pandas as pd

from reportgen.core.findings import Evidence
from reportgen.data.lines import Lines
from reportgen.spec.fields import SPLITS
from reportgen.spec.policy import Policy
from reportgen.stats import Bools, Ints
from reportgen.tables.data import Dropped


class Ledger:
    """A row is counted once, under the first reason that it meets, as the cases that it stands for."""

    def __init__(self, lines: Lines, split: Ints, evidence: Evidence) -> None:
        self.table, self.split, self.evidence = lines.table, split, evidence
        self.cases = np.where(self.table.is_case, lines.cases, 1) if lines.count is not None else lines.cases
        if lines.count is not None:
            self.cases[np.isnan(lines.count)] = 1
        self.read = ~self.table.blank & (self.cases > 0)
        self.kept = self.read.copy()
        for reason, rows in self.table.set_aside.items():
            if reason == "indeterminate":
                self.cases[rows] = lines.cases[rows]
            else:
                split[rows] = -1
            self.drop(np.isin(np.arange(len(split)), rows), reason, self.table.target)
        self.drop(~self.table.is_case, "missing", self.table.target)

    def drop(self, rows: Bools, reason: str, column: str) -> None:
        positions = np.flatnonzero(rows & self.kept)
        if not len(positions):
            return
        self.kept[positions] = False
        spellings = self.table.spellings(column, positions) if reason in ("missing", "indeterminate") else None
        found = pd.DataFrame(
            {"split": self.split[positions], "spelling": spellings, "n": self.cases[positions].astype(int)}
        )
        for (code, spelling), n in found.groupby(["split", "spelling"], dropna=False).n.sum().items():
            split = SPLITS[code] if code >= 0 else None
            self.evidence.add(Dropped(split=split, reason=reason, column=column, spelling=spelling, n=n))

    def close(self, policy: Policy) -> None:
        """Raise the findings."""
        causes = sorted(self.evidence.tables.where(Dropped), key=lambda cause: -cause.n)
        for reason in self.table.set_aside:
            rows = sum(cause.n for cause in causes if cause.reason == reason)
            self.evidence.find("rows_dropped", "note", case=reason, rows=rows, values=self.table.spec.indeterminate)
        if not (lost := [cause for cause in causes if cause.reason not in (*self.table.set_aside, "no_weight")]):
            return
        sizes = dict(
            zip((None, *SPLITS), np.bincount(self.split[self.read] + 1, self.cases[self.read], 4), strict=True)
        )
        sizes[None] = self.cases[self.read].sum()
        by_split = {split: sum(cause.n for cause in lost if cause.split == split) for split in sizes}
        shares = [(split, n, n / sizes[split]) for split, n in by_split.items() if n]
        many = any(share > policy.material_share_of_rows for _, _, share in shares)
        self.evidence.find("rows_dropped", "warn" if many else "note", shares=shares, causes=lost)
