"""Groups of rows: by the levels of a category, or by bands of a number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from propcache import cached_property

from reportgen.core.dataset import MAX_LEVELS, Category
from reportgen.errors import SpecError
from reportgen.spec.policy import FEWEST_NAMED, POOLED_LEVEL
from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.cases import Cases
from reportgen.support.formats import distinct_numbers

_FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
MOST_PERIODS = 24


@dataclass(frozen=True)
class Group:
    level: str
    at: Ints
    """Positions among the split's cases."""
    cases: Cases

    @property
    def size(self) -> dict[str, Any]:
        return {"n": self.cases.n, "events": self.cases.events, "pending": self.cases.n_pending}

    @cached_property
    def draws(self) -> dict[str, float]:
        """The independent draws behind each rate."""
        known = self.cases.known
        of_outcomes = {"sensitivity": known.draws(known.outcome), "specificity": known.draws(~known.outcome)}
        return of_outcomes | {"flag_rate": self.cases.uncertainty.draws}


def groups_of(column: Category, cases: Cases, pool: bool) -> list[Group]:
    """Only the levels that have cases. With `pool`, those that are too small to name come last, as one."""
    codes = column.codes[cases.rows].astype(np.int16)
    ends = np.cumsum(np.bincount(codes + 1, minlength=len(column.levels) + 1))
    parts = zip(column.levels, np.split(np.argsort(codes, kind="stable"), ends)[1:], strict=False)
    groups = [Group(level, at, cases[at]) for level, at in parts if len(at)]
    if not (small := [group for group in groups if pool and group.cases.number() < FEWEST_NAMED]):
        return groups
    at = np.concatenate([group.at for group in small])
    return [*(group for group in groups if group.cases.number() >= FEWEST_NAMED), Group(POOLED_LEVEL, at, cases[at])]


def edge_texts(edges: Floats, shown: Callable[[Any], Any] = np.array) -> tuple[Bools, list[str]]:
    """Whether each edge lies just under the next, and the number to show for it, which is then the next's."""
    under_next = np.append(np.nextafter(edges[:-1], np.inf) == edges[1:], False)
    return under_next, distinct_numbers(shown(np.where(under_next, np.roll(edges, -1), edges)))


def band_names(edges: Floats, shown: Callable[[Any], Any] = np.array) -> list[str]:
    """For bins that are closed on the right. An edge just under the next gives that one a bin of its own."""
    under_next, texts = edge_texts(edges, shown)
    names = [f"{'<' if under_next[0] else '≤'} {texts[0]}"]
    for at in range(1, len(edges)):
        names.append(
            texts[at] if under_next[at - 1] else f"{texts[at - 1]} to {'under ' * int(under_next[at])}{texts[at]}"
        )
    return [*names, f"> {texts[-1]}"]


def periods_of(dates: Any, period: str | None) -> Category:
    """Left to itself: months, or quarters or years where months would be too many."""
    codes, days = pd.factorize(dates.astype("datetime64[s]"))
    distinct = pd.DatetimeIndex(days)
    for unit in [period] if period else ["month", "quarter", "year"]:
        names = (distinct if unit == "week" else distinct.to_period("D")).strftime(_FORMATS[unit])
        levels, positions = np.unique(np.array(names, dtype=str), return_inverse=True)
        if len(levels) <= MOST_PERIODS:
            break
    if len(levels) > MAX_LEVELS:
        raise SpecError(f"this gives {len(levels):,} periods, and the limit is {MAX_LEVELS:,}.", "stability", "period")
    return Category(codes, []).recoded(levels.tolist(), positions)
