"""Typed rows: what `data` hands to the later stages."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from reportgen.spec.schema import Spec
from reportgen.spec.terms import Term, columns_of
from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.cases import Cases
from reportgen.support import labels

MISSING_LEVEL = "missing"
MAX_LEVELS = 1_000


@dataclass(frozen=True)
class Category:
    codes: Ints
    """Positions in `levels`; −1 is missing."""
    levels: list[str]

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Self:
        values, codes = np.unique(numbers, return_inverse=True)
        levels = [labels.of_number(value) for value in values[~np.isnan(values)]]
        return cls(np.where(np.isnan(numbers), -1, codes), levels)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.codes[rows], self.levels)

    def counts(self, weights: Any = None) -> Any:
        return np.bincount(self.codes + 1, weights, len(self.levels) + 1)[1:]

    def recoded(self, levels: list[str], old_to_new: Any, missing: int = -1) -> Self:
        return type(self)(np.append(old_to_new, missing).astype(np.int32)[self.codes], levels)

    def with_missing_level(self, last: bool = False) -> Self:
        if self.codes.min(initial=0) >= 0:
            return self
        name = labels.find(MISSING_LEVEL, self.levels) or MISSING_LEVEL
        levels = list(dict.fromkeys([*self.levels, name]))
        levels = levels if last else sorted(levels, key=labels.key)
        position = {level: index for index, level in enumerate(levels)}
        return self.recoded(levels, [position[level] for level in self.levels], position[name])


Column = Floats | Category


def is_missing(column: Column) -> Bools:
    return column.codes < 0 if isinstance(column, Category) else np.isnan(column)


def values_of(column: Column) -> Any:
    return column.codes if isinstance(column, Category) else column


def as_category(column: Column) -> Category:
    return column if isinstance(column, Category) else Category.of_numbers(column)


@dataclass
class Dataset:
    cases: Cases
    """Every row."""
    columns: dict[str, Column]
    """Every column that the run uses, missing values and all."""
    terms: dict[str, list[Term]]
    """Each fitted model's terms."""
    source_rows: Ints
    """Each row's position among the data rows of its source."""
    predictors: list[str] = field(default_factory=list)
    """Those that the report describes."""
    modelled: list[str] = field(default_factory=list)
    """The scores and the predictors that give the rows their order, whatever the file's is."""
    grouped: set[str] = field(default_factory=set)
    """The scores whose values stand for narrow bins."""
    dates: Any = None
    exposure: Floats | None = None
    groups: Ints | None = None
    """Rows that share one are drawn together."""
    frame: Any = field(default=None, repr=False)
    """The caller's own DataFrame, for a pipeline that expects its values."""

    def inputs(self, spec: Spec, model: str) -> list[str]:
        """The columns that a model is known to read. Those behind a score column cannot be seen."""
        declared = spec.models[model]
        if declared.kind == "stack":
            return list(dict.fromkeys(name for member in spec.members(model) for name in self.inputs(spec, member)))
        given = map(
            self.name,
            filter(
                None, (declared.column, declared.probability_column, declared.grade if declared.master_scale else None)
            ),
        )
        return [*columns_of(self.terms.get(model, [])), *given]

    def numbers(self, spelling: str) -> Floats:
        column = self.columns[self.name(spelling)]
        assert not isinstance(column, Category)
        return column

    def name(self, spelling: str) -> str:
        found = labels.find(spelling, self.columns)
        assert found is not None
        return found
