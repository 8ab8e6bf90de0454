"""Guess what each column of a file is for, from its name and its values."""

import re
from dataclasses import dataclass

import numpy as np

from reportgen.core.dataset import Category, Column, as_category, is_missing
from reportgen.data.identifiers import is_called_an_identifier, is_identifier, names_single_rows
from reportgen.data.screening import lone_auc
from reportgen.data.splitting import names_splits
from reportgen.data.typing.dates import looks_like_dates
from reportgen.data.typing.table import SourceTable
from reportgen.spec.policy import Policy
from reportgen.stats import Bools, Floats
from reportgen.stats.cases import Cases

MANY_LEVELS = 100
FEW_VALUES = 12
MOST_GRADES = 30
FEWEST_CLUSTERS = 20
WORDS_OF_FREE_TEXT = 4
_DATE_NAME = re.compile(r"(?i)date|period|month|(^|_)(dt|day)($|_)")
_SCORE_NAME = re.compile(r"(?i)score|points|(^|[\W_])(pd|p|p_?hat|risk|proba?(bility)?|pred(icted|iction)?)($|[\W_\d])")
_WEIGHT_NAME = re.compile(r"(?i)(?P<sampling>(sampl(e|ing)|survey|case|design|row|p)[\W_]?)?(weights?|wg?t)")


@dataclass
class Roles:
    split: str | None
    weight: str | None
    cluster: str | None
    excluded: dict[str, str]
    """With the reason why each is no predictor."""
    inputs: list[str]
    scores: list[str]
    """Those that may be a model's output."""
    grade: str | None

    @property
    def date(self) -> str | None:
        dates = (name for name, reason in self.excluded.items() if reason == "date")
        return next((name for name in dates if not re.search("(?i)birth|dob", name)), None)


def distinct(column: Column) -> int:
    return len(as_category(column).levels)


def is_probability(column: Column) -> bool:
    return not isinstance(column, Category) and not np.any((column < 0) | (column > 1)) and distinct(column) > 2


def _is_weight(name: str, column: Column) -> bool:
    """A bare "weight" may be a body's. That of a sample has a few values from 1 up, or a mean of 1."""
    if isinstance(column, Category) or not (found := _WEIGHT_NAME.fullmatch(name)) or not np.all(column > 0):
        return False
    return bool(
        found["sampling"] or (column.min() <= 1 and distinct(column) <= FEW_VALUES) or abs(column.mean() - 1) < 0.01
    )


def _is_key(name: str, values: Floats) -> bool:
    """A number that is called an id, and none of whose many values is common."""
    rows = np.unique(values, return_counts=True)[1]
    return bool(
        re.search(r"(?i)id|key|ref|code", name) and len(rows) >= FEWEST_CLUSTERS and rows.max() < 0.1 * len(values)
    )


def _names_rows(name: str, column: Column) -> bool:
    if isinstance(column, Category):
        return is_identifier(name, column)
    values = column[~np.isnan(column)]
    distinct = len(np.unique(values))
    in_sequence = distinct == len(values) > 20 and (
        np.ptp(values) < 1.5 * distinct or bool(np.all(np.diff(values) > 0))
    )
    return bool(
        not np.any(values % 1)
        and (in_sequence or (is_called_an_identifier(name) and (distinct > 0.2 * len(values) or _is_key(name, values))))
    )


def _repeats(column: Column) -> bool:
    """Whether a good share of the rows have a value that an earlier row has, and nearly all have one."""
    codes = as_category(column).codes
    return bool(np.mean(codes < 0) < 0.05 and FEWEST_CLUSTERS <= len(np.unique(codes)) < 0.95 * np.sum(codes >= 0))


def _reason_to_exclude(name: str, column: Column, table: SourceTable, outcome: Bools) -> str | None:
    text = isinstance(column, Category)
    if is_missing(column).all():
        return "empty"
    if (text or _DATE_NAME.search(name)) and looks_like_dates(table.parts(name)[0]):
        return "date"
    if isinstance(column, Category):
        wordy = np.mean([len(level.split()) for level in column.levels[:1000]]) >= WORDS_OF_FREE_TEXT
        if wordy and (names_single_rows(column) or len(column.levels) > MANY_LEVELS):
            return "free_text"
    if _names_rows(name, column):
        return "identifier"
    if isinstance(column, Category) and len(column.levels) > MANY_LEVELS:
        return "many_levels"
    return "leak" if lone_auc(column, Cases(np.arange(len(outcome)), outcome)) >= Policy().leaking_auc else None


def roles_of(columns: dict[str, Column], table: SourceTable, outcome: Bools) -> Roles:
    texts = {name: column for name, column in columns.items() if isinstance(column, Category)}
    split = next((name for name, column in texts.items() if len(column.levels) > 1 and names_splits(column)), None)
    weight = next((name for name, column in columns.items() if _is_weight(name, column)), None)
    reasons = {
        name: _reason_to_exclude(name, column, table, outcome)
        for name, column in columns.items()
        if name not in (split, weight)
    }
    repeating = [name for name, reason in reasons.items() if reason == "identifier" and _repeats(columns[name])]
    # Of a loan's number and its borrower's, the borrower's holds the other.
    cluster = min(repeating, key=lambda name: distinct(columns[name]), default=None)
    inputs = [name for name, reason in reasons.items() if not reason]
    numbers = (name for name, reason in reasons.items() if reason in (None, "leak") and name not in texts)
    scores = [name for name in numbers if _SCORE_NAME.search(name) and distinct(columns[name]) > 2]
    grades = (name for name in inputs if re.search("(?i)grade|rating", name) and distinct(columns[name]) <= MOST_GRADES)
    return Roles(
        split,
        weight,
        cluster,
        excluded={name: reason for name, reason in reasons.items() if reason and name != cluster},
        inputs=inputs,
        scores=scores,
        grade=next(grades, None),
    )
