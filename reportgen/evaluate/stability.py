"""The PSI of a score or a variable against train, with the bins behind it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from reportgen.core.dataset import MISSING_LEVEL, Column
from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.evaluate.bins import Bins, binned, bins_for
from reportgen.evaluate.ranking import add_metric
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.policy import POOLED_LEVEL
from reportgen.stats.cases import Cases
from reportgen.stats.intervals import Estimate
from reportgen.stats.stability import (
    Binned,
    psi_noise,
    psi_terms,
)
from reportgen.support.threads import on_threads
from reportgen.tables.monitoring import PeriodStability
from reportgen.tables.stability import Stability, StabilityBin


def _sides(design: Design) -> dict[str, Cases]:
    """Train, and what is compared with it. In one sample, those are the rows with an outcome and the pending ones."""
    if not design.is_one_sample:
        return design.splits
    cases = next(iter(design.splits.values()))
    return {"train": cases.known, "test": cases[cases.pending]} if cases.n and cases.n_pending else {}


def _add_bins(bins: Bins, before: Binned, now: Binned, keys: dict[str, Any], evidence: Evidence) -> None:
    """The PSI is that of the bins as they are. Only what is shown of them is pooled."""
    largest = np.maximum(*(side.cases.unweighted.totals(side.bins, side.width) for side in (before, now)))
    small = bins.too_small(largest)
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


def _add_periods(
    column: Column, variable: str | None, study: Study, train: tuple[Bins, Binned] | None, evidence: Evidence
) -> None:
    split, policy, against = study.design.assessed_on, study.policy, "train"
    if len(periods := study.periods.get(split, [])) < 2:
        return
    if train is None:
        (first, *periods), sides = periods, {"later": study.design.splits[split]}
        bins, against = bins_for(column, {"train": first.cases} | sides, np.array), first.level
        train = bins, binned(column, bins, first.cases)
    for period in periods:
        now = binned(column, train[0], period.cases)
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
        train = (bins := bins_for(column, sides, shown)), (before := binned(column, bins, sides["train"]))
    for split, cases in later.items():
        evidence.add(row := Stability(variable=variable, split=split))
        if train and len(cases):
            now = binned(column, bins, cases)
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

    for own in on_threads(of_variable, study.inputs, len(dataset.cases)):
        evidence.absorb(own)
