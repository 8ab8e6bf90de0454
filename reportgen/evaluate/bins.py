"""The bins of a column, which the PSI and the information value share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from reportgen.core.dataset import Category, Column
from reportgen.evaluate.groups import band_names
from reportgen.spec.policy import FEWEST_NAMED
from reportgen.stats import Floats
from reportgen.stats.cases import Cases
from reportgen.stats.stability import (
    MAX_VALUES_WITH_OWN_BIN,
    Binned,
    bins_of,
    distinct_values,
    quantile_edges,
    with_own_bins,
)
from reportgen.support.formats import distinct_numbers


class Bins(NamedTuple):
    names: list[str]
    edges: Floats | None = None
    are_deciles: bool = False

    def too_small(self, cases: Any) -> Any:
        """From the cases in each bin: those that could point to a person. Deciles and the missing values cannot."""
        return (cases > 0) & np.append(cases[:-1] < FEWEST_NAMED, False) & (not self.are_deciles)


def _number_bins(column: Floats, sides: dict[str, Cases], shown: Callable[[Any], Any]) -> Bins:
    train = column[sides["train"].rows]
    if len(seen := distinct_values(train, MAX_VALUES_WITH_OWN_BIN)) > MAX_VALUES_WITH_OWN_BIN:
        edges = quantile_edges(train, sides["train"], 10)
        return Bins(band_names(edges, shown), edges, are_deciles=True)
    everywhere = np.concatenate([column[cases.rows] for cases in sides.values()])
    if len(values := distinct_values(everywhere, 2 * MAX_VALUES_WITH_OWN_BIN)) <= 2 * MAX_VALUES_WITH_OWN_BIN:
        return Bins(distinct_numbers(shown(values)) or ["–"], values[:-1])
    edges = with_own_bins(seen, seen) if len(seen) else np.nanmax(everywhere, keepdims=True)
    return Bins(band_names(edges, shown), edges)


def binned(column: Column, bins: Bins, cases: Cases) -> Binned:
    """Missing values have the last bin."""
    if isinstance(column, Category):
        return Binned(cases, column.codes[cases.rows] % (len(bins.names) + 1), len(bins.names) + 1)
    assert bins.edges is not None
    return Binned(cases, bins_of(column[cases.rows], bins.edges), len(bins.names) + 1)


def bins_for(column: Column, sides: dict[str, Cases], shown: Callable[[Any], Any]) -> Bins:
    return Bins(column.levels) if isinstance(column, Category) else _number_bins(column, sides, shown)
