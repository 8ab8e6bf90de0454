"""How sampling error is measured: by textbook formulas, or by linearisation under weights and clusters.

A statistic hands over both its textbook error and a way to compute each row's influence on it. Which of the two
counts is decided here, and nowhere else.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from propcache import cached_property

from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.intervals import Share, critical

if TYPE_CHECKING:
    from reportgen.stats.cases import Cases

Influence = Callable[[], Floats]
"""How far one unit of each row's weight moves the statistic."""

DENSE_CELLS = 20_000_000


class Error(NamedTuple):
    value: float = math.nan
    freedom: float = math.inf


class Independent:
    """Each case is a draw of its own."""

    def __init__(self, cases: "Cases") -> None:
        self.cases = cases

    @property
    def draws(self) -> float:
        return self.cases.number()

    def freedom(self, parameters: float) -> float:
        return math.inf

    def error(self, textbook: Callable[[], float], influence: Influence) -> Error:
        return Error(textbook())

    def share(self, hits: float, total: float, rows: Callable[[], tuple[Bools, Any]]) -> Share:
        """A weighted share, in effective cases. `rows` marks the hits, and gives each row's part of the total."""
        return Share(hits, total)

    def covariance(self, textbook: Floats, x: Floats, residuals: Influence) -> Floats:
        """Of the totals of x times the residuals."""
        return textbook

    def group_covariance(self, textbook: Floats, group: Callable[[], tuple[Ints, Any]], of_shares: bool) -> Floats:
        """Of the totals of some values in each group, or of the groups' shares of the whole."""
        return textbook


class Linearised(Independent):
    """Each cluster is a draw, or each case where there are no clusters. The variance is that of their totals."""

    @cached_property
    def _clusters(self) -> Ints | None:
        return None if self.cases.cluster is None else np.unique(self.cases.cluster, return_inverse=True)[1]

    @cached_property
    def draws(self) -> float:
        return (
            self.cases.number() if self._clusters is None else (self._clusters.max(initial=-1) + 1) / self.cases.repeats
        )

    def freedom(self, parameters: float) -> float:
        return max(self.draws - parameters, 1)

    @cached_property
    def _times(self) -> Any:
        """How many draws each total stands for."""
        return self.cases.count if self._clusters is None and self.cases.count is not None else 1

    @cached_property
    def _row_weight(self) -> Any:
        cases = self.cases
        if self._clusters is None:
            return cases.weight
        return 1 if cases.mass is None else cases.mass * cases.repeats

    @property
    def _inflation(self) -> float:
        """G/(G − 1), and the mean over the repeats."""
        return self.draws / (self.draws - 1) / self.cases.repeats if self.draws > 1 else math.nan

    def _totals(self, values: Any) -> Any:
        weighted = self._row_weight * values
        return weighted if self._clusters is None else np.bincount(self._clusters, weighted)

    def _within_classes(self, values: Floats) -> Floats:
        if not self.cases.has_fixed_rate:
            return values
        events, others = (
            self.cases.total(values * of) / self.cases.total(of) for of in (self.cases.outcome, ~self.cases.outcome)
        )
        return values - np.where(self.cases.outcome, events, others)

    def error(self, textbook: Callable[[], float], influence: Influence) -> Error:
        """The degrees of freedom are Satterthwaite's, so a few heavy draws widen the interval."""
        totals = self._totals(self._within_classes(influence()))
        if not (largest := np.abs(totals).max(initial=0)) or self.draws < 2:
            return Error(0.0 if self.draws >= 2 else math.nan)
        squares = (totals / largest) ** 2
        second, fourth = (float(np.sum(self._times * power)) / self.cases.repeats for power in (squares, squares**2))
        freedom = 2 * second**2 / max(fourth - second**2 / self.draws, 1e-300)
        return Error(largest * math.sqrt(second * self.cases.repeats * self._inflation), min(freedom, self.draws - 1))

    def _sum_of_squares(self, values: Any) -> float:
        totals = self._totals(values)
        return float(np.sum(self._times * totals * totals))

    def share(self, hits: float, total: float, rows: Callable[[], tuple[Bools, Any]]) -> Share:
        """Korn and Graubard (1998). Without both kinds of row, every draw is taken to be of one kind throughout."""
        if not total:
            return Share(0, 0)
        (hit, part), value = rows(), min(hits / total, 1)
        n = draws = total**2 * self.cases.repeats / self._sum_of_squares(part)
        if 1e-12 < value < 1 - 1e-12 and draws >= 2:
            variance = self._inflation * self._sum_of_squares(self._within_classes(hit - value * part)) / total**2
            if variance > 1e-20:
                n = value * (1 - value) / variance * (critical() / critical(draws - 1)) ** 2
        return Share(value * n, n)

    def covariance(self, textbook: Floats, x: Floats, residuals: Influence) -> Floats:
        values = residuals()
        totals = np.array([self._totals(column * values) for column in x.T])
        return self._inflation * (totals * self._times) @ totals.T

    def group_covariance(self, textbook: Floats, group: Callable[[], tuple[Ints, Any]], of_shares: bool) -> Floats:
        (at, values), groups = group(), len(textbook)
        weighted = np.broadcast_to(self._row_weight * values, len(at))
        if self._clusters is None:
            gram = np.diag(np.bincount(at, self._times * weighted**2, groups))
        elif (clusters := self._clusters.max() + 1) * groups < DENSE_CELLS:
            totals = np.bincount(self._clusters * groups + at, weighted, clusters * groups).reshape(-1, groups)
            gram = totals.T @ totals
        else:
            from scipy.sparse import csr_array

            totals = csr_array((weighted.astype(float), (self._clusters, at)), shape=(clusters, groups))
            gram = (totals.T @ totals).toarray()
        if of_shares:
            centring = (np.eye(groups) - self.cases.totals(at, groups) / self.cases.total()) / self.cases.total()
            gram = centring.T @ gram @ centring
        return self._inflation * gram


def chi_square_scale(covariance: Floats, variances: Floats) -> tuple[float, float]:
    """Rao and Scott (1981): Σ gap²/variance is about this multiple of a chi-square on so many degrees of freedom."""
    used = variances > 0
    deviations = np.sqrt(variances[used])
    scaled = covariance[np.ix_(used, used)] / deviations / deviations[:, None]
    first, second = float(np.trace(scaled)), float(np.sum(scaled**2))
    return (second / first, first**2 / second) if first > 0 else (math.nan, math.nan)
