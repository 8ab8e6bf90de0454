"""Some rows of the data, and what each of them stands for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from propcache import cached_property

from reportgen.stats import Bools, Floats, Ints, as_positions, ratio
from reportgen.stats.intervals import Estimate, Share, wald
from reportgen.stats.uncertainty import Independent, Linearised

_BY_ROW = ("rows", "outcome", "pending", "count", "weight", "cluster", "fold")


@dataclass(frozen=True)
class Cases:
    """An array that is None stands for the plain case: no row pending, one case a row, equal weights, no clusters."""

    rows: Ints
    """Positions in the dataset."""
    outcome: Bools
    """False where it is pending."""
    pending: Bools | None = None
    count: Ints | None = None
    weight: Floats | None = None
    """Sampling weights, in multiples of `weight_unit`."""
    cluster: Ints | None = None
    fold: Ints | None = None
    """In a cross-validation, the fit that scores the row."""
    repeats: int = 1
    """The rows hold each case so many times, and every figure is a mean over those."""
    weight_unit: float = 1.0
    has_fixed_rate: bool = False
    """Whether the weights were made to give a declared event rate, which then has no sampling error."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: Any) -> Self:
        at = as_positions(at)
        taken = {name: values[at] for name in _BY_ROW if (values := getattr(self, name)) is not None}
        return replace(self, **taken, has_fixed_rate=False)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [name for name in _BY_ROW if getattr(parts[0], name) is not None]
        arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return replace(parts[0], **arrays)

    def with_counts(self, count: Ints) -> Self:
        """So many of each row's cases."""
        return replace(self, count=count)[count > 0]

    # Nothing cached may lead back to these cases, or their arrays would wait for the garbage collector.
    @cached_property
    def _fewer(self) -> Self | None:
        return None if self.pending is None or not self.pending.any() else self[~self.pending]

    @property
    def known(self) -> Self:
        """The cases that have an outcome."""
        return self if self._fewer is None else self._fewer

    @cached_property
    def copies(self) -> Any:
        """How many cases each row is. None where each is one."""
        if self.repeats == 1:
            return self.count
        return np.broadcast_to(1 if self.count is None else self.count, len(self)) / self.repeats

    @cached_property
    def mass(self) -> Any:
        """What each row adds to a weighted total. None where each adds one."""
        return self.copies if self.weight is None else self.weight if self.copies is None else self.weight * self.copies

    def number(self, among: Bools | None = None) -> float:
        """Of cases, whatever their weights."""
        if self.count is None:
            rows = len(self) if among is None else int(np.count_nonzero(among))
        else:
            rows = int(self.count.sum() if among is None else self.count[among].sum())
        return rows / self.repeats if rows % self.repeats else rows // self.repeats

    def total(self, values: Any = None) -> float:
        """The weighted sum of these values, or of the weights themselves."""
        if self.mass is None:
            return len(self) if values is None else values.sum().item()
        return (self.mass.sum() if values is None else (self.mass * values).sum()).item()

    def mean(self, values: Any) -> float:
        return self.total(values) / self.total() if len(self) else np.nan

    def totals(self, group: Ints, groups: int) -> Any:
        """The weighted total in each group."""
        totals = np.bincount(group, self.mass, groups)
        return totals if self.mass is None else totals.astype(self.mass.dtype)

    @property
    def n(self) -> float:
        return self.known.number()

    @property
    def events(self) -> float:
        return self.number(self.outcome)

    @property
    def n_pending(self) -> float:
        return 0 if self.pending is None else self.number(self.pending)

    @property
    def rarer(self) -> float:
        return min(self.events, self.n - self.events)

    def draws(self, among: Bools) -> float:
        """The cases among these or, where there are clusters, the clusters that hold some."""
        return self.number(among) if self.cluster is None else len(np.unique(self.cluster[among])) / self.repeats

    @cached_property
    def effective_rarer(self) -> float:
        """The independent, equally weighted cases of the rarer outcome that would tell as much of the event rate."""
        known = self.known
        if known.are_independent or not self.rarer:
            return self.rarer
        rate = known.event_rate()
        return min(rate.hits, rate.rest.hits)

    def share(self, marked: Bools) -> Share:
        return self.uncertainty.share(self.total(marked), self.total(), lambda: (marked, np.ones(len(self))))

    def event_rate(self) -> Share:
        return self.known.share(self.known.outcome)

    def total_estimate(self, values: Floats) -> Estimate:
        """The weighted sum in the weights' own units, with the error that it has in a sample of this size."""
        centred, n = values - self.mean(values), self.number()
        error = self.uncertainty.error(lambda: math.sqrt(ratio(self.total(centred**2) * n, n - 1)), lambda: centred)
        return wald(self.in_weight_units(self.total(values)), self.in_weight_units(error.value), error.freedom)

    def in_weight_units(self, totals: Any) -> Any:
        """Weighted totals as the user's own weights give them."""
        return totals if self.weight is None else totals * self.weight_unit

    @property
    def unweighted(self) -> Self:
        return self if self.weight is None else replace(self, weight=None, has_fixed_rate=False)

    @property
    def are_independent(self) -> bool:
        """And equally weighted, as textbook formulas assume."""
        return self.weight is None and self.cluster is None

    @cached_property
    def uncertainty(self) -> Independent:
        return (Independent if self.are_independent else Linearised)(replace(self))

    def at_prevalence(self, prevalence: float | None) -> Self:
        """With the two classes weighted so that the event rate is this one."""
        if prevalence is None or not 0 < (rate := self.known.mean(self.known.outcome)) < 1:
            return self
        factor = np.where(self.outcome, prevalence / rate, (1 - prevalence) / (1 - rate))
        return replace(self, weight=factor if self.weight is None else factor * self.weight, has_fixed_rate=True)

    def quantiles(self, values: Floats, shares: Any) -> Floats:
        """The lowest value that has at least each share of the total at or below it. NaN is left out."""
        if self.mass is None:
            ordered = np.sort(values)
            ordered = ordered[: np.searchsorted(ordered, np.nan)]
            places = np.ceil(np.asarray(shares) * len(ordered) * (1 - 1e-12)).astype(int) - 1
        else:
            order = np.argsort(values)[: len(values) - np.count_nonzero(np.isnan(values))]
            ordered, below = values[order], np.cumsum(self.mass[order])
            places = np.searchsorted(below, np.asarray(shares) * below[-1:].sum() * (1 - 1e-12))
        return ordered[places.clip(0, len(ordered) - 1)] if len(ordered) else np.full(np.shape(shares), np.nan)

    def interpolated(self, values: Floats, shares: Any) -> Floats:
        """R's default quantiles, which lie between two single cases. Weights and clusters have no such pairs."""
        if not self.are_independent:
            return self.quantiles(values, shares)
        rank, part = np.divmod(((n := self.number()) - 1) * np.asarray(shares), 1)
        low, high = (self.quantiles(values, (rank + step) / n) for step in (1, 2))
        return low + part * (high - low)

    def median(self, values: Floats) -> float:
        return float(np.sum(self.quantiles(values, [0.5, 0.5 + 1e-11]) / 2))
