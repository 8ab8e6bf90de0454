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
    distinct_values,
    psi_noise,
    psi_terms,
    quantile_edges,
    with_own_bins,
)
from reportgen.support.formats import distinct_numbers
from reportgen.support.threads import on_threads
from reportgen.tables.monitoring import PeriodStability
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


def _number_bins(column: Floats, sides: dict[str, Cases], shown: Callable[[Any], Any]) -> Bins:
    train = column[sides["train"].rows]
    if len(seen := distinct_values(train, MAX_VALUES_WITH_OWN_BIN)) > MAX_VALUES_WITH_OWN_BIN:
        edges = quantile_edges(train, sides["train"], 10)
        return Bins(band_names(edges, shown), edges, are_deciles=True)
    everywhere = np.concatenate([column[cases.rows] for cases in sides.values()])
    if len(values := distinct_values(everywhere, 2 * MAX_VALUES_WITH_OWN_BIN)) <= 2 * MAX_VALUES_WITH_OWN_BIN:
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


def _bins_for(column: Column, sides: dict[str, Cases], shown: Callable[[Any], Any]) -> Bins:
    return Bins(column.levels) if isinstance(column, Category) else _number_bins(column, sides, shown)


def _add_periods(
    column: Column, variable: str | None, study: Study, train: tuple[Bins, Binned] | None, evidence: Evidence
) -> None:
    split, policy, against = study.design.assessed_on, study.policy, "train"
    if len(periods := study.periods.get(split, [])) < 2:
        return
    if train is None:
        (first, *periods), sides = periods, {"later": study.design.splits[split]}
        bins, against = _bins_for(column, {"train": first.cases} | sides, np.array), first.level
        train = bins, _binned(column, bins, first.cases)
    for period in periods:
        now = _binned(column, train[0], period.cases)
        psi, p_value = psi_terms(train[1], now).sum(), psi_noise(train[1], now, policy.material_psi)[0]
        drift = psi >= policy.material_psi and p_value < policy.alpha / len(periods)
        keys: dict[str, Any] = {"variable": variable, "split": split, "period": period.level, "against": against}
        evidence.add(PeriodStability(**keys, psi=psi, p_value=p_value, drift=drift))


def _add_psi(
    column: Column, variable: str | None, study: Study, evidence: Evidence, shown: Callable[[Any], Any] = np.array
) -> None:
    sides, train = _sides(study.design), None
    later = {split: cases for split, cases in sides.items() if split != "train"}
    if later and "train" in sides:
        train = (bins := _bins_for(column, sides, shown)), (before := _binned(column, bins, sides["train"]))
    for split, cases in later.items():
        evidence.add(row := Stability(variable=variable, split=split))
        if train and len(cases):
            now = _binned(column, bins, cases)
            row.psi = psi_terms(before, now).sum()
            row.p_value, row.noise, row.material_by_chance = psi_noise(before, now, study.policy.material_psi)
            _add_bins(bins, before, now, {"variable": variable, "split": split}, evidence)
    _add_periods(column, variable, study, None if study.design.is_one_sample else train, evidence)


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
