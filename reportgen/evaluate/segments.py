"""Performance and error rates by group, and the gaps between groups."""

import numpy as np

from reportgen.core.dataset import FEWEST_NAMED, POOLED_LEVEL, Category, Dataset
from reportgen.core.findings import Evidence
from reportgen.core.result import Row
from reportgen.evaluate.cutoffs import Cutoff
from reportgen.evaluate.groups import band_names, pooled, rows_by_level
from reportgen.evaluate.model_view import ModelView
from reportgen.evaluate.rates import confusion_row, event_weight
from reportgen.stats import Ints
from reportgen.stats.calibration import observed_over_expected
from reportgen.stats.discrimination import auc_estimate
from reportgen.stats.intervals import Estimate, rate_gap, rate_ratio
from reportgen.stats.stability import quantile_edges

FEWEST_OF_EACH_CLASS = 10
FEWEST_ROWS = 30
MOST_NUMBER_GROUPS = 20

Segments = dict[tuple[str, str], list[tuple[str, Ints]]]
"""By variable and split: each level with its rows."""


def _as_groups(name: str, dataset: Dataset) -> Category:
    """A number with many values is cut at the quintiles of the first split."""
    column = dataset.observed[name]
    if isinstance(column, Category):
        return column
    if len(np.unique(column)) <= MOST_NUMBER_GROUPS:
        return Category.of_numbers(column)
    known = next(part for part in (column[rows] for rows in dataset.splits.values()) if not np.isnan(part).all())
    edges = quantile_edges(np.sort(known[~np.isnan(known)]), 5)
    return Category(np.where(np.isnan(column), -1, np.searchsorted(edges, column)), band_names(edges))


def segments_of(names: list[str], dataset: Dataset) -> Segments:
    columns = {name: _as_groups(name, dataset).with_missing_level(last=True) for name in map(dataset.name, names)}
    return {
        (name, split): pooled(list(rows_by_level(column, rows)))
        for name, column in columns.items()
        for split, rows in dataset.splits.items()
    }


def _extremes(groups: list[Row], rate: str) -> list[Row]:
    """The lowest and the highest group, among those with enough of the rows that this rate is a share of."""

    def is_judged(group: Row) -> bool:
        if group["level"] == POOLED_LEVEL:
            return False
        rows = {"sensitivity": group["events"], "specificity": group["n"] - group["events"]}
        return rows[rate] >= FEWEST_OF_EACH_CLASS if rate in rows else group["n"] >= FEWEST_ROWS

    judged = sorted(filter(is_judged, groups), key=lambda group: group[rate])
    return [judged[0], judged[-1]] if len(judged) > 1 else []


def _gaps(groups: list[Row]) -> Row:
    row: Row = {}
    extremes = {rate: _extremes(groups, rate) for rate in ("sensitivity", "specificity", "flag_rate")}
    for rate, pair in extremes.items():
        row[f"{rate}_lowest"], row[f"{rate}_highest"] = [group["level"] for group in pair] or (None, None)
        if rate != "flag_rate":
            rates = [Estimate(*(group[rate + end] for end in ("", "_lower", "_upper"))) for group in pair[::-1]]
            row |= (rate_gap(*rates) if rates else Estimate()).columns(f"{rate}_gap")
    flagged = cleared = Estimate()
    if extremes["flag_rate"]:
        low, high = extremes["flag_rate"]
        flagged = rate_ratio(low["tp"] + low["fp"], low["n"], high["tp"] + high["fp"], high["n"])
        cleared = rate_ratio(high["tn"] + high["fn"], high["n"], low["tn"] + low["fn"], low["n"])
    return row | flagged.columns("flag_ratio") | cleared.columns("clear_ratio")


def add_segments(view: ModelView, cutoffs: list[Cutoff], segments: Segments, evidence: Evidence) -> None:
    for (variable, split), levels in segments.items():
        weight = event_weight(view.tallies[split], view.spec.cutoffs.prevalence)
        by_criterion: dict[str | None, list[Row]] = {}
        for level, rows in levels:
            tally = view.tally(rows)
            row = {"level": level, "n": tally.n, "events": tally.positives}
            row["too_small"] = level == POOLED_LEVEL or min(tally.positives, tally.negatives) < FEWEST_OF_EACH_CLASS
            row |= auc_estimate(tally).columns("auc")
            row |= observed_over_expected(tally.positives, tally.n, view.expected_events(rows)).columns(
                "observed_expected"
            )
            for cutoff in cutoffs:
                by_criterion.setdefault(cutoff.request.label, []).append(
                    row | confusion_row(tally, cutoff.value, weight)
                )
            if not cutoffs:
                by_criterion.setdefault(None, []).append(row | dict.fromkeys(confusion_row(tally, 0)))
        for criterion, groups in by_criterion.items():
            keys = {"criterion": criterion, "split": split, "variable": variable}
            for group in groups:
                # A pool that is itself small would still show how its few rows turned out.
                hidden = group.keys() - {"level", "n", "too_small"} if group["n"] < FEWEST_NAMED else ()
                evidence.tables.add("segments", **keys, **group | dict.fromkeys(hidden))
            if criterion:
                evidence.tables.add("segment_gaps", **keys, **_gaps(groups))
