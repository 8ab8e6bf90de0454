"""Whether a model uses a protected column, by name or through a predictor that determines it."""

import numpy as np

from reportgen.core.dataset import Category, Column, values_of
from reportgen.core.findings import Evidence
from reportgen.evaluate.groupings import grouping_of
from reportgen.evaluate.study import ModelView
from reportgen.stats import Ints

# Of the errors that guessing the largest group would make, the share that may remain.
MOST_ERRORS_LEFT = 0.05
ROWS_LOOKED_AT = 50_000


def determines(predictor: Column, groups: Category, count: Ints | None) -> bool:
    """Whether each category, or each stretch of a number, nearly always goes with one group."""
    some = slice(None, None, 1 + len(groups.codes) // ROWS_LOOKED_AT)
    is_number, codes, width = not isinstance(predictor, Category), groups.codes[some], len(groups.levels)
    values = values_of(predictor)
    at = np.unique(values[some], return_inverse=True)[1]
    cells = np.bincount(at * width + codes, None if count is None else count[some], (at.max() + 1) * width).reshape(
        -1, width
    )
    # A value that only one row has tells its group for nothing, and so does a number cut into many stretches.
    turns = np.count_nonzero(np.diff(cells.argmax(axis=1)))
    free = max(turns - (width - 1), 0) if is_number else np.count_nonzero(cells.sum(axis=1) == 1)
    errors = cells.sum() - cells.max(axis=1).sum() + free
    return bool(errors < MOST_ERRORS_LEFT * (cells.sum() - cells.sum(axis=0).max()))


def find_protected_predictors(view: ModelView, evidence: Evidence) -> None:
    spec, dataset = view.study.spec, view.study.dataset
    inputs = dataset.inputs(spec, view.name)
    protected = (column for name, by in spec.segments.items() if by.protected for column in by.cross or [name])
    for name in dict.fromkeys(map(dataset.name, protected)):
        if name in inputs:
            evidence.find("protected_predictor", "note", variable=name, case="named")
            continue
        groups = grouping_of(name, view.study).column
        if proxies := [column for column in inputs if determines(dataset.columns[column], groups, dataset.cases.count)]:
            evidence.find("protected_predictor", "note", variable=name, case="proxy", proxies=proxies)
