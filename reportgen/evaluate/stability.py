"""The PSI of a score or a variable against train, with the bins behind it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from reportgen.core.dataset import MISSING_LEVEL, Category, Column
from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.evaluate.groups import band_names
from reportgen.evaluate.ranking import add_metric
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.policy import FEWEST_NAMED, POOLED_LEVEL
from reportgen.stats import Floats
from reportgen.stats.cases import Cases
from reportgen.stats.intervals import Estimate
from reportgen.stats.stability import (
    MAX_VALUES_WITH_OWN_BIN,
    Binned,
    bins_of,
    psi_noise,
    psi_terms,
    quantile_edges,
    with_own_bins,
)
from reportgen.support.formats import distinct_numbers
from reportgen.support.threads import on_threads
from reportgen.tables.stability import Stability, StabilityBin


class Bins(NamedTuple):
    names: list[str]
    edges: Floats | None = None
    are_deciles: bool = False


def _sides(design: Design) -> dict[str, Cases]:
    """Train, and what is compared with it. In one sample, those are the rows with an outcome and the pending ones."""
    if not design.is_one_sample:
        return design.splits
    cases = next(iter(design.splits.values()))
    return {"train": cases.known, "test": cases[cases.pending]} if cases.n and cases.n_pending else {}


def _distinct(values: Floats, most: int) -> Floats:
    """The values, or any more than `most` of them. A first look at a few rows usually settles it."""
    found = np.unique(values[:1000][~np.isnan(values[:1000])])
    return found if len(found) > most else np.unique(values[~np.isnan(values)])


def _number_bins(column: Floats, sides: dict[str, Cases], shown: Callable[[Any], Any]) -> Bins:
    train = column[sides["train"].rows]
    if len(seen := _distinct(train, MAX_VALUES_WITH_OWN_BIN)) > MAX_VALUES_WITH_OWN_BIN:
        edges = quantile_edges(train, sides["train"], 10)
        return Bins(band_names(edges, shown), edges, are_deciles=True)
    everywhere = np.concatenate([column[cases.rows] for cases in sides.values()])
    if len(values := _distinct(everywhere, 2 * MAX_VALUES_WITH_OWN_BIN)) <= 2 * MAX_VALUES_WITH_OWN_BIN:
        return Bins(distinct_numbers(shown(values)) or ["–"], values[:-1])
    edges = with_own_bins(seen, seen) if len(seen) else np.nanmax(everywhere, keepdims=True)
    return Bins(band_names(edges, shown), edges)


def _binned(column: Column, bins: Bins, cases: Cases) -> Binned:
    """Missing values have the last bin."""
    if isinstance(column, Category):
        return Binned(cases, column.codes[cases.rows] % (len(bins.names) + 1), len(bins.names) + 1)
    assert bins.edges is not None
    return Binned(cases, bins_of(column[cases.rows], bins.edges), len(bins.names) + 1)


def _add_bins(bins: Bins, before: Binned, now: Binned, keys: dict[str, Any], evidence: Evidence) -> None:
    """The PSI is that of the bins as they are. Only what is shown of them is pooled."""
    largest = np.maximum(*(side.cases.unweighted.totals(side.bins, side.width) for side in (before, now)))
    small = (largest > 0) & np.append(largest[:-1] < FEWEST_NAMED, False) & (not bins.are_deciles)
    sizes = [side.cases.in_weight_units(side.totals) for side in (before, now)]
    columns = {"train_n": sizes[0], "n": sizes[1], "psi": psi_terms(before, now)}
    named, names = (largest > 0) & ~small, np.array([*bins.names, f"({MISSING_LEVEL})"])
    evidence.tables.add_columns(
        StabilityBin, **keys, bin=names[named], **{key: values[named] for key, values in columns.items()}
    )
    if small.any():
        evidence.add(
            StabilityBin(**keys, bin=POOLED_LEVEL, **{key: values[small].sum() for key, values in columns.items()})
        )


def _add_psi(
    column: Column, variable: str | None, study: Study, evidence: Evidence, shown: Callable[[Any], Any] = np.array
) -> None:
    sides = _sides(study.design)
    later = {split: cases for split, cases in sides.items() if split != "train"}
    if not later:
        return
    if "train" not in sides:
        evidence.add(*(Stability(variable=variable, split=split) for split in later))
        return
    bins = Bins(column.levels) if isinstance(column, Category) else _number_bins(column, sides, shown)
    before = _binned(column, bins, sides["train"])
    for split, cases in later.items():
        evidence.add(row := Stability(variable=variable, split=split))
        if len(cases):
            now = _binned(column, bins, cases)
            row.psi = psi_terms(before, now).sum()
            row.p_value, row.noise, row.material_by_chance = psi_noise(before, now, study.policy.material_psi)
            _add_bins(bins, before, now, {"variable": variable, "split": split}, evidence)


def add_score_stability(view: ModelView, evidence: Evidence) -> None:
    column = np.empty(len(view.study.dataset.cases))
    for sample in reversed(view.samples.values()):
        column[sample.cases.rows] = sample.scores
    if view.scale is Scale.NEGATED_POINTS:
        _add_psi(view.scale.shown(column), None, view.study, evidence)
    else:
        _add_psi(column, None, view.study, evidence, view.scale.shown)
    for split, sample in view.samples.items():
        mean = (
            sample.cases.total(view.scale.shown(sample.scores) / sample.cases.total()) if len(sample.scores) else np.nan
        )
        add_metric(evidence, split, "mean_score", Estimate(mean))


def add_variable_stability(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    dataset = study.dataset

    def of_variable(name: str) -> Evidence:
        _add_psi(dataset.columns[name], name, study, own := Evidence())
        return own

    watched = dict.fromkeys([*dataset.predictors, *map(dataset.name, study.spec.stability.variables)])
    for own in on_threads(of_variable, watched, len(dataset.cases)):
        evidence.absorb(own)
