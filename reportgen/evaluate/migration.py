"""Moves between grades over the period."""

import numpy as np

from reportgen.core.dataset import as_category
from reportgen.core.findings import Evidence
from reportgen.evaluate.grades import scale_of
from reportgen.evaluate.ranking import add_metric
from reportgen.evaluate.study import ModelView
from reportgen.stats import rating, ratio
from reportgen.stats.intervals import Estimate
from reportgen.tables.credit import Migration


def add_migration(view: ModelView, evidence: Evidence) -> None:
    """A pending case without an end grade has not left: its period is not over."""
    if not view.model.end_grade or not (grades := scale_of(view)):
        return
    dataset, size = view.study.dataset, len(grades.names)
    ends = as_category(dataset.columns[dataset.name(view.model.end_grade)])
    for split, cases in view.study.design.splits.items():
        cases = cases if cases.pending is None else cases[~cases.pending | (ends.codes[cases.rows] >= 0)]
        start, end = grades.ranks(grades.column, cases), grades.ranks(ends, cases)
        if not (end < size).any():
            continue
        cells = start * (size + 1) + end
        moves, n, events = (
            part.totals(at, size * (size + 1)).reshape(size, -1)
            for part, at in (
                (cases, cells),
                (cases.unweighted, cells),
                (cases.unweighted[cases.outcome], cells[cases.outcome]),
            )
        )
        shares = ratio(moves, moves.sum(axis=1, keepdims=True))
        sizes = np.array([cases[start == at].share(end[start == at] == at).n for at in range(size)])
        p_values = np.column_stack([rating.migration_p(shares[:, :-1], sizes), np.full(size, np.nan)])
        for at in np.flatnonzero(moves.sum(axis=1)):
            row = {"n": n[at], "events": events[at], "share": shares[at], "p_value": p_values[at]}
            names = np.array([*grades.names, None], dtype=object)
            evidence.tables.add_columns(Migration, split=split, grade=grades.names[at], end_grade=names, **row)
        for metric, value in zip(
            ("bandwidth_worse", "bandwidth_better"), rating.bandwidths(moves[:, :-1]), strict=True
        ):
            add_metric(evidence, split, metric, Estimate(value))
