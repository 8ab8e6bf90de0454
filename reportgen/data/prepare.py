"""From a spec to a Dataset and its Design: read, split, and drop what cannot be used."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reportgen.core.dataset import Dataset, is_missing
from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.data import designing, splitting
from reportgen.data.dropping import Ledger
from reportgen.data.identifiers import is_identifier, refuse_unusable_groups
from reportgen.data.lines import Lines, read_lines
from reportgen.data.quality import add_quality
from reportgen.data.rows import dataset_of
from reportgen.data.screening import screen
from reportgen.data.wanted import columns_in
from reportgen.errors import InputError, SpecError
from reportgen.spec.fields import SPLITS
from reportgen.spec.policy import Policy
from reportgen.spec.schema import Spec
from reportgen.spec.terms import Term, columns_of
from reportgen.stats import Bools
from reportgen.support.formats import listing
from reportgen.support.tuning import release_memory
from reportgen.tables.data import Dropped, Source, Split

Terms = dict[str, list[Term]]
KeepsGaps = Callable[[Spec, Dataset, str], bool]
"""Whether the model of this name scores rows that have missing values."""


class Prepared(NamedTuple):
    dataset: Dataset
    design: Design
    about: dict[str, Any]
    """What the result records of the outcome and the design."""


def _usable_terms(lines: Lines, train: Bools, evidence: Evidence) -> Terms:
    """`.` leaves out identifiers and empty columns. A formula that names one keeps it."""
    wanted, left_out, rows = lines.wanted, dict[str, str](), np.flatnonzero(train)
    for name in wanted.modelled if len(rows) else ():
        column = lines.columns[name][rows]
        if is_missing(column).all():
            left_out[name] = "collinear"
        elif is_identifier(name, column, None if lines.count is None else lines.cases[rows]):
            left_out[name] = "identifier"
    terms = wanted.terms([name for name in wanted.predictors if name not in left_out])
    for name in sorted(left_out.keys() - columns_in(terms), key=wanted.names.index):
        evidence.find(left_out[name], "note", variable=name, case="empty" if left_out[name] == "collinear" else "")
    return terms


def _unfilled(spec: Spec, terms: Terms) -> set[str]:
    """The predictors for whose gaps some model has no rule of its own."""
    return {name for model, own in terms.items() for name in columns_of(own) if not spec.models[model].fills(name)}


def _needed_whole(lines: Lines, terms: Terms, frame: Any, keeps_gaps: KeepsGaps) -> list[str]:
    """The predictors whose gaps must be dropped or filled."""
    spec = lines.wanted.spec
    if supplied := [
        name for name in terms if spec.models[name].estimator is not None and not spec.models[name].is_trained_here
    ]:
        plain = replace(lines, count=None, weight=None, events=np.zeros_like(lines.table.is_case))
        trial = dataset_of(plain, lines.table.is_case, terms, frame)[0]
        terms = {name: own for name, own in terms.items() if not (name in supplied and keeps_gaps(spec, trial, name))}
    return sorted(_unfilled(spec, terms), key=lines.wanted.names.index)


def _method(spec: Spec, lines: Lines, policy: Policy) -> tuple[str, str]:
    if method := designing.declared_method(spec):
        return method, "declared"
    usable = lines.table.is_case.copy()
    if spec.fits_models and spec.data.missing == "drop":
        for name in _unfilled(spec, _usable_terms(lines, lines.table.has_outcome, Evidence())):
            usable &= ~is_missing(lines.columns[name])
    return designing.default_method(spec, lines, usable, policy)


def _drop_rows(spec: Spec, lines: Lines, ledger: Ledger, predictors: list[str]) -> None:
    wanted = lines.wanted
    for column, codes in ((spec.split.group, lines.groups), (spec.data.cluster, lines.clusters)):
        if column and codes is not None:
            ledger.drop(codes < 0, "missing", wanted.column(column))
    if placed_by := spec.split.column or spec.split.date_column:
        ledger.drop(ledger.split < 0, "missing", wanted.column(placed_by))
    if spec.data.window and spec.date_column:
        ledger.drop(np.isnat(lines.dates), "missing", wanted.column(spec.date_column))
    # A score is never imputed: a made-up score would be validated as the model's own.
    amounts = filter(None, map(wanted.named_by, ("count", "weight")))
    for name in (*amounts, *wanted.scores, *wanted.scaled_grades, *predictors * (spec.data.missing == "drop")):
        ledger.drop(is_missing(lines.columns[name]), "missing", name)
    if lines.weight is not None:
        ledger.drop(lines.weight == 0, "no_weight", wanted.named_by("weight") or "")
    if spec.split.group and lines.groups is not None and (spec.fits_models or spec.chooses_cutoffs):
        crossing = splitting.crosses_sides(ledger.split, ledger.kept & ~lines.pending, lines.groups)
        ledger.drop(crossing, "group", wanted.column(spec.split.group))


def _close_sources(lines: Lines, evidence: Evidence) -> None:
    for source in lines.table.sources:
        rows = len(source) if source.counts is None else source.counts.sum()
        evidence.add(
            row := Source(role=source.role, name=source.name, rows=rows, sha256=source.sha256, **source.choices)
        )
        if row.encoding_guessed:
            evidence.find("encoding_guessed", "note", source=Path(row.name).name, encoding=row.encoding)
        source.columns.clear()
    release_memory()


def _why_rows_are_lacking(evidence: Evidence) -> str:
    causes = listing(dict.fromkeys(f"'{cause.column}'" for cause in evidence.tables.where(Dropped)))
    advice = "fill them in or, for a predictor, exclude it or set data.missing to impute."
    return f" Rows were dropped for missing values in {causes}: {advice}" if causes else ""


def _require_rows(design: Design, spec: Spec, evidence: Evidence) -> None:
    if not len(design.fitting) and all(model.is_trained_here for model in spec.models.values()):
        message = f"there are no train rows with an outcome to fit a model on.{_why_rows_are_lacking(evidence)}"
        raise SpecError(message, "split")
    if spec.cutoffs.choose_on == "validation" and "validation" not in design.splits:
        raise SpecError("there are no validation rows to choose cutoffs on.", "cutoffs", "choose_on")


def _describe(dataset: Dataset, design: Design, evidence: Evidence) -> None:
    for name, cases in design.splits.items():
        known, dates = cases.known, [] if dataset.dates is None else dataset.dates[cases.rows]
        dates = dates[~np.isnat(dates)] if len(dates) else dates
        evidence.add(
            Split(
                split=name,
                n=cases.n,
                events=cases.events,
                event_rate=known.mean(known.outcome),
                pending=cases.n_pending,
                dropped=sum(cause.n for cause in evidence.tables.where(Dropped, split=name)),
                clusters=None if known.cluster is None else round(known.uncertainty.draws),
                weighted_n=cases.n if cases.weight is None else known.in_weight_units(known.total()),
                weighted_events=cases.events
                if cases.weight is None
                else known.in_weight_units(known.total(known.outcome)),
                effective_rarer=cases.effective_rarer,
                first_date=str(np.min(dates)) if len(dates) else None,
                last_date=str(np.max(dates)) if len(dates) else None,
            )
        )


def prepare(
    spec: Spec, folder: Path, frame: Any, policy: Policy, keeps_gaps: KeepsGaps, evidence: Evidence
) -> Prepared:
    lines = read_lines(spec, folder, frame)
    method, reason = _method(spec, lines, policy)
    split = designing.split_of_lines(method, spec, lines)
    terms = _usable_terms(lines, lines.table.is_case & ~lines.pending & (split == min(split.max(), 0)), evidence)
    fitted_on = columns_in({name: own for name, own in terms.items() if spec.models[name].is_trained_here})
    refuse_unusable_groups(lines, fitted_on)
    whole = _needed_whole(lines, terms, frame, keeps_gaps)

    ledger = Ledger(lines, split, evidence)
    last = SPLITS[code] if (code := split[ledger.kept].max(initial=-1)) >= 0 else None
    _drop_rows(spec, lines, ledger, whole)
    _close_sources(lines, evidence)
    if not ledger.kept.any():
        raise InputError(f"No rows are left.{_why_rows_are_lacking(evidence)}")
    ledger.close(policy)

    dataset, taken = dataset_of(lines, ledger.kept, terms, frame)
    dataset.grouped = {name for source in lines.table.sources for name in source.choices.get("grouped", ())}
    unbinned = columns_in({name: own for name, own in terms.items() if spec.models[name].kind != "scorecard"})
    dataset.modelled = list(dict.fromkeys([*lines.wanted.scores, *whole, *fitted_on]))
    # A fitted estimator may take free text or keys, which no table should describe.
    described = [
        n for n in columns_in(terms) if n in fitted_on or not is_identifier(n, dataset.columns[n], dataset.cases.count)
    ]
    dataset.predictors = sorted(described, key=lines.wanted.names.index)
    design = designing.design_of(method, reason, spec, dataset, split[taken], last)
    _require_rows(design, spec, evidence)
    add_quality(lines, split, design, policy, evidence)
    lines.columns.clear()
    release_memory()
    _describe(dataset, design, evidence)
    points = [name for name in lines.wanted.scores if name not in lines.wanted.probabilities]
    screen(dataset, design, fitted_on, points, unbinned, policy, evidence)
    about = {"split_by": method, "design": design.describe(), "as_of": lines.as_of and lines.as_of.isoformat()}
    return Prepared(dataset, design, lines.about_outcome | about)
