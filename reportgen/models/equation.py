"""A published model, given by its coefficients. Nothing is fitted."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from reportgen.core.dataset import Category, Column, as_category
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.errors import SpecError, suggest
from reportgen.models.base import Filled, Fitted, Job
from reportgen.models.expressions import numbers
from reportgen.spec.equation import ANY_OTHER, INTERCEPT
from reportgen.spec.formula import OPTIONS, Node
from reportgen.spec.terms import Term, term_name
from reportgen.stats import Floats
from reportgen.support import labels
from reportgen.support.formats import listing
from reportgen.tables.models import EquationTerm, Filling


def _columns(job: Job) -> Mapping[str, Column]:
    """Gaps take the equation's own values. Any others are left only where the spec asks to fill them."""
    columns = Filled(job.dataset, job.cases if len(job.cases) else job.dataset.cases)
    for written, value in job.model.fill.items():
        if name := labels.find(written, job.dataset.inputs(job.spec, job.name)):
            if isinstance(column := job.dataset.columns[name], Category):
                message = "this column holds categories: give its level missing a coefficient instead."
                raise SpecError(message, "models", job.name, "fill", written)
            columns[name] = np.where(np.isnan(column), value, column)
    return columns


def _refuse_unlisted(column: Category, listed: dict[str, Any], path: tuple[str, ...]) -> None:
    """One category may be left out as the reference, unless another is that already."""
    present = [level for level, n in zip(column.levels, column.counts(), strict=True) if n]
    unlisted = [level for level in present if not labels.find(level, listed)]
    if ANY_OTHER not in listed and len(unlisted) > (0 not in listed.values()):
        names = listing(f"'{level}'" for level in unlisted)
        typos = [name for name in listed if not labels.find(name, present)]
        hint = f" No row has '{typos[0]}'. {suggest(typos[0], unlisted)}" if typos else ""
        raise SpecError(
            f"only one category can be the reference, and there is no coefficient for {names}.{hint}", *path
        )


def _refuse_misspelt(column: Category, listed: dict[str, Any], path: tuple[str, ...]) -> None:
    """A name that no row has, and that is nearly that of a category without a coefficient."""
    unlisted = [level for level in column.levels if not labels.find(level, listed)]
    for name in (name for name in listed if name != ANY_OTHER and not labels.find(name, column.levels)):
        if ANY_OTHER not in listed and (meant := get_close_matches(name, unlisted, 1, 0.75)):
            raise SpecError(f"no row has '{name}'. Did you mean '{meant[0]}'? If not, give that a 0.", *path)


def _by_levels(given: Any, categories: list[Category], path: tuple[str, ...]) -> Any:
    """The coefficient of each row."""
    if isinstance(given, dict) != bool(categories):
        raise SpecError(
            "give one coefficient for each category, as in {small: -0.9}, and one alone for a number.", *path
        )
    if not categories:
        return given
    first, *rest = categories
    _refuse_misspelt(first, given, path)
    keys = [labels.find(level, given) or ANY_OTHER for level in first.levels]
    coefficients = np.zeros(len(first.codes))
    for key in given.keys() & set(keys):
        rows = np.isin(first.codes, [code for code, own in enumerate(keys) if own == key])
        coefficients[rows] = _by_levels(given[key], [other[rows] for other in rest], (*path, key))
    return coefficients


def _part(term: Term, given: Any, columns: Mapping[str, Column], path: tuple[str, ...]) -> Floats:
    def factor(node: Node) -> Column:
        inner = node.parts[0] if node.calls(*OPTIONS) else node
        column = columns[inner.value] if inner.kind == "name" else numbers(inner, columns, node.text)
        return as_category(column) if node.calls(*OPTIONS) or (len(term) == 1 and isinstance(given, dict)) else column

    factors = list(map(factor, term))
    categories = [each for each in factors if isinstance(each, Category)]
    if len(term) == 1 and categories and isinstance(given, dict):
        _refuse_unlisted(categories[0], given, path)
    return _by_levels(given, categories, path) * np.prod([f for f in factors if not isinstance(f, Category)], axis=0)


def _rows(term: str, given: Any, levels: list[str]) -> list[EquationTerm]:
    if not isinstance(given, dict):
        return [EquationTerm(term=term, levels=levels, coefficient=given)]
    return [row for level, inner in given.items() for row in _rows(term, inner, [*levels, level])]


def score_equation(job: Job) -> Fitted:
    model, columns = job.model, _columns(job)
    parts = {
        written: _part(term, given, columns, ("models", job.name, "coefficients", written))
        for term, (written, given) in zip(job.dataset.terms[job.name], model.coefficients.items(), strict=True)
    }
    names = list(map(term_name, job.dataset.terms[job.name]))
    log_odds = sum(parts.values(), np.array(model.intercept))
    rows = [
        row
        for term, given in {INTERCEPT: model.intercept, **model.coefficients}.items()
        for row in _rows(term, given, [])
    ]

    def describe(evidence: Evidence) -> None:
        evidence.add(*rows, *(Filling(variable=name, value=value) for name, value in model.fill.items()))

    return Fitted(
        log_odds.__getitem__,
        Scale.LOG_ODDS,
        describe,
        parameters=sum(bool(row.coefficient) and ANY_OTHER not in row.levels for row in rows),
        terms=names,
        mean_terms=lambda cases: {
            name: cases.mean(p[cases.rows]) for name, p in zip(names, parts.values(), strict=True)
        },
    )
