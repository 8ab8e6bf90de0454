"""Turn one factor of a formula into columns, by what the train rows hold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.core.dataset import MAX_LEVELS, Category
from reportgen.models.base import Job, NotFitted
from reportgen.models.expressions import numbers
from reportgen.models.extremes import ordinary_range
from reportgen.models.splines import Spline
from reportgen.spec.formula import Node
from reportgen.stats import Floats, Ints
from reportgen.stats.cases import Cases

# A curve cubes its values, and so loses the ordinary ones past this many spreads.
CURVE_SPREADS = 100_000


@dataclass(frozen=True)
class Factor:
    levels: list[str | None]
    """One for each column. A plain number has the single level None."""
    encode: Callable[[Ints], Floats]
    """Columns by rows: one array row for each level."""
    categorical: bool = False
    spline: Spline | None = None
    values: Floats | None = None


def _categorical(column: Category, cases: Cases, name: str) -> Factor:
    if len(column.levels) > MAX_LEVELS:
        raise NotFitted("too_many_levels", name, levels=len(column.levels), limit=MAX_LEVELS)
    counts = column[cases.rows].counts(cases.mass)
    seen = np.flatnonzero(counts)
    # A category that train lacks gets the train average of every indicator.
    table = np.where(counts == 0, counts[seen, None] / cases.total(), seen[:, None] == np.arange(len(counts)))
    return Factor([column.levels[code] for code in seen], lambda rows: table.take(column.codes[rows], axis=1), True)


def _polynomial(values: Floats, cases: Cases, degree: int, raw: bool) -> Factor:
    """R's poly(): orthonormal on the train cases, built by the three-term recurrence."""
    train, draws = cases.rows, cases.uncertainty.draws

    def product(first: Floats, second: Floats) -> float:
        return draws * cases.mean(first[train] * second[train])

    if raw:
        columns = [values**power for power in range(1, degree + 1)]
    else:
        x = values / np.abs(values[train]).max()
        x -= cases.mean(x[train])
        columns = [np.zeros_like(x), np.full_like(x, 1 / np.sqrt(draws))]
        for _ in range(degree):
            raised = x * columns[-1]
            for earlier in columns[-2:]:
                raised = raised - product(raised, earlier) * earlier
            columns.append(raised / np.sqrt(product(raised, raised)))
    table = np.array(columns[-degree:])
    return Factor([str(power) for power in range(1, degree + 1)], lambda rows: table.take(rows, axis=1))


def build_factor(node: Node, job: Job) -> Factor:
    wrapped, train = node.calls("poly", "s", "factor", "C", "as.factor"), job.rows
    inner, options = node.parts[0] if wrapped else node, dict(node.options)
    column = job.columns[inner.value] if inner.kind == "name" else None
    if isinstance(column, Category) and not node.calls("poly", "s"):
        return _categorical(column, job.cases, node.text)
    values = numbers(inner, job.columns, node.text)
    if not wrapped:
        return Factor([None], lambda rows: values[None, rows])
    if not node.calls("poly", "s"):
        return _categorical(Category.of_numbers(values), job.cases, node.text)
    distinct = len(np.unique(values[train]))
    needed = int(options.get("degree", 1)) + 1 if node.calls("poly") else int(options.get("k", 3))
    if distinct < needed:
        raise NotFitted("too_few_values", node.text, distinct=distinct, needed=needed)
    low, high = ordinary_range(values[None, train], CURVE_SPREADS)
    if values[train].min() < low or values[train].max() > high:
        raise NotFitted("extreme_values", node.text)
    if node.calls("poly"):
        return _polynomial(values, job.cases, needed - 1, options.get("raw", "F").startswith("T"))
    spline = Spline.fit(values[train], int(options.get("k", min(10, distinct))), job.cases.mass)
    levels: list[str | None] = [str(column + 1) for column in range(len(spline.penalty))]
    return Factor(levels, lambda rows: spline.basis(values[rows]).T, spline=spline, values=values)
