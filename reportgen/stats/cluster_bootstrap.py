"""The bootstrap of a cutoff under weights or clusters: it draws whole clusters, or single weighted cases.

Every resample's counts are one matrix product. To keep that small, many clusters are pooled at random into fewer
groups, which leaves the variance of a total as it is, and many candidates are thinned out away from the chosen one.
"""

from collections.abc import Sequence

import numpy as np

from reportgen.stats import Ints
from reportgen.stats.bootstrap import RESAMPLES_AT_ONCE, Draws, draws_of, join
from reportgen.stats.confusion import Confusion
from reportgen.stats.sample import Sample
from reportgen.stats.selection import Chooser, leaders, values_at
from reportgen.stats.tally import Tally

MOST_GROUPS = 600
MOST_CANDIDATES = 600


def _groups(sample: Sample, rng: np.random.Generator) -> tuple[Ints, Ints, np.ndarray]:
    """Pieces of rows: each one's row, its group, and its weight."""
    cases, rows = sample.cases, np.arange(len(sample.scores))
    mass = np.ones(len(rows)) if cases.mass is None else cases.mass
    if cases.cluster is not None:
        draw = np.unique(cases.cluster, return_inverse=True)[1]
    else:
        assert cases.weight is not None
        # In an order that the file's own does not change.
        rows = np.lexsort((cases.weight, cases.outcome, sample.positions))
        pieces = np.ones_like(rows) if cases.count is None else np.minimum(cases.count, 20 * MOST_GROUPS)
        rows = np.repeat(rows, pieces[rows])
        draw, mass = np.arange(len(rows)), (mass / pieces)[rows]
    return rows, rng.permutation(draw.max() + 1)[draw] % MOST_GROUPS, mass


def _candidates(tally: Tally, chosen: Sequence[float]) -> Ints:
    """Positions in the tally: all, or some spread along the ROC curve and more near each chosen cutoff."""
    if len(tally.values) <= MOST_CANDIDATES:
        return np.arange(1, len(tally.values) + 1)
    spread = np.searchsorted(
        tally.tp / tally.positives + tally.fp / tally.negatives, np.linspace(0, 2 - 1e-9, MOST_CANDIDATES // 2)
    )
    steps = np.geomspace(1, len(tally.values) / 4, MOST_CANDIDATES // 4).astype(int)
    near = tally.position(np.array(chosen))[:, None] + np.concatenate([-steps, [0], steps])
    return np.unique(np.concatenate([spread, near.ravel(), [len(tally.values)]]).clip(1, len(tally.values)))


def cluster_bootstrap(choosers: Sequence[Chooser], sample: Sample, resamples: int, seed: int) -> list[Draws]:
    rng, tally = np.random.default_rng(seed), sample.tally
    rows, group, mass = _groups(sample, rng)
    groups, positions, outcome = group.max() + 1, sample.positions[rows], sample.cases.outcome[rows]
    sizes = np.diff([*range(0, resamples, RESAMPLES_AT_ONCE), resamples])
    batches = [rng.multinomial(groups, np.full(groups, 1 / groups), size).astype(float) for size in sizes]

    def of_chooser(chooser: Chooser) -> Draws:
        at = _candidates(tally, chooser.best(tally)[:1].tolist())
        first_called_at = np.searchsorted(at, np.arange(1, len(tally.values) + 1))[positions]
        cell = (outcome * groups + group) * len(at) + first_called_at
        others, events = np.bincount(cell, mass, 2 * groups * len(at)).reshape(2, groups, -1)
        probability = chooser.to_probability(tally.values) if chooser.to_probability else np.zeros(len(tally.values))
        expected = np.bincount(group, mass * probability[positions], groups)

        def of_batch(times: np.ndarray) -> Draws:
            times = times[(times @ events.sum(axis=1) > 0) & (times @ others.sum(axis=1) > 0)]
            new_events, new_others = times @ events, times @ others
            tp, fp = new_events.cumsum(axis=1), new_others.cumsum(axis=1)
            mean = times @ expected[:, None] / (tp[:, -1:] + fp[:, -1:])
            counts = Confusion(
                tp, fp, tp[:, -1:], fp[:, -1:], chooser.prevalence, probability[at - 1], mean, tally.case_weight
            )
            first, *rest = (np.broadcast_to(key, tp.shape).ravel() for key in values_at(chooser.rule, counts))
            ranking = [np.where((new_events + new_others).ravel() > 0, first, -np.inf), *rest]
            best = leaders(ranking, np.repeat(np.arange(len(tp)), len(at)), len(tp))
            resample, column = np.divmod(best[np.unique(best // len(at), return_index=True)[1]], len(at))
            caught, false = (called[resample, column] / called[resample, -1] for called in (tp, fp))
            return draws_of(tally, tally.values[at[column] - 1], caught, false)

        return join(map(of_batch, batches))

    return list(map(of_chooser, choosers))
