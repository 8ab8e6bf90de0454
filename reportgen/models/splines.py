"""Thin-plate regression splines of one variable (Wood 2003), as mgcv's s() builds them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from reportgen.stats import Floats

MAX_KNOTS = 2_000


def _knots(x: Floats) -> Floats:
    """Every distinct value or, past the limit, so many of them, evenly spaced in their order."""
    knots = np.unique(x)
    return knots if len(knots) <= MAX_KNOTS else knots[np.linspace(0, len(knots) - 1, MAX_KNOTS).round().astype(int)]


def _leading_eigenvectors(matrix: Floats, rank: int) -> Floats:
    from scipy.linalg import eigh
    from scipy.sparse.linalg import eigsh

    if len(matrix) > 10 * rank:
        return eigsh(matrix, rank, v0=np.linspace(1, 2, len(matrix)))[1]
    values, vectors = eigh(matrix)
    return vectors[:, np.argsort(-np.abs(values))[:rank]]


@dataclass(frozen=True)
class Spline:
    """Its columns sum to zero on the train rows, and the last is the unpenalised straight line."""

    centre: float
    width: float
    curves: Any
    means: Floats
    penalty: Floats
    """The wiggliness of each column; the columns are chosen so that the penalty is diagonal."""

    @classmethod
    def fit(cls, x: Floats, rank: int, weights: Any) -> Self:
        from scipy.interpolate import CubicSpline
        from scipy.linalg import eigh, null_space

        centre, width = float(np.average(x, weights=weights)), float(np.ptp(x))
        knots = (_knots(x) - centre) / width
        energy = np.abs(knots[:, None] - knots)
        energy *= energy * energy / 12
        vectors = _leading_eigenvectors(energy, rank)
        wiggly = vectors @ null_space(np.vander(knots, 2).T @ vectors)
        penalty, rotation = eigh(wiggly.T @ energy @ wiggly)
        # In one dimension the basis is a natural cubic spline, so its values at the knots fix it everywhere.
        apart = np.diff(knots, prepend=-np.inf) > 1e-9
        curves = CubicSpline(knots[apart], (energy @ wiggly @ rotation)[apart], bc_type="natural")
        uncentred = cls(centre, width, curves, np.zeros(rank - 1), np.append(penalty, 0))
        return cls(centre, width, curves, np.average(uncentred.basis(x), 0, weights), uncentred.penalty)

    def basis(self, x: Floats) -> Floats:
        scaled, ends = (x - self.centre) / self.width, self.curves.x[[0, -1]]
        inside = np.clip(scaled, *ends)
        values, beyond = self.curves(inside), np.flatnonzero(scaled != inside)
        values[beyond] += self.curves(inside[beyond], 1) * (scaled - inside)[beyond, None]
        return np.column_stack([values, scaled]) - self.means
