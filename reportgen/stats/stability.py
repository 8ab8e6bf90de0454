"""The population stability index, and how large it gets by chance."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property
from scipy.special import chdtrc, chdtri

from reportgen.stats import ALPHA, Floats, Ints
from reportgen.stats.cases import Cases
from reportgen.stats.uncertainty import chi_square_scale

MAX_VALUES_WITH_OWN_BIN = 10


def distinct_values(values: Floats, most: int) -> Floats:
    """The values, or any more than `most` of them. A first look at a few rows usually settles it."""
    found = np.unique(values[:1000][~np.isnan(values[:1000])])
    return found if len(found) > most else np.unique(values[~np.isnan(values)])


def with_own_bins(edges: Floats, values: Floats) -> Floats:
    """The edges, with one more just under each of these values."""
    return np.union1d(edges, np.nextafter(values, -np.inf))


def quantile_edges(values: Floats, cases: Cases, parts: int) -> Floats:
    """Edge k is the value at rank ⌈kn/parts⌉. A value that is several edges gets a bin of its own."""
    edges, repeats = np.unique(cases.quantiles(values, np.arange(1, parts) / parts), return_counts=True)
    return with_own_bins(edges, edges[repeats > 1])


def bins_of(values: Floats, edges: Floats) -> Ints:
    """Bins are closed on the right, the outer two are open, and NaN has a last one."""
    bins = np.isnan(values) * np.int16(len(edges) + 1)
    for edge in edges:
        bins += values > edge
    return bins


@dataclass(frozen=True)
class Binned:
    cases: Cases
    bins: Ints
    width: int

    @cached_property
    def totals(self) -> Floats:
        return self.cases.totals(self.bins, self.width)

    @property
    def shares(self) -> Floats:
        return self.totals / self.totals.sum()

    @property
    def filled_shares(self) -> Floats:
        """An empty bin counts half a draw, so that it has a logarithm."""
        return np.where(self.totals == 0, 0.5 / self.cases.uncertainty.draws, self.shares)

    def covariance(self, shares: Floats) -> Floats:
        multinomial = (np.diag(shares) - np.outer(shares, shares)) / self.cases.number()
        return self.cases.uncertainty.group_covariance(multinomial, lambda: (self.bins, 1), of_shares=True)


def psi_terms(reference: Binned, current: Binned) -> Floats:
    """Each bin's part of the PSI."""
    before, now = reference.filled_shares, current.filled_shares
    return np.where(reference.totals + current.totals == 0, 0, (now - before) * np.log(now / before))


def psi_noise(reference: Binned, current: Binned, limit: float) -> tuple[float, float, float]:
    """The p-value of the PSI, the PSI that chance alone passes one time in twenty, and how often it passes a limit.

    Without drift, PSI / (1/n + 1/m) is about chi-square on one less than the bins (Yurdakul and Naranjo 2020).
    On small samples that tail is several times too thin, so Pearson's test of the same counts must agree.
    """
    sizes = [side.cases.uncertainty.draws for side in (reference, current)]
    pooled = np.average([reference.shares, current.shares], axis=0, weights=sizes)
    if np.count_nonzero(used := pooled > 0) < 2:
        return 1.0, 0.0, 0.0
    scale, freedom = chi_square_scale(reference.covariance(pooled) + current.covariance(pooled), pooled)
    pearson = np.sum((reference.shares - current.shares)[used] ** 2 / pooled[used])
    statistic = min(psi_terms(reference, current).sum(), pearson) / scale
    return (
        float(chdtrc(freedom, statistic)),
        float(chdtri(freedom, ALPHA) * scale),
        float(chdtrc(freedom, limit / scale)),
    )
