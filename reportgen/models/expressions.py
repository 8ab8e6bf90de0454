"""Compute a formula's arithmetic by looking each operation up in a fixed table."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reportgen.core.dataset import Category, Column
from reportgen.models.base import NotFitted
from reportgen.spec.formula import Node
from reportgen.stats import Floats

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "sum": lambda *parts: sum(parts),
    "minus": np.negative,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "I": np.positive,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
    "pos": lambda values: np.maximum(values, 0),
}


def _compute(node: Node, columns: Mapping[str, Column], term: str) -> Any:
    if node.kind == "number":
        return float(node.value)
    if node.kind != "name":
        return _OPERATIONS[node.value or node.kind](*(_compute(part, columns, term) for part in node.parts))
    if isinstance(columns[node.value], Category):
        raise NotFitted("needs_numbers", node.value, term=term)
    return columns[node.value]


def numbers(node: Node, columns: Mapping[str, Column], term: str) -> Floats:
    """The value of an expression on every row. `term` is what a message calls it."""
    with np.errstate(all="ignore"):
        values = _compute(node, columns, term)
    if node.kind != "name" and (undefined := int(np.sum(~np.isfinite(values)))):
        raise NotFitted("undefined", term, rows=undefined)
    return values
