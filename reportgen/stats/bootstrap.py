"""The stratified bootstrap of a cutoff, drawn on counts."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from reportgen.stats import Floats, Ints
from reportgen.stats.confusion import Confusion
from reportgen.stats.goals import Nearest
from reportgen.stats.sample import Sample
from reportgen.stats.selection import Chooser, beats, keys, leaders, values_at
from reportgen.stats.tally import Tally

RESAMPLES_AT_ONCE = 250
# With more cases than this to a score, it is quicker to draw counts than cases.
HEAVY_TIES = 20


class Draws(NamedTuple):
    """One entry for each resample in which some cutoff qualified."""

    cutoff: Floats
    sensitivity_optimism: Floats
    """The rate in the resample that chose the cutoff, less the rate on the original rows."""
    specificity_optimism: Floats

    def interval(self, sample: Sample) -> Floats:
        """The central 95%. A criterion that can stop only at an event's score never sees the gap to the next case
        of the rarer outcome, so its ends move out half way to it.
        """
        ends = np.quantile(self.cutoff, [0.025, 0.975], method="inverted_cdf")
        tally, cases = sample.unweighted_tally, sample.cases.known
        at = (tally.position(self.cutoff) - 1).clip(0)
        if ((tally.values[at] == self.cutoff) & (tally.events[at] == 0)).any():
            return ends
        rarer, called = (cases.outcome, tally.tp) if cases.events == cases.rarer else (~cases.outcome, tally.fp)
        step, (low, high) = called[-1] / cases.draws(rarer) * (1 + 1e-9), tally.position(ends).clip(1)
        below, above = np.searchsorted(called, [called[low - 1] + step, called[high] - step])
        lowest = np.searchsorted(called, called[-1])
        lower, upper = tally.values[[max(min(below, lowest), low) - 1, np.clip(above, 1, high) - 1]]
        return ends / 2 + np.array([min(lower, ends[0]), max(upper, ends[1])]) / 2


def draws_of(original: Tally | None, cutoff: Floats, caught: Floats, false: Floats) -> Draws:
    """From the shares of events and of non-events that each resample's cutoff calls positive in it."""
    if original is None:
        return Draws(cutoff, cutoff * np.nan, cutoff * np.nan)
    original_tp, original_fp = original.called_positive(cutoff)
    return Draws(cutoff, caught - original_tp / original.positives, original_fp / original.negatives - false)


def join(parts: Iterable[Draws]) -> Draws:
    return Draws(*(np.concatenate(field) for field in zip(*parts, strict=True)))


def draw_once(chooser: Chooser, resample: Tally, original: Tally | None) -> Draws:
    cutoff = chooser.best(resample)[:1]
    tp, fp = resample.called_positive(cutoff)
    return draws_of(original, cutoff, tp / resample.positives, fp / resample.negatives)


def bootstrap(chooser: Chooser, tally: Tally, resamples: int, seed: int) -> Draws:
    rng = np.random.default_rng(seed)
    if chooser.to_probability and tally.n > HEAVY_TIES * len(tally.values):
        return join(draw_once(chooser, _resampled(tally, rng), tally) for _ in range(resamples))
    if chooser.to_probability:
        return _around_target(chooser, tally, resamples, rng)
    sizes = np.diff([*range(0, resamples, RESAMPLES_AT_ONCE), resamples])
    return join(_bisect(chooser, tally, int(size), rng) for size in sizes)


def _resampled(tally: Tally, rng: np.random.Generator) -> Tally:
    events, others = (rng.multinomial(rows.sum(), rows / rows.sum()) for rows in (tally.events, tally.others))
    drawn = events + others > 0
    return Tally(tally.values[drawn], events[drawn], others[drawn])


