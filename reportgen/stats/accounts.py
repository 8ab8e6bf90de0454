"""Account for the change in a figure that is one total over another: by the mix of groups, and within them."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from propcache import cached_property

from reportgen.stats import Floats, Ints, ratio
from reportgen.stats.cases import Cases
from reportgen.stats.discrimination import row_placements
from reportgen.stats.sample import Sample


class Parts(NamedTuple):
    """A figure in some groups and outside each. Every field has one value for each group."""

    inside: Floats
    outside: Floats
    stake: Floats
    """The group's share of the bottom total."""
    share: Floats
    """Its share of the cases."""
    excess: Floats
    variance: Floats
    """Of the gap between inside and outside."""
    outside_variance: Floats
    evidence: Floats
    """How many events the smaller side is worth."""

    @property
    def z_by_roots(self) -> Floats:
        """Of the gap between two ratios of counts. A count's variance grows with it, and that of its root does not."""
        own = ratio(np.maximum(self.variance - self.outside_variance, 0), self.inside)
        spread = np.sqrt(own + ratio(self.outside_variance, self.outside)) / 2
        return ratio(np.sqrt(self.inside) - np.sqrt(self.outside), spread)


@dataclass(frozen=True)
class Levels:
    """Weighted totals at each level of a column."""

    top: Floats
    bottom: Floats
    cases: Floats
    covariance: Floats
    """Of the totals of the residuals."""

    def pooled(self, into: Ints, levels: int) -> "Levels":
        members = 1.0 * (into == np.arange(levels)[:, None])
        return Levels(
            members @ self.top, members @ self.bottom, members @ self.cases, members @ self.covariance @ members.T
        )

    def parts(self, members: Any, events: float) -> Parts:
        """Each row of `members` marks the levels of one group. `events` are those of the whole."""
        members = np.asarray(members, dtype=float)
        own, rest = members @ self.bottom, (1 - members) @ self.bottom
        of_rest = ratio(1 - members, rest[:, None])
        of_gap, stake = ratio(members, own[:, None]) - of_rest, ratio(own, self.bottom.sum())
        return Parts(
            inside=ratio(members @ self.top, own),
            outside=ratio((1 - members) @ self.top, rest),
            stake=stake,
            share=ratio(members @ self.cases, self.cases.sum()),
            excess=members @ (self.top - self.bottom),
            variance=np.sum(of_gap @ self.covariance * of_gap, axis=1),
            outside_variance=np.sum(of_rest @ self.covariance * of_rest, axis=1),
            evidence=np.round(events * np.minimum(stake, 1 - stake), 9),
        )


@dataclass(frozen=True)
class Quotient:
    """Each row's part of the two totals."""

    cases: Cases
    top: Floats
    bottom: Floats
    counts_events: bool = False
    """Whether the top is events and the bottom their probabilities, which then tell the variance."""
    leverage: float = 1
    """A row moves the whole by this multiple of its own part."""
    known_levels: dict[str, Levels] = field(default_factory=dict)
    """By column, for a caller that needs them twice."""

    @classmethod
    def of_level(cls, probabilities: Floats, cases: Cases) -> Self:
        return cls(cases, 1.0 * cases.outcome, probabilities, counts_events=True)

    @classmethod
    def of_auc(cls, sample: Sample) -> Self:
        """The AUC is the mean of the events' mean placement and the non-events'. A row moves them both."""
        tally, cases = sample.tally, sample.cases.known
        bottom = np.where(cases.outcome, tally.n / tally.positives, tally.n / tally.negatives) / 2
        return cls(cases, bottom * row_placements(sample), bottom, leverage=2)

    @classmethod
    def of_mean(cls, values: Floats, cases: Cases) -> Self:
        return cls(cases, values, np.broadcast_to(1.0, len(values)))

    @cached_property
    def value(self) -> float:
        return float(ratio(self.cases.total(self.top), self.cases.total(self.bottom)))

    @cached_property
    def _residuals(self) -> Floats:
        return self.top - self.value * self.bottom

    @cached_property
    def _weighted(self) -> list[Floats]:
        """The top, the bottom and the variance, as each row adds to their totals."""
        risk = np.minimum(self.value * self.bottom, 1)
        spread = risk * (1 - risk) if self.counts_events else self._residuals**2
        spread = spread if self.cases.weight is None else spread * self.cases.weight
        return [part if self.cases.mass is None else part * self.cases.mass for part in (self.top, self.bottom, spread)]

    def by_level(self, codes: Ints, levels: int) -> Levels:
        codes = codes.astype(np.intp, copy=False)
        top, bottom, spread = (np.bincount(codes, part, levels) * 1.0 for part in self._weighted)
        covariance = self.cases.uncertainty.group_covariance(
            np.diag(spread), lambda: (codes, self._residuals), of_shares=False
        )
        if self.cases.cluster is None:
            # A weighted group that happens to have few events would seem to be known too well.
            covariance = np.maximum(covariance, np.diag(spread))
        return Levels(top, bottom, self.cases.totals(codes, levels), covariance)

    @cached_property
    def error(self) -> float:
        whole = self.by_level(np.zeros(len(self.cases), dtype=np.intp), 1)
        return self.leverage * float(ratio(math.sqrt(whole.covariance[0, 0]), whole.bottom[0]))

    def z_from_one(self, parts: Parts) -> Floats:
        """Of each group's events over those expected, between the roots."""
        variance = np.maximum(parts.variance - parts.outside_variance, 0) / self.value
        return ratio(2 * (np.sqrt(parts.inside) - 1), np.sqrt(variance))

    def gap(self, parts: Parts) -> Floats:
        """Inside less outside. Counts of events are skewed, so theirs is taken between the roots and scaled back."""
        if not self.counts_events:
            return parts.inside - parts.outside
        return 2 * math.sqrt(self.value) * (np.sqrt(parts.inside) - np.sqrt(parts.outside))


def mix_and_within(before: Levels, now: Levels) -> tuple[Floats, Floats]:
    """Each level's two parts of the change. One that is on one side only is taken to have the same figure on both."""
    stakes = [side.bottom / side.bottom.sum() for side in (before, now)]
    wholes = [side.top.sum() / side.bottom.sum() for side in (before, now)]
    first, last = (ratio(side.top, side.bottom) for side in (before, now))
    first, last = np.where(np.isnan(first), last, first), np.where(np.isnan(last), first, last)
    mix = (stakes[1] - stakes[0]) * ((first + last) / 2 - np.mean(wholes))
    return mix, (stakes[0] + stakes[1]) / 2 * (last - first)
