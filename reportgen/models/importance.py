"""Permutation importance: how much AUC a model loses when one term's values are shuffled among the rows."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.models.base import SCORING_BLOCK, Job, Replaced
from reportgen.stats import Floats, Ints
from reportgen.stats.cases import Cases
from reportgen.stats.discrimination import auc
from reportgen.stats.sample import Sample
from reportgen.support.forking import on_cores
from reportgen.tables.models import Importance

# Small samples are shuffled several times, until about this many rows have been scored.
ROWS_PER_TERM = 2_000


def add_importance(
    evidence: Evidence,
    job: Job,
    split: str,
    cases: Cases,
    terms: Sequence[str],
    predict: Callable[[Ints, Replaced], Floats],
) -> None:
    cases, rng = job.in_order(cases), np.random.default_rng(job.spec.seed)
    repeats = int(np.clip(ROWS_PER_TERM // len(cases), 1, 10))
    tiled = np.tile(cases.rows, repeats)
    if cases.mass is None:
        lenders = np.concatenate([rng.permutation(cases.rows) for _ in range(repeats)])
    else:
        lenders = rng.choice(cases.rows, len(tiled), p=cases.mass / cases.total())

    def area(term: str | None) -> float:
        blocks = (slice(start, start + SCORING_BLOCK) for start in range(0, len(tiled), SCORING_BLOCK))
        scores = np.concatenate([predict(tiled[at], (term, lenders[at]) if term else None) for at in blocks])
        return float(np.mean([auc(Sample(part, cases).tally) for part in np.split(scores, repeats)]))

    intact, *areas = on_cores(area, lambda: [None, *terms])
    for term, left in sorted(zip(terms, areas, strict=True), key=lambda found: found[1] - intact):
        evidence.add(Importance(variable=term, importance=intact - left, split=split))