def _around_target(chooser: Chooser, tally: Tally, resamples: int, rng: np.random.Generator) -> Draws:
    """For a rule that seeks the probability nearest a target: only the two drawn values beside it can win."""
    goal = chooser.rule.goals[0]
    assert chooser.to_probability and isinstance(goal, Nearest)
    probabilities, outside = chooser.to_probability(tally.values), len(tally.values)
    places = [np.repeat(np.arange(outside, dtype=np.int32), rows) for rows in (tally.events, tally.others)]
    chosen = []
    for _ in range(resamples):
        drawn = np.concatenate(
            [place.take(rng.integers(len(place), size=len(place), dtype=np.int32)) for place in places]
        )
        totals = Confusion(
            0, 0, tally.positives, tally.negatives, chooser.prevalence, None, probabilities.take(drawn).mean()
        )
        split = outside - np.searchsorted(probabilities[::-1], goal.second(totals))
        # As unsigned numbers, negative distances are the largest, so each minimum finds the nearest on one side.
        above, below = (
            int(gaps.view(np.uint32).min()) for gaps in (np.int32(split - 1) - drawn, drawn - np.int32(split))
        )
        pair = np.array([at for at in (split - 1 - above, split + below) if 0 <= at < outside])
        ranking = values_at(chooser.rule, replace(totals, probability=probabilities[pair]))
        best = pair[leaders(ranking, np.zeros(len(pair), dtype=int), 1)[0]]
        chosen.append((best, *map(np.count_nonzero, np.split(drawn <= best, [int(tally.positives)]))))
    position, tp, fp = np.transpose(chosen)
    return draws_of(tally, tally.values[position], tp / tally.positives, fp / tally.negatives)


def _share_out(total: Ints, low: Ints, middle: Ints, high: Ints, drawn: Ints, rng: np.random.Generator) -> Ints:
    """Of the rows drawn between two positions, how many fall before the middle."""
    start = total[low]
    return rng.binomial(drawn, (total[middle] - start) / np.maximum(total[high] - start, 1))


def _bisect(chooser: Chooser, tally: Tally, resamples: int, rng: np.random.Generator) -> Draws:
    """Find each resample's best cutoff without drawing all of it.

    A multinomial draw is a tree of binomial draws. Each round halves the open stretches of candidates, draws
    how many rows fall in each half, and closes the stretches whose ceiling cannot beat the resample's best
    so far. What is never drawn could not have changed the answer, so the result is exact.
    """

    def counts(tp: Ints, fp: Ints) -> Confusion:
        return Confusion(tp, fp, tally.positives, tally.negatives, chooser.prevalence)

    def ranking(points: Ints) -> list[Floats]:
        first, *rest = values_at(chooser.rule, counts(points[1], points[2]))
        return [np.where(points[1] + points[2] > 0, first, -np.inf), *rest, -points[0].astype(float)]

    def ceilings(low: Ints, high: Ints) -> list[Floats]:
        corner = cache(lambda tp, fp: counts((high if tp else low)[1], (high if fp else low)[2]))
        return [*keys(chooser.rule, lambda goal: goal.ceiling(corner)), -low[0] - 1.0]

    # A point is a column of (position, tp, fp). A stretch runs from a point in `low` to one in `high`.
    owner = np.arange(resamples)
    low = np.zeros((3, resamples), dtype=np.int64)
    high = low + np.array([[len(tally.values)], [tally.positives], [tally.negatives]], dtype=np.int64)
    best, best_keys = high.copy(), ranking(high)
    while len(owner):
        middle = low.copy()
        middle[0] = (low[0] + high[0]) // 2
        for row, total in ((1, tally.tp), (2, tally.fp)):
            middle[row] += _share_out(total, low[0], middle[0], high[0], high[row] - low[row], rng)
        found = ranking(middle)
        better = np.flatnonzero(beats(found, [key[owner] for key in best_keys]))
        better = better[leaders([key[better] for key in found], owner[better], resamples)]
        best[:, owner[better]] = middle[:, better]
        for held, key in zip(best_keys, found, strict=True):
            held[owner[better]] = key[better]

        low, high, owner = np.hstack([low, middle]), np.hstack([middle, high]), np.concatenate([owner, owner])
        has_candidates = (high[0] - low[0] > 1) & (high[1] + high[2] > low[1] + low[2])
        still_open = np.flatnonzero(has_candidates & beats(ceilings(low, high), [key[owner] for key in best_keys]))
        low, high, owner = low.take(still_open, axis=1), high.take(still_open, axis=1), owner[still_open]
    position, tp, fp = best[:, best_keys[0] > -np.inf]
    return draws_of(tally, tally.values[position - 1], tp / tally.positives, fp / tally.negatives)
