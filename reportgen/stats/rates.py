"""The rates of a confusion matrix, each as a share whose precision is known."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property

from reportgen.stats import Bools
from reportgen.stats.intervals import Share
from reportgen.stats.sample import Sample


@dataclass(frozen=True)
class Rates:
    sample: Sample
    cutoff: float

    def cells(self, weighted: bool = True) -> dict[str, float]:
        tally = self.sample.tally if weighted else self.sample.unweighted_tally
        tp, fp = (count.item() for count in tally.called_positive(self.cutoff))
        return {"tp": tp, "fp": fp, "fn": tally.positives - tp, "tn": tally.negatives - fp}

    @cached_property
    def _members(self) -> dict[str, Bools]:
        called, event = self.sample.known.scores >= self.cutoff, self.sample.cases.known.outcome
        return {"tp": called & event, "fp": called & ~event, "fn": ~called & event, "tn": ~called & ~event}

    def _share(self, hits: str, misses: str) -> Share:
        cells, among = self.cells(), [*hits.split(), *misses.split()]

        def rows() -> tuple[Bools, Bools]:
            hit, part = (np.logical_or.reduce([self._members[cell] for cell in some]) for some in (hits.split(), among))
            return hit, part

        hit, total = (sum(cells[cell] for cell in some) for some in (hits.split(), among))
        return self.sample.cases.known.uncertainty.share(hit, total, rows)

    @cached_property
    def sensitivity(self) -> Share:
        return self._share("tp", "fn")

    @cached_property
    def specificity(self) -> Share:
        return self._share("tn", "fp")

    @property
    def precision(self) -> Share:
        return self._share("tp", "fp")

    @property
    def npv(self) -> Share:
        return self._share("tn", "fn")

    @property
    def accuracy(self) -> Share:
        return self._share("tp tn", "fp fn")

    @cached_property
    def flag_rate(self) -> Share:
        """It needs no outcome, so pending cases count."""
        return self.sample.cases.share(self.sample.scores >= self.cutoff)
