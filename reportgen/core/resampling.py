"""Folds and resamples. Each depends on what the rows hold, never on their order, and keeps a group whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.dataset import Category, Column
from reportgen.stats import Ints
from reportgen.stats.cases import Cases


def in_canonical_order(cases: Cases, columns: Iterable[Column], groups: Ints | None) -> Cases:
    """Sorted by a hash of the rows' ranks, so that neither their order nor their units count."""
    fingerprint = cases.outcome.astype(np.uint64)
    parts: list[Any] = [column[cases.rows] for column in (*columns, groups) if column is not None]
    for part in (*parts, *(extra for extra in (cases.weight, cases.count) if extra is not None)):
        ranks = part.codes if isinstance(part, Category) else np.unique(part, return_inverse=True)[1]
        fingerprint = pd.util.hash_array(fingerprint + pd.util.hash_array(ranks.astype(np.uint64) + np.uint64(1)))
    return cases[np.argsort(fingerprint, kind="stable")]


@dataclass(frozen=True)
class Fold:
    cases: Cases
    held: Any
    """For each row: whether it is held out or, where rows have counts, how many of its cases are."""

    @property
    def held_share(self) -> Any:
        return self.held if self.cases.count is None else self.held / self.cases.count

    @property
    def held_out(self) -> Cases:
        return self.cases[self.held] if self.cases.count is None else self.cases.with_counts(self.held)

    @property
    def fitting(self) -> Cases:
        return (
            self.cases[~self.held] if self.cases.count is None else self.cases.with_counts(self.cases.count - self.held)
        )


def _units(cases: Cases, groups: Ints | None) -> Ints:
    """What is drawn whole: a group, or the copies of a resampled row."""
    return pd.factorize(cases.rows if groups is None else groups[cases.rows])[0]


def most_folds(cases: Cases, groups: Ints | None) -> int:
    """With more, some fold would lack an outcome."""
    if cases.count is not None and groups is None:
        return int(cases.rarer)
    unit = _units(cases, groups)
    return min(int(np.count_nonzero(np.bincount(unit[members]))) for members in (cases.outcome, ~cases.outcome))


def divide_counts(cases: Cases, shares: Any, rng: np.random.Generator) -> Ints:
    """How many of each row's cases go to each part, stratified by outcome. `shares` are cumulative."""
    assert cases.count is not None
    parts = np.zeros((len(shares), len(cases)), dtype=np.int64)
    for members in (cases.outcome, ~cases.outcome):
        left = cases.count[members]
        for part, size in zip(parts, np.diff(np.round(shares * left.sum()).astype(int), prepend=0), strict=True):
            part[members] = rng.multivariate_hypergeometric(left, size)
            left = left - part[members]
    return parts


def stratified_folds(cases: Cases, groups: Ints | None, folds: int, rng: np.random.Generator) -> list[Fold]:
    if cases.count is not None and groups is None:
        return [Fold(cases, held) for held in divide_counts(cases, np.arange(1, folds + 1) / folds, rng)]
    unit = _units(cases, groups)
    has_event = np.bincount(unit, weights=cases.outcome) > 0
    order, fold = rng.permutation(len(has_event)), np.empty(len(has_event), dtype=int)
    fold[order[np.argsort(has_event[order], kind="stable")]] = np.arange(len(order)) % folds
    held = (fold[unit] == index for index in range(folds))
    return [Fold(cases, rows if cases.count is None else rows * cases.count) for rows in held]


def resample(cases: Cases, groups: Ints | None, rng: np.random.Generator, by_outcome: bool) -> Cases:
    """A bootstrap sample. Whole groups cannot be drawn by outcome."""
    if groups is not None:
        unit = _units(cases, groups)
        times = np.bincount(rng.integers(unit.max() + 1, size=unit.max() + 1), minlength=unit.max() + 1)
        return cases[np.repeat(np.arange(len(cases)), times[unit])]
    strata = [np.flatnonzero(cases.outcome), np.flatnonzero(~cases.outcome)] if by_outcome else [np.arange(len(cases))]
    if cases.count is None:
        return cases[np.concatenate([rng.choice(rows, len(rows)) for rows in strata])]
    drawn = np.zeros_like(cases.count)
    for rows in strata:
        drawn[rows] = rng.multinomial(total := cases.count[rows].sum(), cases.count[rows] / total)
    return cases.with_counts(drawn)
