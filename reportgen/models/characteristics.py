"""Bin one input of a scorecard, by what the fitting rows hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.core.dataset import Category
from reportgen.models.base import Job
from reportgen.spec.policy import FEWEST_NAMED
from reportgen.stats import Floats, Ints
from reportgen.stats.binning import merged_starts, round_edges
from reportgen.stats.special_codes import special_codes
from reportgen.support import labels

FINE_BINS = 50
# A bin's event rate is drawn towards the whole's by so many cases, so that a thin one cannot run away.
PRIOR_CASES = 5


@dataclass(frozen=True)
class Characteristic:
    name: str
    bins: list[dict[str, Any]]
    """What each holds, as columns of the points table."""
    bin_of: Callable[[Ints], Ints]
    fitting: Ints
    """The bin of each fitting row."""
    events: Floats
    rows: Floats

    @property
    def woe(self) -> Floats:
        """The log of the bin's share of non-events over its share of events. It is 0 in an empty bin."""
        rate = self.events.sum() / self.rows.sum()
        own = (self.events + PRIOR_CASES * rate) / (self.rows + PRIOR_CASES)
        return np.log(rate / (1 - rate) * (1 - own) / own)


def _counts(job: Job, bins: Ints, width: int) -> Floats:
    """Events and cases in each bin, scaled to as many as are independent."""
    others, events = job.cases.totals(bins + width * job.outcome, 2 * width).reshape(2, width)
    return np.array([events, events + others]) * (job.cases.effective_rarer / min(events.sum(), others.sum()))


def _of_number(name: str, values: Floats, job: Job) -> tuple[list[dict[str, Any]], Callable[[Ints], Ints]]:
    own = values[job.rows]
    declared = job.model.special_codes.get(labels.find(name, job.model.special_codes) or "")
    codes = np.unique(list(special_codes(own, job.cases.count)) if declared is None else declared)

    def binned(some: Floats, edges: Floats) -> Ints:
        """The ranges, then the special codes, then the gaps."""
        bins = np.where(np.isnan(some), len(edges) + len(codes) + 1, np.searchsorted(edges, some))
        for at, code in enumerate(codes, len(edges) + 1):
            bins[some == code] = at
        return bins

    ordinary = np.where(np.isin(own, codes), np.nan, own)
    fine = np.unique(job.cases.quantiles(ordinary, np.arange(1, FINE_BINS) / FINE_BINS))
    fine = round_edges(fine[~np.isnan(fine)])
    counts = _counts(job, binned(own, fine), len(fine) + len(codes) + 2)
    filled = np.flatnonzero(counts[1, : len(fine) + 1])
    starts = merged_starts(counts[0, filled], counts[1, filled], counts[1].sum()) if len(filled) else filled
    edges = fine[filled[starts[1:] - 1]]
    bins: list[dict[str, Any]] = [
        *(
            {"holds": "range", "above": low, "up_to": high}
            for low, high in zip([None, *edges], [*edges, None], strict=True)
        ),
        *({"holds": "values", "levels": [labels.of_number(code)]} for code in codes),
        {"holds": "missing"},
    ]
    return bins, lambda rows: binned(values[rows], edges)


def _of_category(column: Category, job: Job) -> tuple[list[dict[str, Any]], Callable[[Ints], Ints]]:
    """Categories of like risk share a bin. Those too rare to name, and new ones, go to the bin of all others."""
    own = column[job.rows]
    events, rows = _counts(job, own.codes + 1, len(column.levels) + 1)
    named = np.flatnonzero(own.counts(job.cases.count) >= FEWEST_NAMED)
    named = named[np.argsort(np.round(events[named + 1] / rows[named + 1], 12), kind="stable")]
    groups = np.split(named, merged_starts(events[named + 1], rows[named + 1], rows.sum())[1:]) if len(named) else []
    table = np.append(np.full(len(column.levels), len(groups)), len(groups) + 1)
    for at, group in enumerate(groups):
        table[group] = at
    bins: list[dict[str, Any]] = [
        {"holds": "values", "levels": [column.levels[code] for code in sorted(group)]} for group in groups
    ]
    return [*bins, {"holds": "other"}, {"holds": "missing"}], lambda rows: table[column.codes[rows]]


def characteristic(name: str, job: Job) -> Characteristic:
    column = job.dataset.columns[name]
    bins, bin_of = _of_category(column, job) if isinstance(column, Category) else _of_number(name, column, job)
    events, rows = _counts(job, fitting := bin_of(job.rows), len(bins))
    return Characteristic(name, bins, bin_of, fitting, events, rows)
