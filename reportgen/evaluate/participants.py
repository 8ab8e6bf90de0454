"""Who the cases are: each variable by outcome and by split."""

import numpy as np

from reportgen.core.dataset import Category, Column, as_category
from reportgen.core.findings import Evidence
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.policy import FEWEST_NAMED, POOLED_LEVEL
from reportgen.stats import ratio
from reportgen.stats.cases import Cases
from reportgen.stats.stability import distinct_values
from reportgen.tables.clinical import Participants

FEW_VALUES = 5
MOST_LEVELS = 12


def _named(column: Category, everyone: Cases) -> Category:
    """The commonest levels that are large enough to name, and the rest as one."""
    counts = column.counts(everyone.count)
    named = np.sort([code for code in np.argsort(-counts, kind="stable")[:MOST_LEVELS] if counts[code] >= FEWEST_NAMED])
    places = np.full(len(counts), len(named))
    places[named.astype(int)] = np.arange(len(named))
    has_rest = counts[places == len(named)].any()
    return column.recoded([*(column.levels[code] for code in named), *[POOLED_LEVEL] * int(has_rest)], places)


def _describe(name: str, column: Column, group: str, cases: Cases, evidence: Evidence) -> None:
    own = column[cases.rows]
    if isinstance(own, Category):
        n, totals, missing = own.counts(cases.count), own.counts(cases.mass), cases.number(own.codes < 0)
        row = {"level": np.array(own.levels), "n": n, "share": ratio(totals, totals.sum())}
        evidence.tables.add_columns(Participants, variable=name, group=group, missing=missing, **row)
        return
    known = cases[~np.isnan(own)]
    # The quartiles of a handful would be single cases' values.
    is_enough = known.uncertainty.draws >= FEWEST_NAMED
    low, middle, high = known.interpolated(own[~np.isnan(own)], [0.25, 0.5, 0.75]) if is_enough else [np.nan] * 3
    sizes = {"n": known.number(), "missing": cases.number() - known.number()}
    evidence.add(
        Participants(
            variable=name, level=None, group=group, median=middle, first_quartile=low, third_quartile=high, **sizes
        )
    )


def add_participants(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    spec, dataset, design = study.spec, study.dataset, study.design
    if "participants" not in spec.report.include:
        return
    known = dataset.cases.known
    groups = {"all": dataset.cases, "event": known[known.outcome], "non_event": known[~known.outcome]}
    groups |= design.splits if len(design.splits) > 1 and not design.reuses_rows else {}
    markers = [view.model.column for view in views if view.model.column and not view.model.probability]
    segments = [name for name, segment in spec.segments.items() if not segment.cross]
    for name in dict.fromkeys([*study.inputs, *map(dataset.name, markers + segments)]):
        column = dataset.columns[name]
        if isinstance(column, Category) or len(distinct_values(column, FEW_VALUES)) <= FEW_VALUES:
            column = _named(as_category(column), dataset.cases)
        for group, cases in groups.items():
            _describe(name, column, group, cases, evidence)
