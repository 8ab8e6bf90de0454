"""By how much the highest of several estimates overstates its own true value."""

from typing import NamedTuple

import numpy as np

from reportgen.stats import ALPHA, Z95, Floats

DRAWS = 20_000


class Luck(NamedTuple):
    mean: float
    critical: float
    """The standard errors that the winner's luck passes as rarely as a single estimate's passes 1.96."""


def winners_luck(errors: Floats, gap_errors: Floats) -> Luck:
    """In the worst case, where the true values are equal. `gap_errors` are those of each pair's difference."""
    covariance = (errors[:, None] ** 2 + errors**2 - gap_errors**2) / 2
    sizes, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(sizes.clip(0)) @ axes.T
    half = np.random.default_rng(0).standard_normal((DRAWS // 2, len(errors))) @ root
    luck = np.concatenate([half, -half])
    best, winner = luck.max(axis=1), luck.argmax(axis=1)
    return Luck(float(best.mean()), max(float(np.quantile(best / errors[winner], 1 - ALPHA / 2)), Z95))
