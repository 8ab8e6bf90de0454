"""Whether a column holds numbers or categories. A number column that is taken for a category is silently wrong."""

import numpy as np
import pyarrow.compute as pc

from reportgen.data.typing.cells import LEADING_ZERO
from reportgen.data.typing.columns import Parts

FEW_WORDS = 5
MANY_NUMBERS = 20
RARE_SHARE = 0.05
MOST_NOTCHES = 40

_BAND = r"(?i)^\s*([<>≤≥]=?\s*[\d.,]+|[\d.,]+\s*(\+|or more|or less|[-–]\s*[\d.,]+))\s*$"
_NOTCH = r"^\s*\d{1,2}-\s*$"
_FRACTION = r"\d[.,]\d*[1-9]|e-"
_STANDS_FOR_NOTHING = r"(?i)^\s*(none|nil|\\n|n\.?a\.?|<na>|missing|unknown|#[\w/]+[!?]|\.[a-z]|-?inf)\s*$"
_WITH_UNIT = r"^\s*(\D{1,6}\d[\d,' ]*[.,]\d+|-?\d[\d,.' ]*([.,]\d+\D{1,12}| \D{1,12}))\s*$"
_WAYS_OUT = "Correct it, or list the column under data.categories or data.exclude."


def _rows(parts: Parts, pattern: str) -> int:
    return sum(int(part.distinct.counts[part.matching(pattern)].sum()) for part in parts)


def _holds_codes(parts: Parts) -> bool:
    """Whole numbers with leading zeros, or rating notches such as 2-."""
    if _rows(parts, _FRACTION):
        return False
    if _rows(parts, _NOTCH) and all(len(part.distinct.texts) <= MOST_NOTCHES for part in parts):
        return True
    if not (padded := _rows(parts, LEADING_ZERO)):
        return False
    numerals = [part.distinct.texts.filter(part.matching(r"^\s*\d+\s*$")) for part in parts]
    widths = {len(text.strip()) for texts in numerals for text in texts.to_pylist()}
    if len(widths) > 1 and padded < RARE_SHARE * _rows(parts, r"\d") and sum(map(len, numerals)) > MANY_NUMBERS:
        for part in parts:
            part.refuse_first(
                part.matching(LEADING_ZERO), f"has a leading zero, like a code among numbers. {_WAYS_OUT}"
            )
    return True


def _refuse_unknown_units(parts: Parts) -> None:
    for part in parts:
        with_unit = part.matching(_WITH_UNIT) & part.words
        if with_unit.sum() > max(MANY_NUMBERS, 0.9 * part.words.sum()):
            units = pc.replace_substring_regex(part.distinct.texts.filter(with_unit), r"[-\d,.' ]", "").unique()
            if len(units) <= 2:
                part.refuse_first(with_unit, f"is a number with a unit or a sign that is not known. {_WAYS_OUT}")


def _has_strays(parts: Parts) -> bool:
    words = np.concatenate([part.distinct.counts[part.words] for part in parts])
    numbers = np.concatenate([part.distinct.counts[part.numerals.is_number] for part in parts])
    if len(numbers) > 1 and all(part.matching(_STANDS_FOR_NOTHING)[part.words].all() for part in parts):
        return True
    few_words = len(words) <= max(FEW_WORDS, 0.15 * len(numbers)) or words.sum() <= 0.2 * numbers.sum()
    if len(numbers) > MANY_NUMBERS:
        return few_words
    banded = all(part.matching(_BAND)[part.words].all() for part in parts)
    return few_words and numbers.sum() >= words.sum() and not banded


def holds_numbers(parts: Parts) -> bool:
    if any(part.name in part.table.categories for part in parts):
        return False
    if all(part.is_clearly_numbers for part in parts):
        return True
    if _holds_codes(parts):
        return False
    if not any(part.words.any() for part in parts):
        return True
    if _has_strays(parts):
        for part in parts:
            part.refuse_first(
                part.words,
                f"is not a number, unlike the rest of the column. Correct it, or write data.missing_values: "
                f"{{{part.name}: [that value]}}, or list the column under data.categories or data.exclude.",
            )
    _refuse_unknown_units(parts)
    return False
