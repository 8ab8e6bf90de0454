"""The population stability index, and how large it gets by chance."""

import numpy as np
from scipy.special import chdtrc, chdtri

from reportgen.stats import ALPHA, Floats, Ints

MAX_VALUES_WITH_OWN_BIN = 10


def with_own_bins(edges: Floats, values: Floats) -> Floats:
    """The edges, with one more just under each of these values."""
    return np.union1d(edges, np.nextafter(values, -np.inf))


def quantile_edges(ordered: Floats, parts: int) -> Floats:
    """Edge k is the value at rank ⌈kn/parts⌉. A value that is several edges gets a bin of its own."""
    edges, repeats = np.unique(ordered[-(-np.arange(1, parts) * len(ordered) // parts) - 1], return_counts=True)
    return with_own_bins(edges, edges[repeats > 1])


def bin_counts(ordered: Floats, edges: Floats) -> Ints:
    """Bins are closed on the right, and the outer two are open."""
    return np.diff(np.searchsorted(ordered, edges, side="right"), prepend=0, append=len(ordered))


def psi_terms(reference: Ints, current: Ints) -> Floats:
    """Each bin's part of the PSI. A bin that is empty on one side only counts half a row there."""
    before, now = (np.where(counts == 0, 0.5, counts) / counts.sum() for counts in (reference, current))
    return np.where(reference + current == 0, 0, (now - before) * np.log(now / before))


def psi_noise(reference: Ints, current: Ints) -> tuple[float, float]:
    """The p-value of the PSI, and the PSI that chance alone passes one time in twenty.

    Without drift, PSI / (1/n + 1/m) is about chi-square on one less than the bins (Yurdakul and Naranjo 2020).
    On small samples that tail is several times too thin, so Pearson's test of the same counts must agree.
    """
    freedom = int(np.count_nonzero(reference + current)) - 1
    if freedom < 1:
        return 1.0, 0.0
    scale = 1 / reference.sum() + 1 / current.sum()
    used = reference + current > 0
    shares = [counts[used] / counts.sum() for counts in (reference, current, reference + current)]
    pearson = np.sum((shares[0] - shares[1]) ** 2 / shares[2])
    statistic = min(psi_terms(reference, current).sum(), pearson) / scale
    return float(chdtrc(freedom, statistic)), float(chdtri(freedom, ALPHA) * scale)
