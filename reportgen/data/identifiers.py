"""Text columns that name rows or people. They predict nothing, and must not reach a report."""

import re

import numpy as np

from reportgen.core.dataset import MAX_LEVELS, Category, Column
from reportgen.data.lines import Lines
from reportgen.errors import InputError
from reportgen.spec.policy import FEWEST_NAMED
from reportgen.stats import Ints

# With more categories than this, a column may name the people or accounts that its rows belong to.
MANY_LEVELS = 30
_PERSON_OR_KEY = re.compile(
    r"(?i)(^|[\W_])(id|key|no|nr|num|number|index|ref|name|address|e?mail|phone|iban|customer|client|borrower|patient)$"
    r"|^id([\W_]|code|num|$)|^(cust|pat|person|user|acc(oun)?t|subj(ect)?)id$|(?-i:[a-z](Id|ID|Name)$)"
)


def is_called_an_identifier(name: str) -> bool:
    return bool(_PERSON_OR_KEY.search(name))


def names_single_rows(column: Column, count: Ints | None = None) -> bool:
    """A text column in which most cases have a value of their own."""
    return isinstance(column, Category) and 2 * np.sum(column.counts(count) == 1) > column.counts(count).sum()


def is_identifier(name: str, column: Column, count: Ints | None = None) -> bool:
    """A text column that names rows, or the people and accounts that have a few rows each."""
    if not isinstance(column, Category):
        return False
    counts = column.counts(count)
    if np.count_nonzero(counts) <= MANY_LEVELS:
        return names_single_rows(column, count)
    addresses = np.mean([bool(re.fullmatch(r"\S+@\S+", level)) for level in column.levels[:100]]) > 0.5
    in_small_groups = 2 * counts[counts < FEWEST_NAMED].sum() > counts.sum()
    none_common = counts.max() < 0.03 * counts.sum()
    return bool(addresses or in_small_groups or (none_common and is_called_an_identifier(name)))


def refuse_unusable_groups(lines: Lines, predictors: list[str]) -> None:
    grouping = [*lines.wanted.watched, *lines.wanted.of_models("grade")]
    for name in (*predictors, *grouping):
        if isinstance(column := lines.columns[name], Category) and len(column.levels) > MAX_LEVELS:
            raise InputError(
                f"Column '{name}' has {len(column.levels):,} categories, and the limit is {MAX_LEVELS:,}. "
                "If it names rows or people, or holds dates, leave it out of the formula or list it under data.exclude."
            )
        if name in grouping and names_single_rows(column, lines.cases):
            raise InputError(
                f"Column '{name}' names single rows, so it cannot be a segment, a grade or a PSI variable."
            )
