"""A score, sorted once and reduced to counts. Weighted counts are floats."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from propcache import cached_property

from reportgen.stats import Bools, Floats


def _running(counts: Any) -> Any:
    """Weights are added with spare digits, so that rounding does not decide between two equally good cutoffs."""
    totals = np.cumsum(counts, dtype=np.longdouble).astype(float) if counts.dtype.kind == "f" else np.cumsum(counts)
    return np.concatenate([[0], totals])


@dataclass(frozen=True)
class Tally:
    """The distinct scores from highest to lowest, with the rows of each class at each."""

    values: Floats
    events: Any
    others: Any
    case_weight: float = 1
    """The mean weight of one case."""

    @classmethod
    def of(cls, scores: Floats, outcome: Bools) -> Self:
        values, rows = np.unique(scores, return_counts=True)
        events = np.bincount(np.searchsorted(values, np.sort(scores.compress(outcome))), minlength=len(values))
        return cls(values[::-1], events[::-1].astype(np.int32), (rows - events)[::-1].astype(np.int32))

    @property
    def rows(self) -> Any:
        return self.events + self.others

    @cached_property
    def tp(self) -> Any:
        """tp[k] counts the events among the k highest values, so tp[0] is 0."""
        return _running(self.events)

    @cached_property
    def fp(self) -> Any:
        return _running(self.others)

    @property
    def positives(self) -> float:
        return self.tp[-1].item()

    @property
    def negatives(self) -> float:
        return self.fp[-1].item()

    @property
    def n(self) -> float:
        return self.positives + self.negatives

    @property
    def has_both_classes(self) -> bool:
        return self.positives > 0 and self.negatives > 0

    def position(self, cutoff: Any) -> Any:
        """How many distinct values are at or above the cutoff."""
        return len(self.values) - np.searchsorted(self.values[::-1], cutoff)

    def called_positive(self, cutoff: Any) -> tuple[Any, Any]:
        position = self.position(cutoff)
        return self.tp[position], self.fp[position]

    def reaching(self, shares: Any) -> Any:
        """How many of the highest values it takes to hold at least each share of the total."""
        return np.searchsorted(self.tp + self.fp, np.asarray(shares) * self.n * (1 - 1e-12))


def merge_rounding_noise(scores: Floats, tolerance: float = 1e-12) -> Floats:
    """Give one value to scores that differ only by rounding: BLAS rounds equal rows differently by position."""
    ordered = np.unique(scores)
    close = np.diff(ordered) <= tolerance * np.maximum(1, np.abs(ordered[1:]))
    if not close.any():
        return scores
    lowest = ordered[np.concatenate([[True], ~close])]
    affected = np.isin(scores, ordered[1:][close])
    merged = scores.copy()
    merged[affected] = lowest[np.searchsorted(lowest, scores[affected], side="right") - 1]
    return merged
