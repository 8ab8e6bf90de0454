"""A column as levels, and the groups of its levels that a search may name."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.core.dataset import MAX_LEVELS, Category
from reportgen.errors import SpecError
from reportgen.evaluate.groups import band_names, edge_texts
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.policy import FEWEST_NAMED
from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.stability import bins_of, distinct_values, quantile_edges
from reportgen.support.threads import on_threads

MOST_NUMBER_GROUPS = 20
MOST_LEVELS_SEARCHED = 50


@dataclass(frozen=True)
class Grouping:
    variable: str
    column: Category
    """Without gaps: a missing value has a level."""
    counts: Ints
    """The cases at each level."""
    names: list[str]
    members: Bools
    """For each name, the levels that it stands for."""
    ranges: int
    """So many of the first names are ranges of a number, such as "> 3"."""


def _tails(edges: Floats) -> list[str]:
    """The values up to each edge, and then those above each."""
    pairs = list(zip(*edge_texts(edges), strict=True))
    return [f"{signs[bool(under)]} {text}" for signs in ("≤<", ">≥") for under, text in pairs]


def _banded(values: Floats, study: Study) -> tuple[Category, Floats]:
    """A number with many values is cut at the quintiles of the first split."""
    if len(distinct := distinct_values(values, MOST_NUMBER_GROUPS)) <= MOST_NUMBER_GROUPS:
        return Category.of_numbers(values), distinct[:-1] if len(distinct) > 2 else distinct[:0]
    first = next(cases for cases in study.design.splits.values() if not np.isnan(values[cases.rows]).all())
    edges = quantile_edges(values[first.rows], first, 5)
    return Category(np.where(np.isnan(values), np.int16(-1), bins_of(values, edges)), band_names(edges)), edges


def _grouping(name: str, study: Study) -> Grouping:
    column = study.dataset.columns[name]
    column, edges = (column, np.empty(0)) if isinstance(column, Category) else _banded(column, study)
    column = column.with_missing_level(last=True)
    at, counts = np.arange(len(column.levels)), column.counts(study.dataset.cases.count)
    up_to = at <= np.arange(len(edges))[:, None]
    # The levels of a number are searched as its tails, and only its gaps alone.
    alone = np.flatnonzero((counts >= FEWEST_NAMED) & (at > (len(edges) or -1)))
    alone = np.sort(alone[np.argsort(-counts[alone], kind="stable")[:MOST_LEVELS_SEARCHED]])
    names = [*(_tails(edges) if len(edges) else []), *(column.levels[code] for code in alone)]
    members = np.concatenate([up_to, ~up_to & (at <= len(edges)), at == alone[:, None]])
    return Grouping(name, column, counts, names, members, 2 * len(edges))


def grouping_of(name: str, study: Study) -> Grouping:
    return study.once(f"grouping {name}", partial(_grouping, name, study))


def add_crossings(study: Study) -> None:
    """Each becomes a column of the dataset."""
    for name, segment in study.spec.segments.items():
        if segment.cross:
            first, second = (grouping_of(study.dataset.name(column), study).column for column in segment.cross)
            pairs, codes = np.unique(first.codes.astype(int) * len(second.levels) + second.codes, return_inverse=True)
            if len(pairs) > MAX_LEVELS:
                raise SpecError(f"this gives {len(pairs):,} groups, and the limit is {MAX_LEVELS:,}.", "segments", name)
            both = zip(*np.divmod(pairs, len(second.levels)), strict=True)
            study.dataset.columns[name] = Category(codes, [f"{first.levels[a]} & {second.levels[b]}" for a, b in both])


def segment_names(study: Study) -> list[str]:
    """Without the crossings, which only repeat their columns."""
    names = (name for name, segment in study.spec.segments.items() if not segment.cross)
    return list(dict.fromkeys(map(study.dataset.name, names)))


def watched_names(view: ModelView) -> list[str]:
    """The segments, the watched variables and the model's own predictors."""
    study, dataset = view.study, view.study.dataset
    own = [name for name in dataset.inputs(study.spec, view.name) if name in dataset.predictors]
    return list(dict.fromkeys([*segment_names(study), *map(dataset.name, study.spec.stability.variables), *own]))


def searched(view: ModelView) -> list[Grouping]:
    """Those columns, and the grades."""
    grades = [view.study.dataset.name(view.model.grade)] if view.model.grade else []
    names = dict.fromkeys([*watched_names(view), *grades])
    return on_threads(partial(grouping_of, study=view.study), names, len(view.study.dataset.cases))
