"""One model's scores, tallied once for every topic."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.core.dataset import Dataset
from reportgen.core.scores import Scale, Scores
from reportgen.spec.models import ModelSpec
from reportgen.spec.schema import Spec
from reportgen.stats import Ints
from reportgen.stats.tally import Tally


@dataclass
class ModelView:
    name: str
    spec: Spec
    dataset: Dataset
    scores: Scores

    def __post_init__(self) -> None:
        self.tallies = {split: self.tally(rows) for split, rows in self.dataset.splits.items()}

    @property
    def model(self) -> ModelSpec:
        return self.spec.models[self.name]

    @property
    def scale(self) -> Scale:
        return self.scores.scale

    def tally(self, rows: Ints) -> Tally:
        return Tally.of(self.scores.values[rows], self.dataset.outcome[rows])

    def expected_events(self, rows: Ints) -> float:
        return float(self.scale.shown(self.scores.values[rows]).sum()) if self.scale.is_probability else np.nan

    @cached_property
    def choosing(self) -> Tally | None:
        """The rows that choose the cutoffs, where they hold both classes."""
        if self.scores.out_of_fold is not None:
            return Tally.of(self.scores.out_of_fold, self.dataset.outcome[self.dataset.train])
        tally = self.tallies.get(self.scores.chosen_on or "")
        return tally if tally and tally.has_both_classes else None

    def next_below(self, value: float) -> float:
        """The highest score under this value, in any split."""
        tallies = [*self.tallies.values(), *filter(None, [self.choosing])]
        return max((float(top) for t in tallies for top in t.values[t.position(value) :][:1]), default=-np.inf)
