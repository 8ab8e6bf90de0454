"""Scores with the cases that they are for. Every statistic about a model starts here."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from propcache import cached_property

from reportgen.stats import Bools, Floats, Ints, as_positions
from reportgen.stats.cases import Cases
from reportgen.stats.tally import Tally


@dataclass(frozen=True)
class Sample:
    scores: Floats
    """A higher one is more likely an event."""
    cases: Cases

    @classmethod
    def of(cls, scores: Floats, outcome: Bools, **by_row: Any) -> Self:
        return cls(scores, Cases(np.arange(len(scores)), outcome, **by_row))

    def __getitem__(self, at: Any) -> Self:
        at = as_positions(at)
        return type(self)(self.scores[at], self.cases[at])

    @cached_property
    def _with_outcomes(self) -> Self:
        assert self.cases.pending is not None
        return type(self)(self.scores[~self.cases.pending], self.cases.known)

    @property
    def known(self) -> Self:
        """The part that has outcomes."""
        return self if self.cases.known is self.cases else self._with_outcomes

    def at_prevalence(self, prevalence: float | None) -> Self:
        return (
            self.known
            if prevalence is None
            else type(self)(self.known.scores, self.cases.known.at_prevalence(prevalence))
        )

    def weighted_by(self, amounts: Floats | None) -> Self:
        """`amounts` has one for each row of the dataset. Cases without any are left out."""
        if amounts is None:
            return self
        kept = self if (own := amounts[self.cases.rows]).all() else self[own > 0]
        weight = own[own > 0] * (1 if kept.cases.weight is None else kept.cases.weight)
        return type(self)(kept.scores, replace(kept.cases, weight=weight, has_fixed_rate=False))

    @cached_property
    def _ranked(self) -> tuple[Floats, Ints]:
        values, rising = np.unique(self.scores, return_inverse=True)
        return values[::-1], (len(values) - 1 - rising).astype(np.int32)

    @property
    def positions(self) -> Ints:
        """Where each row's score is in the tally."""
        return self.known._ranked[1]

    def _tally(self, cases: Cases) -> Tally:
        if cases.mass is None:
            return Tally.of(self.scores, cases.outcome)
        values, positions = self._ranked
        others, events = cases.totals(positions + len(values) * cases.outcome, 2 * len(values)).reshape(2, -1)
        return Tally(values, events, others, cases.total() / cases.number() if len(cases) else 1)

    @cached_property
    def tally(self) -> Tally:
        """Weighted, and of the cases that have an outcome."""
        return self._tally(self.cases) if self.known is self else self.known.tally

    @cached_property
    def unweighted_tally(self) -> Tally:
        return self.tally if self.cases.weight is None else self.known._tally(self.cases.known.unweighted)

    def by_row(self, of_event: Floats, of_other: Floats) -> Floats:
        """From a value for each class at each score of the tally, the value for each row with an outcome."""
        return np.where(self.cases.known.outcome, of_event[self.positions], of_other[self.positions])
