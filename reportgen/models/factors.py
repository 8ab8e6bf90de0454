"""Turn one factor of a formula into columns, by what the train rows hold."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from reportgen.core.dataset import MAX_LEVELS, Category
from reportgen.models import restricted_splines
from reportgen.models.base import Job, NotFitted
from reportgen.models.expressions import numbers
from reportgen.models.extremes import ordinary_range
from reportgen.models.splines import Spline
from reportgen.spec.equation import ANY_OTHER
from reportgen.spec.formula import CURVES, OPTIONS, Node
from reportgen.stats import Floats, Ints
from reportgen.stats.cases import Cases

# A curve cubes its values, and so loses the ordinary ones past this many spreads.
CURVE_SPREADS = 100_000


class Spelling(NamedTuple):
    """A factor's columns as sums of parts that an equation can hold: expressions, "" for 1, or levels."""

    parts: list[str]
    mix: Floats
    """Columns by parts."""


@dataclass(frozen=True)
class Factor:
    levels: list[str | None]
    """One for each column. A plain number has the single level None."""
    encode: Callable[[Ints], Floats]
    """Columns by rows: one array row for each level."""
    spelling: Spelling | None
    categorical: bool = False
    spline: Spline | None = None
    values: Floats | None = None
    basis: Callable[[Floats], Floats] | None = None
    """Of a curve: its columns at any values."""


def written(node: Node) -> str:
    """As a formula would have it."""
    return node.text if node.kind != "name" or re.fullmatch(r"[^\W\d][\w.]*", node.text) else f"`{node.text}`"


def round_to(value: float, precision: float) -> float:
    """To the power of ten at or under that precision."""
    return round(float(value), -math.floor(math.log10(precision)))


def _less(argument: str, amount: float) -> str:
    return f"{argument} {'+' if amount < 0 else '-'} {abs(float(amount))!r}".removesuffix(".0")


def _categorical(column: Category, cases: Cases, name: str) -> Factor:
    if len(column.levels) > MAX_LEVELS:
        raise NotFitted("too_many_levels", name, levels=len(column.levels), limit=MAX_LEVELS)
    counts = column[cases.rows].counts(cases.mass)
    seen = np.flatnonzero(counts)
    levels, shares = [column.levels[code] for code in seen], counts[seen, None] / cases.total()
    # A category that train lacks gets the train average of every indicator.
    table = np.where(counts == 0, shares, seen[:, None] == np.arange(len(counts)))
    spelling = Spelling([*levels, ANY_OTHER], np.hstack([np.eye(len(seen)), shares]))
    return Factor([*levels], lambda rows: table.take(column.codes[rows], axis=1), spelling, categorical=True)


def _curve(values: Floats, basis: Callable[[Floats], Floats], spelling: Spelling) -> Factor:
    levels: list[str | None] = [str(column + 1) for column in range(len(spelling.mix))]
    return Factor(levels, lambda rows: basis(values[rows]), spelling, values=values, basis=basis)


def _polynomial(values: Floats, cases: Cases, degree: int, raw: bool, argument: str) -> Factor:
    """R's poly(): orthonormal on the train cases, by the three-term recurrence."""
    powers, train = range(1, degree + 1), values[cases.rows]
    if raw:
        spelling = Spelling([f"I(({argument})^{power})" for power in powers], np.eye(degree))
        return _curve(values, lambda x: np.array([x**power for power in powers]), spelling)
    size, draws = np.abs(train).max(), cases.uncertainty.draws
    centre = round_to(size * cases.mean(train / size), float(np.ptp(train)) / 100)
    steps: list[tuple[float, float, float]] = []

    def columns(x: Any) -> list[Any]:
        """`x` is an array, or a polynomial."""
        found = [0 * x, 0 * x + 1 / np.sqrt(draws)]
        for before_last, last, norm in steps:
            found.append((x * found[-1] - before_last * found[-2] - last * found[-1]) / norm)
        return found

    for _ in powers:
        *_, second, first = columns(x := (train - centre) / size)
        parts = [draws * cases.mean(x * first * earlier) for earlier in (second, first)]
        rest = x * first - parts[0] * second - parts[1] * first
        steps.append((parts[0], parts[1], np.sqrt(draws * cases.mean(rest * rest))))
    mix = np.array([np.pad(p.coef, (0, degree + 1 - len(p.coef))) for p in columns(Polynomial([0, 1 / size]))[2:]])
    shifted = _less(argument, centre)
    spelling = Spelling(["", f"I({shifted})", *(f"I(({shifted})^{power})" for power in powers[1:])], mix)
    return _curve(values, lambda x: np.array(columns((x - centre) / size)[2:]), spelling)


def _restricted_spline(values: Floats, cases: Cases, wanted: int, node: Node, argument: str) -> Factor:
    knots = restricted_splines.knots_of(values[cases.rows], cases, wanted)
    if len(knots) < 3:
        raise NotFitted("too_few_knots", node.text)
    knots = np.array([round_to(knot, (knots[-1] - knots[0]) * 1e-9) for knot in knots])
    linear = argument if node.parts[0].kind in ("name", "call") else f"I({argument})"
    spelling = Spelling(
        [linear, *(f"I(pos({_less(argument, knot)})^3)" for knot in knots)], restricted_splines.mix_of(knots)
    )
    return _curve(values, lambda x: restricted_splines.basis(x, knots), spelling)


def build_factor(node: Node, job: Job) -> Factor:
    wrapped, train = node.calls(*OPTIONS), job.rows
    inner, options = node.parts[0] if wrapped else node, dict(node.options)
    column = job.columns[inner.value] if inner.kind == "name" else None
    if isinstance(column, Category) and not node.calls(*CURVES):
        return _categorical(column, job.cases, node.text)
    values = numbers(inner, job.columns, node.text)
    if not wrapped:
        return Factor([None], lambda rows: values[None, rows], Spelling([written(node)], np.ones((1, 1))))
    if not node.calls(*CURVES):
        return _categorical(Category.of_numbers(values), job.cases, node.text)
    distinct = len(np.unique(values[train]))
    needed = int(options.get("degree", 1)) + 1 if node.calls("poly") else int(options.get("k", 3))
    if distinct < needed:
        raise NotFitted("too_few_values", node.text, distinct=distinct, needed=needed)
    low, high = ordinary_range(values[None, train], CURVE_SPREADS)
    if values[train].min() < low or values[train].max() > high:
        raise NotFitted("extreme_values", node.text)
    # What stands between the bracket and the first option.
    argument = re.sub(r"^\w+\s*\(((?:`[^`]*`|[^,`])*)(?:,.*)?\)$", r"\1", node.text, flags=re.DOTALL).strip()
    if node.calls("poly"):
        return _polynomial(values, job.cases, needed - 1, options.get("raw", "F").startswith("T"), argument)
    if node.calls("rcs"):
        return _restricted_spline(values, job.cases, int(options.get("knots", 5)), node, argument)
    spline = Spline.fit(values[train], int(options.get("k", min(10, distinct))), job.cases.mass)
    levels: list[str | None] = [str(column + 1) for column in range(len(spline.penalty))]
    return Factor(
        levels,
        lambda rows: spline.basis(values[rows]).T,
        None,
        spline=spline,
        values=values,
        basis=lambda x: spline.basis(x).T,
    )
