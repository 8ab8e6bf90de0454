"""Damped Newton for a logit with weights, an offset or a quadratic penalty."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from reportgen.stats import Floats

BLOCK_CELLS = 200_000
MAX_STEPS = 60
# A large fit starts from a fit on about this many of its rows.
START_ROWS = 20_000


@dataclass(frozen=True)
class LogisticFit:
    beta: Floats
    eta: Floats
    deviance: float
    information: Floats
    """X'WX at the estimate, without the penalty."""
    next_step: Floats
    separated: bool
    """The likelihood has stopped rising, yet Newton's steps still move some rows' log-odds."""


def weighted_gram(x: Floats, weights: Floats, centre: Floats | None = None) -> Floats:
    """X'WX in blocks, which stay in the cache and need no second copy of X."""
    gram, root = np.zeros((x.shape[1], x.shape[1])), np.sqrt(weights)
    size = max(BLOCK_CELLS // x.shape[1], 2000)
    for start in range(0, len(x), size):
        block = x[start : start + size] if centre is None else x[start : start + size] - centre
        block = block * root[start : start + size, None]
        gram += block.T @ block
    return gram


def deviance(eta: Floats, y: Any, weights: Any = 1.0) -> float:
    loss = np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - y * eta
    return 2 * float(np.sum(weights * loss))


def invert(information: Floats) -> Floats:
    """Scaled first, so that a huge penalty on one column does not hide the others."""
    scale = 1 / np.sqrt(np.maximum(np.diag(information), 1e-300))
    # The pseudo-inverse, without the overhead of NumPy's, which is most of the time of a small refit.
    values, vectors = np.linalg.eigh(information * scale * scale[:, None])
    kept = np.abs(values) > 1e-15 * np.abs(values).max(initial=0)
    vectors = vectors[:, kept] * scale[:, None]
    return vectors / values[kept] @ vectors.T


def fit_logistic(
    x: Floats,
    y: Any,
    *,
    weights: Any = 1.0,
    offset: Any = 0.0,
    penalty: Floats | None = None,
    start: Floats | None = None,
) -> LogisticFit:
    """Minimise deviance + b'Sb. `y` is 0 or 1, or the share of events among `weights` rows."""
    penalty = np.zeros((x.shape[1],) * 2) if penalty is None else penalty
    if start is None and len(x) > 5 * START_ROWS:
        some = slice(None, None, len(x) // START_ROWS)
        y_some, weights_some, offset_some = (np.broadcast_to(part, len(x))[some] for part in (y, weights, offset))
        rough = fit_logistic(
            x[some].copy(), y_some, weights=weights_some, offset=offset_some, penalty=penalty * START_ROWS / len(x)
        )
        start = None if rough.separated else rough.beta
    beta = np.zeros(x.shape[1]) if start is None else start
    eta = x @ beta + offset
    cost = deviance(eta, y, weights) + beta @ penalty @ beta
    for _ in range(MAX_STEPS):
        mu = expit(eta)
        information = weighted_gram(x, weights * mu * (1 - mu))
        gradient = (weights * (y - mu)) @ x - penalty @ beta
        step = invert(information + penalty) @ gradient
        move = x @ step
        largest = float(np.abs(move).max())
        if largest < 1e-7 or (largest > 0.1 and step @ gradient < 1e-9):
            break
        size = min(1.0, 30 / float(np.abs(move).mean()))
        for _ in range(40):
            trial = beta + size * step
            trial_cost = deviance(eta + size * move, y, weights) + trial @ penalty @ trial
            if trial_cost <= cost + 1e-12 * (1 + cost):
                break
            size /= 2
        beta, eta, cost = trial, eta + size * move, trial_cost
    separated = largest > 0.1
    if largest < 1e-7:
        beta, eta = beta + step, eta + move
    return LogisticFit(beta, eta, float(cost - beta @ penalty @ beta), information, step, separated)
