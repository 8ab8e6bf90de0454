"""Riley's sample sizes, with the defaults of pmsampsize and pmvalsampsize."""

import math

import numpy as np
from scipy.special import expit, xlogy

from reportgen.stats import Floats

Z = 1.96
SHRINKAGE, R_SQUARED_GAP, RATE_MARGIN = 0.9, 0.05, 0.05
SLOPE_WIDTH, AUC_WIDTH = 0.2, 0.1
# The standard error of its logarithm at which the interval of observed over expected is 0.2 wide.
LEVEL_ERROR = 0.051


def highest_r_squared(rate: float) -> float:
    return 1 - math.exp(2 * float(xlogy(rate, rate) + xlogy(1 - rate, 1 - rate)))


def for_development(parameters: float, r_squared: float, rate: float) -> dict[str, int]:
    """Riley and others (2019), from Cox and Snell's R²."""
    close = r_squared / (r_squared + R_SQUARED_GAP * highest_r_squared(rate))
    sizes = {
        aim: parameters / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage))
        for aim, shrinkage in (("shrinkage", SHRINKAGE), ("optimism", close))
    }
    return {aim: math.ceil(n) for aim, n in (sizes | {"rate": (Z / RATE_MARGIN) ** 2 * rate * (1 - rate)}).items()}


def for_auc(area: float, rate: float) -> int:
    """The least n at which Newcombe's variance gives an interval that is narrow enough."""
    spread = (1 - area) / (2 - area) + area / (1 + area)
    scale = area * (1 - area) / (rate * (1 - rate)) / (AUC_WIDTH / (2 * Z)) ** 2
    return math.ceil(scale * spread / 4 + math.sqrt((scale * spread / 4) ** 2 + scale * (1 - spread)))


def for_calibration(log_odds: Floats, weights: Floats, rate: float) -> dict[str, int]:
    """Riley and others (2021), from the distribution of the model's log-odds."""
    information = weights * expit(log_odds) * expit(-log_odds) / weights.sum()
    spread = information @ (log_odds - np.average(log_odds, weights=information)) ** 2 if information.any() else 0
    sizes = {"level": (1 - rate) / (rate * LEVEL_ERROR**2)}
    sizes |= {"slope": (2 * Z / SLOPE_WIDTH) ** 2 / spread} if spread > 1e-12 else {}
    return {aim: math.ceil(n) for aim, n in sizes.items()}
