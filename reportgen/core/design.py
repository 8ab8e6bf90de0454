"""A validation design: which cases fit the models, which choose the cutoffs, and which judge both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from reportgen.core.resampling import Fold
from reportgen.stats.cases import Cases


@dataclass(frozen=True)
class Design:
    method: str
    """files, column, date, random or none; whole, where every row is test; cross_validation or bootstrap."""
    reason: str
    """declared, or why it is the default: nothing_fitted, champion, enough_events or few_events."""
    splits: dict[str, Cases]
    """What is measured, in order. Only the last may be empty."""
    folds: Sequence[Fold] = ()
    """Of every repeat. Each scores the cases that it holds out."""
    resamples: int = 0

    @classmethod
    def cross_validated(cls, reason: str, cases: Cases, repeats: Sequence[Sequence[Fold]]) -> Self:
        """The test split holds each case once for each repeat. The fit on all rows scores the pending ones."""
        folds = [fold for of_repeat in repeats for fold in of_repeat]
        parts = [(repeat, fold.held_out) for repeat, of_repeat in enumerate(repeats) for fold in of_repeat]
        if cases.pending is not None:
            parts += [(repeat, cases[cases.pending]) for repeat in range(len(repeats))]
        numbered = [
            replace(
                part,
                fold=np.full(len(part), min(at, len(folds)), dtype=np.int16),
                cluster=None if part.cluster is None else part.cluster.astype(np.int64) * len(repeats) + repeat,
            )
            for at, (repeat, part) in enumerate(parts)
        ]
        test = replace(Cases.joined(numbered), repeats=len(repeats))
        return cls("cross_validation", reason, {"train": cases, "test": test}, folds)

    @property
    def assessed_on(self) -> str:
        """The split that counts: the summary, the findings, the checks and the history are about it."""
        return list(self.splits)[-1]

    @property
    def fitting(self) -> Cases:
        return self.splits["train"].known if "train" in self.splits else self.splits[self.assessed_on][:0]

    @property
    def reuses_rows(self) -> bool:
        """Whether the rows that judge a model are those that it is finally fitted on."""
        return bool(self.folds or self.resamples)

    @property
    def is_one_sample(self) -> bool:
        """Whether no rows are set apart, so that only pending ones can have drifted."""
        return self.reuses_rows or self.method == "whole"

    def chooses_on(self, wanted: str | None) -> str | None:
        """The split whose outcomes choose the cutoffs. A declared test split never does."""
        if self.method == "whole":
            return self.assessed_on
        offered = ["validation"] * (wanted in (None, "validation")) + ["train"]
        return next((name for name in offered if name in self.splits and self.splits[name].n), None)

    def describe(self) -> dict[str, Any]:
        repeats = self.splits[self.assessed_on].repeats
        sizes = {"folds": len(self.folds) // repeats, "repeats": repeats} if self.folds else {}
        return (
            {"method": self.method, "reason": self.reason}
            | {"reuses_rows": self.reuses_rows, "is_one_sample": self.is_one_sample}
            | sizes
            | ({"resamples": self.resamples} if self.resamples else {})
        )
