"""Groups of rows: by the levels of a category, or by bands of a number."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from reportgen.core.dataset import FEWEST_NAMED, POOLED_LEVEL, Category
from reportgen.stats import Floats, Ints
from reportgen.support.formats import distinct_numbers


def rows_by_level(column: Category, rows: Ints) -> Iterator[tuple[str, Ints]]:
    """Only the levels that have rows. Rows without a level are left out."""
    codes = column.codes[rows].astype(np.int16)
    ends = np.cumsum(np.bincount(codes + 1, minlength=len(column.levels) + 1))
    for level, part in zip(column.levels, np.split(rows[np.argsort(codes, kind="stable")], ends)[1:], strict=False):
        if len(part):
            yield level, part


def pooled(groups: list[tuple[str, Ints]]) -> list[tuple[str, Ints]]:
    """With the groups that are too small to name as one, last."""
    small = [rows for _, rows in groups if len(rows) < FEWEST_NAMED]
    named = [(level, rows) for level, rows in groups if len(rows) >= FEWEST_NAMED]
    return [*named, (POOLED_LEVEL, np.concatenate(small))] if small else named


def band_names(edges: Floats, shown: Callable[[Any], Any] = np.array) -> list[str]:
    """For bins that are closed on the right. An edge just under the next gives that one a bin of its own."""
    under_next = np.append(np.nextafter(edges[:-1], np.inf) == edges[1:], False)
    texts = distinct_numbers(shown(np.where(under_next, np.roll(edges, -1), edges)))
    names = [f"{'<' if under_next[0] else '≤'} {texts[0]}"]
    for at in range(1, len(edges)):
        names.append(
            texts[at] if under_next[at - 1] else f"{texts[at - 1]} to {'under ' * int(under_next[at])}{texts[at]}"
        )
    return [*names, f"> {texts[-1]}"]
