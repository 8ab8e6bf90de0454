"""The PSI of a score or a variable against train, with the bins behind it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reportgen.core.dataset import FEWEST_NAMED, MISSING_LEVEL, POOLED_LEVEL, Category, Column, Dataset
from reportgen.core.findings import Evidence
from reportgen.evaluate.groups import band_names
from reportgen.stats import Floats, Ints
from reportgen.stats.stability import (
    MAX_VALUES_WITH_OWN_BIN,
    bin_counts,
    psi_noise,
    psi_terms,
    quantile_edges,
    with_own_bins,
)
from reportgen.support.formats import distinct_numbers


def _number_bins(
    column: Floats, splits: Mapping[str, Ints], shown: Callable[[Any], Any]
) -> tuple[list[str], dict[str, Ints], bool]:
    """The bins' names, their counts in each split, and whether they are deciles."""
    ordered = {split: np.sort(column[rows]) for split, rows in splits.items()}
    known = {split: values[: np.searchsorted(values, np.nan)] for split, values in ordered.items()}
    train = known["train"]
    if in_deciles := np.count_nonzero(train[1:] != train[:-1]) >= MAX_VALUES_WITH_OWN_BIN:
        edges = quantile_edges(train, 10)
        names = band_names(edges, shown)
    elif len(values := np.unique(np.concatenate(list(known.values())))) <= 2 * MAX_VALUES_WITH_OWN_BIN:
        edges, names = values[:-1], distinct_numbers(shown(values)) or ["–"]
    else:
        edges = with_own_bins(train, train) if len(train) else values[-1:]
        names = band_names(edges, shown)
    counts = {
        split: np.append(bin_counts(known[split], edges), len(ordered[split]) - len(known[split])) for split in splits
    }
    return names, counts, bool(in_deciles)


def add_stability(
    column: Column,
    dataset: Dataset,
    evidence: Evidence,
    variable: str | None = None,
    shown: Callable[[Any], Any] = np.array,
) -> None:
    """Without `variable`, the column is a model's score."""
    later = [split for split in dataset.splits if split != "train"]
    keys = {"model": None, "variable": variable} if variable else {"variable": None}
    if "train" not in dataset.splits:
        for split in later:
            evidence.tables.add("stability", **keys, split=split, psi=None, p_value=None, noise=None)
        return
    if not later:
        return
    if isinstance(column, Category):
        names, in_deciles = column.levels, False
        parts = {split: column[rows].counts() for split, rows in dataset.splits.items()}
        counts = {split: np.append(part, len(dataset.splits[split]) - part.sum()) for split, part in parts.items()}
    else:
        names, counts, in_deciles = _number_bins(column, dataset.splits, shown)
    for split in later:
        before, now = counts["train"], counts[split]
        terms, (p_value, noise), used = psi_terms(before, now), psi_noise(before, now), before + now > 0
        evidence.tables.add("stability", **keys, split=split, psi=terms.sum(), p_value=p_value, noise=noise)
        # The PSI is that of the bins as they are. Only what is shown of them is pooled.
        small = used & np.append(np.maximum(before, now)[:-1] < FEWEST_NAMED, False) & (not in_deciles)
        bins = {"bin": np.array([*names, f"({MISSING_LEVEL})"]), "train_n": before, "n": now, "psi": terms}
        named = {name: values[used & ~small] for name, values in bins.items()}
        evidence.tables.add_columns("stability_bins", **keys, split=split, **named)
        if small.any():
            pool = {name: values[small].sum() for name, values in bins.items() if name != "bin"}
            evidence.tables.add("stability_bins", **keys, split=split, bin=POOLED_LEVEL, **pool)
