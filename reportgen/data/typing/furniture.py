"""Rows that belong to a table's layout and are no cases: a second or repeated header, and totals."""

import re

import numpy as np
import pyarrow as pa

from reportgen.core.dataset import Category
from reportgen.data.readers.raw import RawTable
from reportgen.data.typing.numerals import Numerals
from reportgen.stats import Bools
from reportgen.support import labels

ROWS_AT_AN_END = 3
# Totals are often printed with fewer digits than they have.
SUM_TOLERANCE = 0.002
_TOTAL = re.compile(
    r"(?i)\W*((grand |sub-?)?totals?|totaal|totale|sum|summe|suma|gesamt\w*|razem|итого|合計|合计|总计|합계"
    r"|average|mean)( \w+)?\W*"
)


def _texts(source: RawTable, start: int, rows: int) -> dict[str, pa.Array]:
    return {
        name: column.slice(start, rows).cast(pa.string()).combine_chunks() for name, column in source.columns.items()
    }


def _heads_numbers(source: RawTable, row: int, target: str) -> bool:
    """Whether the row has words, and no numbers, above the columns that hold numbers."""
    heads = []
    for name, texts in _texts(source, row, 50).items():
        is_number = Numerals(texts).is_number
        if name != target and len(texts) > ROWS_AT_AN_END and is_number[ROWS_AT_AN_END:].mean() > 0.5:
            heads.append("number" if is_number[0] else "word" * bool((texts[0].as_py() or "").strip()))
    return "word" in heads and "number" not in heads


def _says_total(source: RawTable, row: int, middle: Bools) -> bool:
    """`middle` marks rows that are surely cases. A word that they have too is a category, as a rating of "average"."""
    return any(
        _TOTAL.fullmatch(texts[0].as_py() or "")
        and texts[0] not in source.columns[name].filter(middle).unique().cast(pa.string())
        for name, texts in _texts(source, row, 1).items()
    )


def _holds_a_sum(source: RawTable, row: int, others: Bools) -> bool:
    for column in source.columns.values():
        # A first look at a few rows spares reading a long column twice.
        own, some = (
            np.abs(np.fmax(*Numerals(part.cast(pa.string()).combine_chunks()).values.values()))
            for part in (column.slice(row, 1), column.slice(len(column) // 2, 100))
        )
        if np.isnan(own[0]) or (len(column) > 1000 and own[0] < 3 * np.nanmax(some, initial=0)):
            continue
        for values in Numerals(column.cast(pa.string()).combine_chunks()).values.values():
            parts = np.nan_to_num(values[others])
            # A sum that is larger than each of its many parts is no coincidence.
            with np.errstate(all="ignore"):
                is_sum = abs(parts.sum() / values[row] - 1) < SUM_TOLERANCE
            if is_sum and np.count_nonzero(parts) >= 3 and abs(values[row]) > np.abs(parts).max():
                return True
    return False


def find_furniture(source: RawTable, target: str, outcomes: Category, declared: list[str]) -> dict[int, str]:
    """By row: "header" or "totals". `declared` are the outcome values that the spec names."""
    counts, found = outcomes.counts(), dict[int, str]()

    def has_an_outcome(row: int) -> bool:
        code = outcomes.codes[row]
        return bool(code >= 0 and (counts[code] > 1 or labels.find(outcomes.levels[code], declared)))

    if (repeated := labels.find(target, outcomes.levels)) and not labels.find(target, declared):
        for row in np.flatnonzero(outcomes.codes == outcomes.levels.index(repeated)).tolist():
            cells = {name: texts[0].as_py() or "" for name, texts in _texts(source, row, 1).items()}
            if not all(labels.key(cell) == labels.key(name) for name, cell in cells.items()):
                break
            found[row] = "header"
    for row in range(min(ROWS_AT_AN_END, len(source))):
        if not has_an_outcome(row) and _heads_numbers(source, row, target):
            found[row] = "header"
    last = int(np.flatnonzero(outcomes.codes >= 0).max(initial=0))
    ending = range(max(last + 1 - ROWS_AT_AN_END, 0), min(last + 1 + ROWS_AT_AN_END, len(source)))
    middle = outcomes.codes >= 0
    middle[:1] = middle[ending.start :] = False
    signs = {
        row: _says_total(source, row, middle) + (not has_an_outcome(row)) for row in (0, *ending) if row not in found
    }
    suspects = [row for row, shown in signs.items() if shown]
    others = ~np.isin(np.arange(len(source)), [*found, *(row for row in suspects if signs[row] == 2)])
    for row in suspects:
        if signs[row] == 2 or _holds_a_sum(source, row, others & (np.arange(len(source)) != row)):
            found[row] = "totals"
    return found
