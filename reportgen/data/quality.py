"""The state of the data as it was read, before any row is left out."""

import math
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.dataset import Category, Column, is_missing, values_of
from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.data.lines import Lines
from reportgen.spec.fields import SPLITS
from reportgen.spec.policy import Policy
from reportgen.stats import Bools, Ints
from reportgen.tables.monitoring import Quality, RowQuality

OVERLAP_Z = 4
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _outside(column: Column, train: Ints) -> Bools:
    if isinstance(column, Category):
        return np.append(column[train].counts() == 0, False)[column.codes]
    seen = column[train]
    return (column < np.fmin.reduce(seen)) | (column > np.fmax.reduce(seen))


def _fingerprints(lines: Lines) -> Any:
    """Lines that agree in every column that the run reads get one number."""
    parts = map(values_of, lines.columns.values())
    found = np.zeros(len(lines.events), dtype=np.uint64)
    for part in (*parts, lines.events, lines.dates, lines.clusters):
        if part is not None:
            found ^= part.view(np.uint64) if part.itemsize == 8 else part.astype(np.uint64)
            found *= _ODD
            found ^= found >> np.uint64(29)
    return pd.factorize(found)[0]


def _add_repeats(lines: Lines, sides: dict[str, Bools], policy: Policy, evidence: Evidence) -> None:
    """Rows with few distinct values have twins by chance, as often as a train row has one among the others."""
    kinds = _fingerprints(lines)
    tallies = {split: np.bincount(kinds.compress(rows), minlength=kinds.max() + 1) for split, rows in sides.items()}
    for split, tally in tallies.items():
        row = evidence.tables.the(RowQuality, split=split)
        row.duplicate_share = 1 - np.count_nonzero(tally) / tally.sum()
        if split != "train" and (train := tallies.get("train")) is not None:
            row.overlap_share = share = tally[train > 0].sum() / tally.sum()
            row.overlap_by_chance = chance = train[train > 1].sum() / train.sum()
            noise = OVERLAP_Z * math.sqrt((share + chance) * (1 - (share + chance) / 2) / min(tally.sum(), train.sum()))
            if share - chance > max(policy.material_share_of_rows, noise):
                evidence.find("repeated_rows", "warn", split=split, share=share, chance=chance)


def _days_stale(lines: Lines, rows: Bools) -> int | None:
    if not lines.as_of or lines.dates is None or np.isnat(dates := lines.dates[rows]).all():
        return None
    return int((np.datetime64(lines.as_of) - np.nanmax(dates).astype("datetime64[D]")).astype(int))


def add_quality(lines: Lines, split: Ints, design: Design, policy: Policy, evidence: Evidence) -> None:
    """Where the rows are divided at random or not at all, they are looked at as one."""
    cases = lines.table.is_case & (lines.cases > 0)
    sides: dict[str, Bools] = {
        name: rows for code, name in enumerate(SPLITS) if (rows := cases & (split == code)).any()
    }
    if design.is_one_sample or design.method == "random":
        sides = {design.assessed_on: cases}
    evidence.add(*(RowQuality(split=name, days_stale=_days_stale(lines, rows)) for name, rows in sides.items()))
    # Counted cases repeat each other by design.
    if lines.count is None:
        _add_repeats(lines, sides, policy, evidence)
    train = np.flatnonzero(sides["train"]) if len(sides) > 1 and "train" in sides else None
    weights = {
        name: (rows, lines.cases[rows] / lines.cases[rows].sum())
        for name, rows in sides.items()
        if lines.count is not None
    }

    def share(marked: Bools, name: str) -> float:
        if name in weights:
            return float(marked[weights[name][0]] @ weights[name][1])
        return np.count_nonzero(marked & sides[name]) / np.count_nonzero(sides[name])

    for variable in dict.fromkeys([*lines.wanted.scores, *lines.wanted.modelled, *lines.wanted.watched]):
        gaps = is_missing(column := lines.columns[variable])
        outside = None if train is None else _outside(column, train)
        for name in sides:
            evidence.add(row := Quality(variable=variable, split=name, missing_share=share(gaps, name)))
            if outside is not None and name != "train":
                row.missing_in_train, row.outside_range = share(gaps, "train"), share(outside, name)
                row.missing_change = row["missing_share"] - row["missing_in_train"]
