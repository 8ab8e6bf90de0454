"""From a spec to a Dataset: read, type, split, then drop or fill what is missing."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.dataset import Category, Column, Dataset, is_missing
from reportgen.core.findings import Evidence
from reportgen.data import splitting
from reportgen.data.dropping import Ledger
from reportgen.data.readers.sources import read_sources
from reportgen.data.readers.typed import as_pandas
from reportgen.data.screening import check_level_count, is_identifier, names_single_rows, screen
from reportgen.data.typing.table import SourceTable
from reportgen.data.wanted import WantedColumns, columns_in
from reportgen.errors import InputError, SpecError
from reportgen.spec.fields import SPLITS
from reportgen.spec.schema import Spec
from reportgen.spec.terms import Term
from reportgen.stats import Bools, Ints
from reportgen.support.formats import listing


@dataclass
class Typed:
    """Every row of every source, typed."""

    needs: WantedColumns
    table: SourceTable
    outcome: Bools
    outcome_labels: dict[str, object]
    columns: dict[str, Column]
    dates: np.ndarray | None
    groups: Ints | None


def read_typed(spec: Spec, folder: Path, frame: pd.DataFrame | None = None) -> Typed:
    needs = WantedColumns(spec)
    sources = read_sources(spec.data, folder, frame, needs.select)
    table = SourceTable(sources, spec.data, needs.target)
    outcome, positive, negative = table.outcome()
    scores, grades = needs.of_models("column"), needs.of_models("grade")
    used = {*needs.modelled, *scores, *grades, *needs.watched}
    names = [name for name in needs.wanted if name in used]
    columns = table.columns(names, {*needs.categories, *grades}, scores, needs.probabilities)
    dates = table.dates(needs.column(spec.date_column)) if spec.date_column else None
    groups = table.labels(needs.column(spec.split.group)).codes if spec.split.group else None
    outcome_labels: dict[str, object] = {"target": needs.target, "positive": positive, "negative": negative}
    return Typed(needs, table, outcome, outcome_labels, columns, dates, groups)


def _split(typed: Typed, spec: Spec) -> tuple[Ints, str]:
    if spec.data.split_files:
        return splitting.by_source(typed.table), "files"
    if spec.split.column:
        return splitting.by_column(typed.table, typed.needs.column(spec.split.column)), "column"
    if spec.split.date_column and typed.dates is not None:
        return splitting.by_date(typed.dates, spec.split), "date"
    if spec.split.fractions[0] == 1:
        return np.zeros(len(typed.outcome), dtype=int), "none"
    return splitting.at_random(typed.outcome, typed.table.has_outcome, typed.groups, spec.split, spec.seed), "random"


def _usable_terms(typed: Typed, train: Ints, evidence: Evidence) -> dict[str, list[Term]]:
    """`.` leaves out identifiers and empty columns. A formula that names one keeps it."""
    needs, left_out = typed.needs, set[str]()
    for name in needs.modelled:
        column = typed.columns[name][train]
        if len(train) and (is_missing(column).all() or is_identifier(name, column)):
            left_out.add(name)
    terms = needs.terms([name for name in needs.predictors if name not in left_out])
    for name in sorted(left_out - set(columns_in(terms)), key=needs.wanted.index):
        if is_missing(typed.columns[name][train]).all():
            evidence.find("collinear", "note", variable=name, case="empty")
        else:
            evidence.find("identifier", "note", variable=name)
    return terms


def _check_probabilities(typed: Typed) -> None:
    for name in typed.needs.probabilities:
        values = typed.columns[name]
        assert not isinstance(values, Category)
        if (outside := ((values < 0) | (values > 1)) & typed.table.has_outcome).any():
            problem = "is not a probability between 0 and 1. Rescale the column, or leave out probability: true."
            raise typed.table.refuse(int(np.argmax(outside)), name, problem)


def _drop_rows(typed: Typed, spec: Spec, ledger: Ledger, predictors: list[str]) -> None:
    needs, split = typed.needs, ledger.split
    ledger.drop(~typed.table.has_outcome, "missing", needs.target)
    if spec.split.group and typed.groups is not None:
        ledger.drop(typed.groups < 0, "missing", needs.column(spec.split.group))
    if placed_by := spec.split.column or spec.split.date_column:
        ledger.drop(split < 0, "missing", needs.column(placed_by))
    # A score is never imputed: a made-up score would be validated as the model's own.
    for name in needs.of_models("column") + predictors * (spec.data.missing == "drop"):
        ledger.drop(is_missing(typed.columns[name]), "missing", name)
    if spec.split.group and typed.groups is not None:
        ledger.drop(splitting.crosses_sides(split, ledger.kept, typed.groups), "group", needs.column(spec.split.group))


def _filled(name: str, column: Column, train: Ints) -> Column:
    if isinstance(column, Category):
        return column.with_missing_level()
    if not (missing := np.isnan(column)).any():
        return column
    if missing[train].all():
        raise InputError(f"Column '{name}' has no value on any train row, so its gaps cannot be filled.")
    return np.where(missing, np.nanmedian(column[train]), column)


def _require_rows(dataset: Dataset, spec: Spec, evidence: Evidence) -> None:
    causes = listing(dict.fromkeys(f"'{cause['column']}'" for cause in evidence.tables["dropped"]))
    why = (
        f" Rows were dropped for missing values in {causes}: fill them in or, for a predictor, "
        "exclude it or set data.missing to impute."
    )
    if not dataset.splits:
        raise InputError(f"No rows are left.{why * bool(causes)}")
    if not len(dataset.train) and all(model.is_trained_here for model in spec.models.values()):
        raise SpecError(f"there are no train rows to fit a model on.{why * bool(causes)}", "split")
    if spec.cutoffs.choose_on == "validation" and "validation" not in dataset.splits:
        raise SpecError("there are no validation rows to choose cutoffs on.", "cutoffs", "choose_on")


def _describe(dataset: Dataset, dropped: dict[str | None, int], evidence: Evidence) -> None:
    for name, rows in dataset.splits.items():
        events = dataset.outcome[rows].sum()
        dates = [] if dataset.dates is None else dataset.dates[rows][~np.isnat(dataset.dates[rows])]
        first, last = (str(np.min(dates)), str(np.max(dates))) if len(dates) else (None, None)
        evidence.tables.add(
            "splits",
            split=name,
            n=len(rows),
            events=events,
            event_rate=events / len(rows),
            dropped=dropped.get(name, 0),
            first_date=first,
            last_date=last,
        )


def _refuse_unusable_groups(typed: Typed, fitted_on: list[str]) -> None:
    grouping = [*typed.needs.watched, *typed.needs.of_models("grade")]
    for name in (*fitted_on, *grouping):
        check_level_count(name, typed.columns[name])
    for name in grouping:
        if names_single_rows(typed.columns[name]):
            raise InputError(
                f"Column '{name}' names single rows, so it cannot be a segment, a grade or a PSI variable."
            )


def _on_rows(typed: Typed, split: Ints, kept: Any, terms: dict[str, list[Term]], frame: Any) -> Dataset:
    needs = typed.needs
    used = dict.fromkeys([*columns_in(terms), *needs.of_models("column"), *needs.of_models("grade"), *needs.watched])
    observed = {name: typed.columns[name][kept] for name in used}
    return Dataset(
        outcome=typed.outcome[kept],
        splits={name: rows for code, name in enumerate(SPLITS) if len(rows := np.flatnonzero(split[kept] == code))},
        observed=observed,
        columns={name: observed[name] for name in needs.of_models("column")},
        terms=terms,
        predictors=[],
        source_rows=np.concatenate([np.arange(rows, dtype=np.int32) for rows in np.diff(typed.table.starts)])[kept],
        dates=None if typed.dates is None else typed.dates[kept],
        groups=None if typed.groups is None else typed.groups[kept],
        frame=frame,
    )


def prepare(
    spec: Spec, folder: Path, frame: Any, evidence: Evidence, keeps_gaps: Callable[[Spec, Dataset, str], bool]
) -> tuple[Dataset, dict[str, object]]:
    """The dataset, and facts about its outcome and its split. `keeps_gaps` says if a model scores rows with gaps."""
    typed = read_typed(spec, folder, frame)
    # An Arrow table cannot be indexed by rows as the other frames can.
    frame = as_pandas(frame) if isinstance(frame, pa.Table) else frame
    _check_probabilities(typed)
    split, method = _split(typed, spec)
    terms = _usable_terms(typed, np.flatnonzero((split == 0) & typed.table.has_outcome), evidence)
    fitted_on = columns_in({name: own for name, own in terms.items() if spec.models[name].is_trained_here})
    _refuse_unusable_groups(typed, fitted_on)
    supplied = [name for name in terms if not spec.models[name].is_trained_here]
    trial = _on_rows(typed, split, typed.table.has_outcome, terms, frame) if supplied else None
    complete = columns_in({name: own for name, own in terms.items() if not (trial and keeps_gaps(spec, trial, name))})

    ledger = Ledger(typed.table, split, evidence)
    _drop_rows(typed, spec, ledger, sorted(complete, key=typed.needs.wanted.index))
    for source in typed.table.sources:
        row = {"role": source.role, "name": source.name, "rows": len(source), "sha256": source.sha256}
        evidence.tables.add("sources", **row, **source.choices)
        if source.choices.get("encoding_guessed"):
            evidence.find(
                "encoding_guessed", "note", source=Path(source.name).name, encoding=source.choices["encoding"]
            )
        source.columns.clear()
    pa.default_memory_pool().release_unused()

    dataset = _on_rows(typed, split, slice(None) if ledger.kept.all() else ledger.kept, terms, frame)
    typed.columns.clear()
    # A fitted estimator may take free text or keys, which no table should describe.
    described = [
        name for name in columns_in(terms) if name in fitted_on or not is_identifier(name, dataset.observed[name])
    ]
    dataset.predictors = sorted(described, key=typed.needs.wanted.index)
    _require_rows(dataset, spec, evidence)
    dataset.columns |= {name: _filled(name, dataset.observed[name], dataset.train) for name in complete}
    _describe(dataset, ledger.close(), evidence)
    points = [name for name in typed.needs.of_models("column") if name not in typed.needs.probabilities]
    screen(dataset, fitted_on, points, evidence)
    return dataset, typed.outcome_labels | {"split_by": method}
