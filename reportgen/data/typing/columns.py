"""Turn a column's cells into numbers or into labels, the same way across all sources."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.dataset import MAX_LEVELS, Category
from reportgen.data.readers.typed import TypedTable, common_order
from reportgen.data.typing.cells import Cells
from reportgen.stats import Floats
from reportgen.support import labels

Parts = Sequence[Cells]
"""One column, from each source."""


def decimal_mark(number_columns: Sequence[Cells], declared: str | None) -> str | None:
    """One convention for a whole source. None where no number has a mark."""
    if declared:
        return declared
    seen: dict[str, tuple[Cells, int]] = {}
    for cells in number_columns:
        for kind, row in cells.decimal_evidence().items():
            seen.setdefault(kind, (cells, row))
    if "." in seen and "," in seen:
        (cells, row), (other, other_row) = sorted((seen["."], seen[","]), key=lambda place: -place[1])
        raise cells.refuse(
            row,
            f"has another decimal mark than '{other.raw[other_row]}' ({other.table.place(other_row)}, column "
            f"'{other.name}'). Use one mark in the file, or list the column under data.categories.",
        )
    if settled := seen.keys() - {"either"}:
        return settled.pop()
    if seen and not number_columns[0].table.usual_decimal:
        cells, row = seen["either"]
        raise cells.refuse(row, 'may have a decimal or a thousands mark. Set data.decimal to "." or ",".')
    return number_columns[0].table.usual_decimal if seen else None


def as_numbers(parts: Parts, marks: Sequence[str | None], is_probability: bool) -> Floats:
    """21% is 0.21 in a probability, and 21 in any other column."""
    numbers = [part.numbers(mark or ".") for part, mark in zip(parts, marks, strict=True)]
    in_percent = [part.has_percentages for part in parts]
    for at, (part, values) in enumerate(zip(parts, numbers, strict=True)):
        if is_probability and in_percent[at]:
            # Rounded, so that 0.7% is the very 0.007 of a fixed cutoff.
            numbers[at], part.table.choices["percent_probabilities"] = np.round(values / 100, 15), True
        elif (
            not is_probability and any(in_percent) and not in_percent[at] and 0 < np.nanmax(abs(values), initial=0) <= 1
        ):
            problem = "may be a fraction, while another file writes this column in percent. Write both one way."
            raise part.refuse(int(np.argmax(np.abs(values) > 0)), problem)
    return numbers[0] if len(numbers) == 1 else np.concatenate(numbers)


def _levels(texts: pa.Array, counts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The levels in order, and the level of each text; −1 for one that is missing."""
    if len(texts) > 20 * MAX_LEVELS:
        # Too many for a predictor or a segment: these only tell rows or groups apart, and are never shown.
        folded = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
        ordered = folded.unique().drop_null().sort()
        return ordered.to_pylist(), pc.index_in(folded, ordered).fill_null(-1).to_numpy()
    spellings: dict[str, Counter[str]] = {}
    keys = [labels.key(text or "") for text in texts.to_pylist()]
    for key, text, count in zip(keys, texts.to_pylist(), counts, strict=True):
        if key and count:
            spellings.setdefault(key, Counter())[labels.tidy(text)] += count
    position = {key: index for index, key in enumerate(sorted(spellings))}
    levels = [max(sorted(spellings[key]), key=spellings[key].__getitem__) for key in position]
    return levels, np.array([position.get(key, -1) for key in keys], dtype=np.int32)


def as_labels(parts: Parts) -> Category:
    texts = pa.concat_arrays([pc.if_else(pa.array(part.text_gaps), None, part.distinct.texts) for part in parts])
    levels, level_of = _levels(texts, np.concatenate([part.distinct.counts for part in parts]))
    by_part = np.split(level_of, np.cumsum([len(part.distinct.texts) for part in parts[:-1]], dtype=int))
    return Category(np.concatenate([of[part.distinct.codes] for of, part in zip(by_part, parts, strict=True)]), levels)


def as_ranks(parts: Parts) -> Floats | None:
    """An ordered category as 1, 2, 3 and so on, where every source stores an order and they agree."""
    orders = [part.table.orders.get(part.name, []) if isinstance(part.table, TypedTable) else [] for part in parts]
    if not (all(orders) and (order := common_order(orders))):
        return None
    column, rank = as_labels(parts), {labels.key(level): at for at, level in enumerate(order, 1)}
    return np.array([*(rank[labels.key(level)] for level in column.levels), np.nan])[column.codes]
