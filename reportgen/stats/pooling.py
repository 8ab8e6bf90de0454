"""Pool estimates: across centres by random effects, and across imputations by Rubin's rules."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import fdtrc

from reportgen.stats import Floats
from reportgen.stats.intervals import critical


class RandomEffects(NamedTuple):
    mean: float
    margin: float
    prediction_margin: float
    tau: float


def random_effects(values: Floats, variances: Floats) -> RandomEffects:
    """By REML, with Hartung and Knapp's interval, and Higgins' (2009) range for a new centre. It needs three."""

    def slope(between: float) -> float:
        weights = 1 / (variances + between)
        residuals = values - np.average(values, weights=weights)
        return float(weights**2 @ (residuals**2 + 1 / weights.sum()) - weights.sum())

    between = brentq(slope, 0, 4 * np.ptp(values) ** 2 + variances.max(), xtol=1e-14) if slope(0) > 0 else 0
    weights, k = 1 / (variances + between), len(values)
    mean = float(np.average(values, weights=weights))
    variance = np.average((values - mean) ** 2, weights=weights) / (k - 1)
    margins = critical(k - 1) * math.sqrt(variance), critical(k - 2) * math.sqrt(variance + between)
    return RandomEffects(mean, *margins, math.sqrt(between))


def rubin(estimates: Floats, covariances: Floats, freedom: float) -> tuple[Floats, Floats, Floats]:
    """The mean, its covariance, and Barnard and Rubin's (1999) degrees of freedom. `freedom` is that without gaps."""
    m = len(estimates)
    between = (1 + 1 / m) * np.atleast_2d(np.cov(estimates.T))
    total = covariances.mean(axis=0) + between
    lost = (np.diag(between) / np.diag(total)).clip(1e-4, 1 - 1e-4)
    observed = (freedom + 1) / (freedom + 3) * freedom * (1 - lost)
    return estimates.mean(axis=0), total, 1 / (lost**2 / (m - 1) + 1 / observed)


def pooled_chi_square_p(statistics: Floats, df: int) -> float:
    """Li, Meng, Raghunathan and Rubin (1991), from each imputation's statistic."""
    m = len(statistics)
    added = max((1 + 1 / m) * np.sqrt(statistics).var(ddof=1), 1e-12)
    ratio = max(statistics.mean() / df - (m + 1) / (m - 1) * added, 0) / (1 + added)
    return float(fdtrc(df, min(df ** (-3 / m) * (m - 1) * (1 + 1 / added) ** 2, 1e9), ratio))
