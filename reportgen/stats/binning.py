"""Merge ordered bins into a few whose event rates go one way, as a scorecard needs them."""

from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import xlogy

from reportgen.stats import Floats, Ints

MOST_BINS = 10
LEAST_SHARE = 0.03
# Neighbours stay apart only where that lowers the deviance by this much.
LEAST_GAIN = 0.25
# A thin bin stays only if it has so many cases, and differs from both neighbours by this much deviance.
FEWEST_CASES, CLEAR_GAIN = 20, 15


def _likelihood(events: Floats, rows: Floats) -> Floats:
    rate = np.minimum(events / rows, 1)
    return xlogy(events, rate) + xlogy(np.maximum(rows - events, 0), 1 - rate)


def _monotone(events: Floats, rows: Floats) -> Ints:
    """The starts of the blocks, in the direction that fits better."""
    both = (isotonic_regression(events / rows, weights=rows, increasing=way).blocks[:-1] for way in (True, False))
    return max(both, key=lambda starts: round(_likelihood(*np.add.reduceat([events, rows], starts, axis=1)).sum(), 9))


def merged_starts(events: Floats, rows: Floats, total: float) -> Ints:
    """Where each merged bin starts among these, none of which is empty. The counts are in independent cases."""
    starts = _monotone(events, rows)
    while len(starts) > 1:
        hits, n = np.add.reduceat([events, rows], starts, axis=1)
        alone = _likelihood(hits, n)
        loss = np.round(2 * (alone[:-1] + alone[1:] - _likelihood(hits[:-1] + hits[1:], n[:-1] + n[1:])), 9)
        thin = (n < LEAST_SHARE * total * (1 - 1e-9)) | (hits < 1e-9) | (n - hits < 1e-9)
        thin &= (n < FEWEST_CASES) | (np.minimum(np.append(loss, np.inf), np.append(np.inf, loss)) < CLEAR_GAIN)
        if thin.any():
            loss[~(thin[:-1] | thin[1:])] = np.inf
        elif len(starts) <= MOST_BINS and loss.min() >= LEAST_GAIN:
            break
        starts = np.delete(starts, np.argmin(loss) + 1)
    return starts


def round_edges(edges: Floats) -> Floats:
    """With as few digits as their distances allow, so that they can be printed in full."""
    gaps = np.array([np.inf, *(high - low for low, high in pairwise(edges)), np.inf])
    room = np.minimum(gaps[:-1], gaps[1:])
    digits = 1 - np.floor(np.log10(np.where(np.isfinite(room), room, 1e-9) * 5)).astype(int)
    return np.unique([round(float(edge), int(places)) for edge, places in zip(edges, digits, strict=True)])
