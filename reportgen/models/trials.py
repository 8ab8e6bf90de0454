"""Score some rows again with one input changed at a time.

A fit learns only from its own cases. So the changed copies are added to the dataset, and the same fit scores them.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.dataset import Category, Column, values_of
from reportgen.core.scores import Step, Trial
from reportgen.errors import SpecError
from reportgen.models.base import Filled, Job
from reportgen.models.families import fit
from reportgen.stats import Floats
from reportgen.stats.cases import Cases
from reportgen.stats.sample import Sample
from reportgen.support import labels
from reportgen.support.formats import distinct_numbers

FEWEST_ROWS, MOST_ROWS = 200, 5_000
MOST_CELLS = 20_000_000
Change = tuple[str, Any]
"""An input, and its values or codes on the rows that are tried."""


def _noisy(column: Column, cases: Cases, noise: float, rng: np.random.Generator) -> Any:
    """A number moves to the nearest value that the data has. A category or a flag is drawn anew on some rows."""
    own = values_of(column)[cases.rows]
    seen = np.unique(values_of(column)[~np.isnan(values_of(column))])
    if isinstance(column, Category) or len(seen) <= 2:
        drawn = rng.choice(own, len(own), p=None if cases.mass is None else cases.mass / cases.total())
        return np.where(rng.random(len(own)) < noise, drawn, own)
    known = cases[~np.isnan(own)]
    spread = np.sqrt(known.mean((column[known.rows] - known.mean(column[known.rows])) ** 2))
    moved = own + rng.normal(0, noise, len(own)) * spread
    return np.where(np.isnan(own), np.nan, seen[np.searchsorted(seen[:-1] / 2 + seen[1:] / 2, moved)])


def _ends(name: str, column: Column, cases: Cases) -> tuple[Floats, list[str]]:
    """The quartiles or, where they are equal, the extremes. Of two categories, the second is the high one."""
    if isinstance(column, Category):
        if len(column.levels) != 2:
            raise SpecError("a sign needs a number, or a column of two categories.", "robustness", "signs", name)
        return np.array([0, 1]), column.levels
    ends = cases.quantiles(column[cases.rows], [0.25, 0.75])
    ends = ends if ends[0] < ends[1] else cases.quantiles(column[cases.rows], [0, 1])
    return ends, distinct_numbers(np.nan_to_num(ends))


def _scores(job: Job, cases: Cases, changes: list[Change]) -> list[Floats]:
    """Of the rows as they are, and under each change."""
    dataset, columns = job.dataset, dict[str, Column]()
    for name in {*dataset.inputs(job.spec, job.name), *dataset.modelled}:
        column = dataset.columns[name]
        own = values_of(column)[cases.rows]
        copies = [np.broadcast_to(values, len(own)) if changed == name else own for changed, values in changes]
        joined = np.concatenate([values_of(column), own, *copies])
        columns[name] = Category(joined, column.levels) if isinstance(column, Category) else joined
    extended = replace(dataset, columns=columns, frame=None)
    again = replace(job.on(job.cases), dataset=extended, columns=Filled(extended, job.cases))
    added = len(dataset.cases) + np.arange((1 + len(changes)) * len(cases))
    return np.split(fit(again).score(added), 1 + len(changes))


def trial_of(job: Job, judged: Cases) -> Trial | None:
    """On a sample of the rows that judge the model, repeated where they are few."""
    request, dataset = job.spec.robustness, job.dataset
    if not (request and len(judged)) or job.model.kind == "score":
        return None
    inputs = [name for name in dataset.inputs(job.spec, job.name) if name in dataset.predictors]
    rows = int(np.clip(MOST_CELLS // (3 * len(inputs) ** 2 + 1), FEWEST_ROWS, MOST_ROWS))
    rng, judged = np.random.default_rng(job.spec.seed), job.in_order(judged)
    cases = judged[np.resize(np.arange(len(judged)), max(rows // len(judged), 1) * min(len(judged), rows))]
    cases = replace(cases, cluster=None)
    signs = {found: sign for name, sign in request.signs.items() if (found := labels.find(name, inputs))}
    ends = {name: _ends(name, dataset.columns[name], cases) for name in signs}
    changes = [(name, _noisy(dataset.columns[name], cases, request.noise, rng)) for name in inputs]
    intact, *changed = _scores(job, cases, changes + [(name, end) for name in signs for end in ends[name][0]])
    lows, highs = changed[len(inputs) :: 2], changed[len(inputs) + 1 :: 2]
    steps = {
        name: Step(signs[name], ends[name][1][0], ends[name][1][1], high - low)
        for name, low, high in zip(signs, lows, highs, strict=True)
    }
    return Trial(Sample(intact, cases), dict(zip(inputs, changed, strict=False)), steps)
