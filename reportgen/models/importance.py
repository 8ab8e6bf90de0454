"""Permutation importance: how much AUC a model loses when one term's values are shuffled among the rows."""

from collections.abc import Callable, Iterable

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.models.base import SCORING_BLOCK, Job, Replaced
from reportgen.models.resampling import in_canonical_order
from reportgen.stats import Floats, Ints
from reportgen.stats.discrimination import auc
from reportgen.stats.tally import Tally

# Small samples are shuffled several times, until about this many rows have been scored.
ROWS_PER_TERM = 2_000


def add_importance(
    evidence: Evidence, job: Job, terms: Iterable[str], predict: Callable[[Ints, Replaced], Floats]
) -> None:
    split = job.dataset.headline_split
    rows = in_canonical_order(job.dataset, job.dataset.splits[split])
    outcome, rng = job.dataset.outcome[rows], np.random.default_rng(job.spec.seed)
    repeats = int(np.clip(ROWS_PER_TERM // len(rows), 1, 10))
    tiled, lenders = np.tile(rows, repeats), np.concatenate([rng.permutation(rows) for _ in range(repeats)])

    def area(term: str | None) -> float:
        blocks = (slice(start, start + SCORING_BLOCK) for start in range(0, len(tiled), SCORING_BLOCK))
        scores = np.concatenate([predict(tiled[at], (term, lenders[at]) if term else None) for at in blocks])
        return float(np.mean([auc(Tally.of(part, outcome)) for part in np.split(scores, repeats)]))

    intact = area(None)
    for term, loss in sorted(((term, intact - area(term)) for term in terms), key=lambda found: -found[1]):
        evidence.tables.add("importance", variable=term, importance=loss, split=split)
