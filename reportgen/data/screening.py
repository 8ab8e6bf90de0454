"""Look at each predictor: its summary, and any leak, special code or new category."""

from collections.abc import Collection
from typing import Any

import numpy as np

from reportgen.core.dataset import Category, Column, Dataset
from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.spec.policy import FEWEST_NAMED, Policy
from reportgen.stats import ratio
from reportgen.stats.cases import Cases
from reportgen.stats.discrimination import auc
from reportgen.stats.sample import Sample
from reportgen.stats.special_codes import special_codes
from reportgen.stats.stability import distinct_values
from reportgen.support.threads import on_threads
from reportgen.tables.data import Variable

# With more of the rarer outcome than this, a category's own event rate flatters it too little to matter.
DRAWS_PER_LEVEL = 10


def _auc_of_unseen_pairs(column: Category, cases: Cases) -> float:
    """Each case scores as its category's event rate without it, or without its cluster. Cases of one category tie."""
    if cases.cluster is None:
        own: Any = np.ones(len(cases)) if cases.weight is None else cases.weight
        own_events: Any = own * cases.outcome
    else:
        cell = np.unique(cases.cluster.astype(np.int64) * len(column.levels) + column.codes, return_inverse=True)[1]
        mass = np.ones(len(cases)) if cases.mass is None else cases.mass
        own, own_events = (np.bincount(cell, part)[cell] for part in (mass, mass * cases.outcome))
    events, totals = (counts[column.codes] for counts in _events_and_totals(column, cases))
    one_draw = cases.total() / cases.uncertainty.draws
    rate = ((events - own_events + one_draw * cases.mean(cases.outcome)) / (totals - own + one_draw)).round(9)
    level = column.codes.astype(float)
    whole, within, tied = (auc(Sample(score, cases).tally) for score in (rate, level + rate / 2, level))
    return max(whole - (within - tied), 0.5)


def _events_and_totals(column: Category, cases: Cases) -> tuple[Any, Any]:
    return column.counts(cases.outcome if cases.mass is None else cases.outcome * cases.mass), column.counts(cases.mass)


def lone_auc(column: Column, cases: Cases) -> float:
    """How well one predictor alone ranks the outcome, in its better direction.

    A category scores as its event rate, which flatters where categories are many.
    Whether a value is missing counts too: that is a common way to leak.
    """
    if isinstance(column, Category):
        column = column.with_missing_level()
        rarer = min(cases.draws(cases.outcome), cases.draws(~cases.outcome))
        if 0 < rarer < DRAWS_PER_LEVEL * len(column.levels) and len(column.levels) > 2:
            return _auc_of_unseen_pairs(column, cases)
        column = ratio(*_events_and_totals(column, cases)).round(12)[column.codes]
    scores = [column]
    if (missing := np.isnan(column)).any():
        scores = [missing.astype(float), np.where(missing, np.nan_to_num(cases.median(column)), column)]
    return max(max(area, 1 - area) for area in (auc(Sample(score, cases).tally) for score in scores))


def _summary(column: Column, cases: Cases) -> dict[str, Any]:
    if isinstance(column, Category):
        counts, totals = column.counts(cases.count), column.counts(cases.mass)
        commonest = int(np.argmax(totals)) if totals.any() else None
        return {
            "type": "category",
            "missing": cases.number(column.codes < 0),
            "levels": np.count_nonzero(counts),
            "commonest": column.levels[commonest]
            if commonest is not None and counts[commonest] >= FEWEST_NAMED
            else None,
            "commonest_share": ratio(totals.max(initial=0), cases.total()),
        }
    summary: dict[str, Any] = {"type": "number", "missing": cases.number(gaps := np.isnan(column))}
    known, values = (cases[~gaps], column[~gaps]) if gaps.any() else (cases, column)
    if (n := known.uncertainty.draws) < 2:
        return summary
    if len(distinct := distinct_values(values, 2)) == 2:
        summary |= {"higher": distinct[1], "higher_share": known.mean(values == distinct[1])}
    # In units of a power of two near the largest value, so that no square overflows or vanishes.
    unit = np.ldexp(0.5, np.frexp(np.abs(values).max())[1])
    mean = known.mean(values := values / unit)
    return summary | {"mean": unit * mean, "sd": unit * np.sqrt(known.mean((values - mean) ** 2) * n / (n - 1))}


def _find_new_levels(name: str, dataset: Dataset, train: Cases, policy: Policy, evidence: Evidence) -> None:
    if isinstance(column := dataset.columns[name], Category) and len(train):
        column = column.with_missing_level()
        counts = column.counts(dataset.cases.count)
        if len(unseen := np.flatnonzero((column[train.rows].counts() == 0) & (counts > 0))):
            levels, rows = (
                [column.levels[code] for code in unseen if counts[code] >= FEWEST_NAMED],
                int(counts[unseen].sum()),
            )
            many = rows > policy.material_share_of_rows * (dataset.cases.number() - train.number())
            facts = {"levels": levels, "rare": len(unseen) - len(levels), "rows": rows}
            evidence.find("unseen_level", "warn" if many else "note", None, name, **facts)


def screen(
    dataset: Dataset,
    design: Design,
    fitted_on: Collection[str],
    points: Collection[str],
    unbinned: Collection[str],
    policy: Policy,
    evidence: Evidence,
) -> None:
    """`fitted_on` are the predictors of the models fitted here. `points` are scores that are no probabilities.

    A scorecard gives special codes and new categories a bin, so they are faults only in `unbinned` columns.
    """
    train = design.fitting if len(design.fitting) else dataset.cases.known

    def look_at(name: str) -> Evidence:
        own, column = Evidence(), dataset.columns[name]
        if not isinstance(column, Category) and (codes := special_codes(column, dataset.cases.count)):
            found: dict[str, Any] = {"codes": list(codes), "rows": sum(codes.values())}
            if name in unbinned or name in points:
                own.find("special_code", "warn", None, name, **found)
            else:
                own.find("special_code", "note", None, name, case="binned", **found)
        if name in dataset.predictors:
            if (area := lone_auc(column[train.rows], train)) >= policy.leaking_auc:
                own.find("leakage", "warn", variable=name, auc=area)
            own.add(Variable(variable=name, auc=area, **_summary(column[train.rows], train)))
        if name in fitted_on and name in unbinned:
            _find_new_levels(name, dataset, design.fitting, policy, own)
        return own

    for own in on_threads(look_at, dict.fromkeys([*dataset.predictors, *points]), len(train)):
        evidence.absorb(own)
