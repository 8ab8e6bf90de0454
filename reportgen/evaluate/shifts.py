"""Share a change in the mean score among the inputs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reportgen.core.dataset import Category
from reportgen.core.findings import Evidence
from reportgen.evaluate.groupings import grouping_of, watched_names
from reportgen.evaluate.moves import Comparison, score_values
from reportgen.evaluate.study import ModelView
from reportgen.stats import Floats, Ints, ratio
from reportgen.stats.logistic import invert
from reportgen.stats.sample import Sample
from reportgen.tables.monitoring import Cause, Move, ScoreShift

BLOCK_ROWS = 20_000
INPUTS_KEPT = 8
# An input is named if it has this part of the shift, in a fit that explains this much of the score.
LEAST_PART = 0.5


class Shifts(NamedTuple):
    by_input: dict[str, float]
    explained: float


def _encoder(view: ModelView, name: str) -> Callable[[Ints], Floats]:
    """A number with a flag for its gaps, or a flag for each level that may be named."""
    column = view.study.dataset.columns[name]
    if isinstance(column, Category):
        grouping = grouping_of(name, view.study)
        return lambda rows: grouping.members.take(grouping.column.codes[rows], axis=1) * 1.0
    gaps = np.isnan(column)
    low, high = (np.nan_to_num(end.reduce(column)) for end in (np.fmin, np.fmax))
    centre, unit = low / 2 + high / 2, high / 2 - low / 2 or 1
    if not gaps.any():
        return lambda rows: (column[None, rows] - centre) / unit
    return lambda rows: np.array([np.nan_to_num((column[rows] - centre) / unit), gaps[rows]])


def _by_linear_fit(view: ModelView, sides: tuple[Sample, Sample]) -> Shifts:
    """Least squares within the two sides, so that the shift itself does not fit the slopes."""
    encoders = {name: _encoder(view, name) for name in watched_names(view)}
    means, scatter = [], np.zeros(1)
    for side in sides:
        rows, mass, scores, gram = side.cases.rows, side.cases.mass, score_values(view, side.scores), np.zeros(1)
        for start in range(0, len(rows), BLOCK_ROWS):
            at = slice(start, start + BLOCK_ROWS)
            blocks = [encode(rows[at]) for encode in encoders.values()]
            x = np.concatenate([[np.ones(len(rows[at])), scores[at]], *blocks])
            gram = gram + (x if mass is None else x * mass[at]) @ x.T
        means.append(mean := gram[0, 1:] / gram[0, 0])
        scatter = scatter + gram[1:, 1:] - gram[0, 0] * np.outer(mean, mean)
    if not np.isfinite(scatter).all():
        return Shifts({}, np.nan)
    # A little ridge settles columns that repeat each other, such as the flags of all a category's levels.
    ridge = np.diag(1e-9 * np.diag(scatter)[1:] + 1e-12 * gram[0, 0])
    slopes = invert(scatter[1:, 1:] + ridge) @ scatter[1:, 0]
    parts = np.split(slopes * (means[1] - means[0])[1:], np.cumsum([len(block) for block in blocks]))
    by_input = {name: float(part.sum()) for name, part in zip(encoders, parts, strict=False)}
    return Shifts(by_input, float(ratio(slopes @ scatter[1:, 0], scatter[0, 0])))


def _shifts(view: ModelView, sides: tuple[Sample, Sample]) -> Shifts:
    if not view.scores.mean_terms:
        return _by_linear_fit(view, sides)
    before, now = (view.scores.mean_terms(side.cases) for side in sides)
    return Shifts({term: now[term] - before[term] for term in before}, 1)


def add_score_shift(view: ModelView, evidence: Evidence) -> None:
    later = dict(view.samples)
    if not (train := later.pop("train", None)) or not len(train.cases):
        return
    for split, sample in later.items():
        shifts = _shifts(view, (train, sample)) if len(sample.cases) else Shifts({}, np.nan)
        for variable, shift in shifts.by_input.items():
            evidence.add(ScoreShift(split=split, variable=variable, shift=shift, explained=shifts.explained))


def _describe_input(view: ModelView, cause: Cause, sides: tuple[Sample, Sample]) -> None:
    """A number's mean on each side, or the level whose share has grown most."""
    column = view.study.dataset.columns.get(cause.variable)
    if isinstance(column, Category):
        grouping = grouping_of(cause.variable, view.study)
        totals = (grouping.column[side.cases.rows].counts(side.cases.mass) / side.cases.total() for side in sides)
        before, now = (grouping.members @ shares for shares in totals)
        for at in np.argsort(before - now, kind="stable")[:1]:
            cause.level, cause.share_before, cause.share = grouping.names[at], before[at], now[at]
    elif column is not None:
        filled = (side.cases[~np.isnan(column[side.cases.rows])] for side in sides)
        cause.before, cause.now = (cases.mean(column[cases.rows]) for cases in filled)


def explain_shift(view: ModelView, comparison: Comparison, move: Move) -> list[Cause]:
    """The inputs that add most to the shift, in its direction."""
    if not watched_names(view):
        return []
    shifts, causes = _shifts(view, comparison.samples), []
    move.searched, move.explained = len(shifts.by_input), shifts.explained
    for variable, shift in sorted(shifts.by_input.items(), key=lambda pair: -pair[1] / comparison.change)[:INPUTS_KEPT]:
        stands_out = min(shift / comparison.change, shifts.explained) >= LEAST_PART
        causes.append(cause := Cause(measure="score", variable=variable, shift=shift, stands_out=stands_out))
        _describe_input(view, cause, comparison.samples)
    if sum(shifts.by_input.values()) / comparison.change < LEAST_PART or not shifts.explained >= LEAST_PART:
        move.state = "elsewhere"
    return causes
