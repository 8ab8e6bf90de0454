"""A model's scores: what `models` hands to `evaluate`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from reportgen.stats import Bools, Floats
from reportgen.stats.cases import Cases
from reportgen.stats.sample import Sample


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

    def finite_log_odds(self, values: Any, limit: float) -> Any:
        """A probability of exactly 0 or 1 has none, and gets the limit."""
        return np.nan_to_num(self.log_odds(values), nan=np.nan, posinf=limit, neginf=-limit)


class Refit(NamedTuple):
    """A model that is fitted again on a resample."""

    on_resample: Sample
    on_original: Sample | None
    """None for out-of-fold scores, which belong to no single fit."""


class Step(NamedTuple):
    """One input set to a low value and to a high one, on every row."""

    expected: str
    low: str
    high: str
    rise: Floats


class Trial(NamedTuple):
    """Some rows, scored as they are and with one input changed at a time."""

    intact: Sample
    noisy: dict[str, Floats]
    steps: dict[str, Step]


@dataclass(frozen=True)
class Scores:
    samples: dict[str, Sample]
    """One for each split of the design."""
    scale: Scale
    fitted: bool
    chosen_on: str | None
    """A split, or cross_validation for out-of-fold scores. None where no rows may choose."""
    choosing: Sample | None
    """What the cutoffs are chosen on."""
    fold_cutoffs: list[dict[str, float]]
    """For each fold of the design: what each criterion chose without its held-out cases."""
    refits: Callable[[int, Callable[[Refit], Any]], list[Any]] | None
    """What a function finds on each of so many refits."""
    runaway: dict[str, Bools] | None = None
    """In a fit with separation: the cases of each split whose log-odds have no finite limit."""
    probabilities: "Scores | None" = None
    """Those that go with a score in points."""
    mean_terms: Callable[[Cases], dict[str, float]] | None = None
    """Of a linear model: each term's part of the mean log-odds of some cases."""
    trial: Trial | None = None
    to_log_odds: Callable[[Floats], Floats] | None = None
    """Of a scorecard's points."""
