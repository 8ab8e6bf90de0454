"""A model's scores: what `models` hands to `evaluate`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from scipy.special import expit, logit

from reportgen.stats import Bools, Floats


class Scale(StrEnum):
    """What a model's values are. On every scale, a higher value is more likely an event."""

    LOG_ODDS = "log_odds"
    PROBABILITY = "probability"
    POINTS = "points"
    NEGATED_POINTS = "negated_points"

    @property
    def is_probability(self) -> bool:
        return self in (Scale.LOG_ODDS, Scale.PROBABILITY)

    def shown(self, values: Any) -> Any:
        """As readers know them: probabilities, or the score column's own numbers."""
        return expit(values) if self is Scale.LOG_ODDS else 0 - values if self is Scale.NEGATED_POINTS else values

    def from_shown(self, shown: Any) -> Any:
        # A model that gives exactly the cutoff must not fall short of it by a rounding error.
        return logit(shown) - 1e-12 if self is Scale.LOG_ODDS else self.shown(shown)

    def log_odds(self, values: Any) -> Any:
        return values if self is Scale.LOG_ODDS else logit(values)


class Sample(NamedTuple):
    scores: Floats
    outcome: Bools


@dataclass(frozen=True)
class Scores:
    values: Floats
    """One for each row of the dataset."""
    scale: Scale
    fitted: bool
    chosen_on: str | None
    """Where its cutoffs are chosen; None where there are no such rows."""
    out_of_fold: Floats | None = None
    """One for each train row, from a fit that did not see it."""
    refits: Callable[[int], Iterator[tuple[Sample, Sample | None]]] | None = None
    """For each of so many refits: its scores on the resampled choosing rows, and on the original ones."""
