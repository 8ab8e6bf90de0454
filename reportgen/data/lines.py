"""Read every line of every source, and type what the spec needs of it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from propcache import cached_property

from reportgen.core.dataset import Category, Column, as_category
from reportgen.data.counting.readers import counting_readers
from reportgen.data.readers.sources import ROW_BY_ROW, read_sources
from reportgen.data.typing.table import SourceTable
from reportgen.data.wanted import WantedColumns
from reportgen.data.window import last_known_day
from reportgen.errors import InputError, SpecError
from reportgen.spec.schema import Spec
from reportgen.stats import Bools, Floats, Ints
from reportgen.support import labels
from reportgen.support.progress import doing

MAX_CASES = 999_999_999


@dataclass
class Lines:
    wanted: WantedColumns
    table: SourceTable
    columns: dict[str, Column]
    events: Any
    """Whether each line is an event or, in a table of events and counts, how many it holds."""
    about_outcome: dict[str, Any]
    dates: Any
    as_of: date | None
    """The day that ends the outcome window and that the last date is held against, where either is wanted."""
    count: Floats | None
    weight: Floats | None
    exposure: Floats | None
    clusters: Ints | None
    groups: Ints | None

    @cached_property
    def pending(self) -> Bools:
        pending = self.table.is_case & ~self.table.has_outcome
        if self.as_of and (last_known := last_known_day(self.wanted.spec.data, self.as_of)):
            pending |= self.table.is_case & (self.dates > np.datetime64(last_known))
        return pending

    @cached_property
    def cases(self) -> Ints:
        """How many each line stands for."""
        return (
            np.ones(len(self.events), dtype=np.int8)
            if self.count is None
            else np.nan_to_num(self.count).astype(np.int64)
        )

    @cached_property
    def known_events(self) -> Ints:
        events = self.events * self.cases if self.events.dtype == bool else np.nan_to_num(self.events).astype(np.int64)
        return events * ~self.pending


def _refuse_first(table: SourceTable, name: str, wrong: Bools, problem: str) -> None:
    if (wrong := wrong & table.is_case).any():
        raise table.refuse(int(np.argmax(wrong)), name, problem)


def _numbers(columns: dict[str, Column], name: str) -> Floats:
    column = columns[name]
    assert not isinstance(column, Category)
    return column


def _amounts(table: SourceTable, columns: dict[str, Column], name: str | None, key: str) -> Floats | None:
    if not name:
        return None
    values = _numbers(columns, name)
    _refuse_first(table, name, values < 0, f"is negative, which no {key} can be.")
    if key == "exposure":
        _refuse_first(table, name, np.isnan(values), "is no amount. Every case needs an exposure, if only 0.")
    if key == "count":
        _refuse_first(
            table, name, values % 1 > 0, "is no whole number of cases. Sampling weights go under data.weight."
        )
    return values


def _refuse_unnamed_totals(table: SourceTable, name: str, count: Floats, events: Floats) -> None:
    """Where no column in use says "Total", such a line would pass for cases, and double every count."""
    if np.count_nonzero(table.is_case) > 3:
        is_sum = [2 * part == np.nansum(part[table.is_case]) for part in (count, events)]
        problem = "is the sum of all other lines, and so is its count. Delete this line if it is a total."
        _refuse_first(table, name, is_sum[0] & is_sum[1] & (events > 0), problem)


def _refuse_grades_off_the_scale(table: SourceTable, columns: dict[str, Column], wanted: WantedColumns) -> None:
    for name, model in wanted.spec.models.items():
        if model.master_scale and model.grade:
            grades = as_category(columns[column := wanted.column(model.grade)])
            unknown = [code for code, level in enumerate(grades.levels) if not labels.find(level, model.master_scale)]
            problem = f"is not in the master scale of {name}. Add it there, or list it under data.missing_values."
            table.refuse_levels(column, grades, unknown, problem)


def read_lines(spec: Spec, folder: Path, frame: Any = None) -> Lines:
    wanted, data = WantedColumns(spec), spec.data
    reading = data.model_copy(update={"target": data.target or data.events})
    if data.aggregate and frame is not None:
        raise SpecError("a DataFrame is in memory already. Leave this key out, or give a path.", "data", "aggregate")
    with doing(lambda: "Still reading the data"):
        sources = read_sources(
            reading, folder, frame, wanted, counting_readers(wanted) if data.aggregate else ROW_BY_ROW
        )
    table = SourceTable(sources, reading, wanted.target)
    if not data.events:
        events, positive, negative = table.outcome()
    count_name, weight_name, events_name = (wanted.named_by(key) for key in ("count", "weight", "events"))
    grades, exposure_name = wanted.grades, wanted.named_by("exposure")
    numbers = {*wanted.scores, *filter(None, (count_name, weight_name, events_name, exposure_name))}
    names = [name for name in wanted.names if name in {*wanted.modelled, *numbers, *grades, *wanted.watched}]
    columns = table.columns(names, {*wanted.categories, *grades}, numbers, wanted.probabilities)
    for name in wanted.probabilities:
        problem = "is not a probability between 0 and 1. Rescale the column, or leave out probability: true."
        _refuse_first(table, name, (_numbers(columns, name) < 0) | (_numbers(columns, name) > 1), problem)
    _refuse_grades_off_the_scale(table, columns, wanted)
    count = _amounts(table, columns, count_name, "count")
    if data.aggregate:
        count = np.concatenate([source.counts for source in sources]).astype(float)
    if count is not None and np.nansum(count[table.is_case]) > MAX_CASES:
        raise InputError(f"The counts add up to more than the limit of {MAX_CASES:,} cases.")
    if events_name and count is not None:
        counted = _amounts(table, columns, events_name, "count")
        assert counted is not None
        _refuse_first(table, events_name, counted > count, f"is more than the row's {count_name}.")
        _refuse_unnamed_totals(table, events_name, count, counted)
        about: dict[str, Any] = {"positive": None, "negative": [], "event": f"an event ({events_name})"}
    else:
        about = {"positive": positive, "negative": negative, "event": f"{wanted.target} = {positive}"}
    clusters, groups = (
        table.labels(wanted.column(name)).codes if name else None for name in (data.cluster, spec.split.group)
    )
    is_timed = data.window or (spec.date_column and (data.as_of or any(c.metric == "days_stale" for c in spec.checks)))
    return Lines(
        wanted=wanted,
        table=table,
        columns=columns,
        events=counted if events_name else events,
        about_outcome={"target": wanted.target} | about,
        dates=table.dates(wanted.column(spec.date_column)) if spec.date_column else None,
        as_of=data.today if is_timed else None,
        count=count,
        weight=_amounts(table, columns, weight_name, "weight"),
        exposure=_amounts(table, columns, exposure_name, "exposure"),
        clusters=groups if clusters is None else clusters,
        groups=clusters if groups is None else groups,
    )
