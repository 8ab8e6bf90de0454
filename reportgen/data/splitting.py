"""Give each row its split, as a position in SPLITS. A row with none gets −1."""

import numpy as np

from reportgen.core.dataset import Category
from reportgen.data.lines import Lines
from reportgen.data.typing.table import SourceTable
from reportgen.spec.fields import SPLITS
from reportgen.spec.split import SplitSpec
from reportgen.stats import Bools, Ints
from reportgen.support import labels

_NAMES = {"train": 0, "training": 0, "validation": 1, "valid": 1, "val": 1, "test": 2, "testing": 2}


def names_splits(column: Category) -> bool:
    return all(labels.key(level) in _NAMES for level in column.levels)


def by_source(table: SourceTable) -> Ints:
    return np.repeat([_NAMES[source.role] for source in table.sources], np.diff(table.starts))


def by_column(table: SourceTable, name: str) -> Ints:
    column = table.labels(name)
    codes = [_NAMES.get(labels.key(level), -1) for level in column.levels]
    unknown = [index for index, code in enumerate(codes) if code < 0]
    table.refuse_levels(name, column, unknown, "is not train, validation or test. Correct it.")
    return column.recoded(list(SPLITS), codes).codes


def by_date(dates: np.ndarray, spec: SplitSpec) -> Ints:
    split = np.where(np.isnat(dates), -1, 0)
    for code, start in ((1, spec.validation_from), (2, spec.test_from)):
        if start:
            split[dates >= np.datetime64(start)] = code
    return split


def at_random(lines: Lines, spec: SplitSpec, seed: int) -> Ints:
    """Stratified by outcome. Whole groups are drawn, by whether they hold an event. Pending rows go last."""
    unit = np.arange(len(lines.events)) if lines.groups is None else lines.groups
    usable = lines.table.is_case & ~lines.pending & (unit >= 0)
    rows, events = (np.bincount(unit[usable], n[usable], unit.max() + 1) for n in (lines.cases, lines.known_events))
    split = np.full(len(rows) + 1, last := np.flatnonzero(spec.fractions)[-1])
    rng, shares = np.random.default_rng(seed), np.cumsum(spec.fractions)[:2]
    for stratum in (events > 0, (rows > 0) & (events == 0)):
        drawn = rng.permutation(np.flatnonzero(stratum))
        middles = np.cumsum(rows[drawn]) - rows[drawn] / 2
        split[drawn] = np.searchsorted(shares * rows[drawn].sum(), middles)
    return np.where(lines.table.is_case & (unit >= 0), np.where(lines.pending, last, split[unit]), -1)


def crosses_sides(split: Ints, usable: Bools, groups: Ints) -> Bools:
    """Rows whose group already has rows in an earlier split."""
    earliest = np.full(groups.max() + 2, len(SPLITS))
    np.minimum.at(earliest, groups[usable], split[usable])
    return usable & (split > earliest[groups])
