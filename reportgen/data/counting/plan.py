"""How each column is grouped, so that the counts still answer what the spec asks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from reportgen.data.wanted import WantedColumns
from reportgen.data.window import last_known_day
from reportgen.support import labels

# Bins for each unit of log-odds, by the number of models: the lines multiply with each score.
FINENESS = {1: 256, 2: 32}
COARSEST = 8


@dataclass(frozen=True)
class Score:
    is_probability: bool
    edges: list[float]
    """The values that keep a bin to themselves."""


@dataclass(frozen=True)
class Plan:
    scores: dict[str, Score]
    fineness: int
    date_column: str | None
    split_columns: list[str]
    by_day: bool
    first_days: list[date]
    """Where a split or the pending rows begin."""


def _numbers(texts: Iterable[str]) -> list[float]:
    return [float(text) for text in texts if text.removeprefix("-").replace(".", "", 1).isdecimal()]


def _score(name: str, wanted: WantedColumns) -> Score:
    spec = wanted.spec
    own = [model.cutoff for model in spec.models.values() if labels.find(name, [model.column or ""])]
    fixed = [request.fixed for request in spec.cutoffs.criteria] if spec.cutoffs.criteria else [0.5]
    edges = [edge for edge in (*own, *fixed, *_numbers(spec.data.declared_gaps(name))) if edge is not None]
    # A column of single precision holds 0.7 as a slightly smaller number.
    singles = [float(np.float32(edge)) for edge in edges if abs(edge) < 1e38]
    return Score(name in wanted.probabilities, sorted({*edges, *singles}))


def plan_of(wanted: WantedColumns) -> Plan:
    spec = wanted.spec
    last_known = last_known_day(spec.data, spec.data.today)
    first_days = spec.split.validation_from, spec.split.test_from, last_known and last_known + timedelta(1)
    return Plan(
        scores={name: _score(name, wanted) for name in wanted.scores},
        fineness=FINENESS.get(len(set(wanted.of_models("column"))), COARSEST),
        date_column=spec.date_column and wanted.column(spec.date_column),
        split_columns=[wanted.column(spec.split.column)] if spec.split.column else [],
        by_day=spec.stability.period in ("day", "week"),
        first_days=list(filter(None, first_days)),
    )
