"""Settle the validation design: the one that the spec declares, or the default for this data."""

import numpy as np

from reportgen.core.dataset import Dataset
from reportgen.core.design import Design
from reportgen.core.resampling import divide_counts, in_canonical_order, most_folds, stratified_folds
from reportgen.data import splitting
from reportgen.data.lines import Lines
from reportgen.errors import SpecError
from reportgen.spec.fields import SPLITS
from reportgen.spec.policy import Policy
from reportgen.spec.schema import Spec
from reportgen.stats import Bools, Ints
from reportgen.stats.cases import Cases

FOLDS = 10
# The folds' own randomness shrinks as the rows grow, and their cost does not.
REPEATS_UP_TO_ROWS = {1_000: 5, 20_000: 3, np.inf: 2}


def declared_method(spec: Spec) -> str | None:
    split = spec.split
    names_validation = "validation" in (spec.cutoffs.choose_on, *(check.split for check in spec.checks))
    # A check on these needs train rows of their own, which only a split gives.
    has_baseline = any(model.baseline_auc for model in spec.models.values())
    needs_train = any(
        check.source[0] == "stability" or ("auc_drop" in check.metric and not has_baseline) for check in spec.checks
    )
    ways = {
        "files": spec.data.split_files,
        "column": split.column,
        "date": split.date_column,
        "cross_validation": split.cross_validation,
        "bootstrap": split.bootstrap,
        "none": split.fractions[0] == 1,
        "random": split.declares_fractions or names_validation or needs_train,
    }
    return next((method for method, is_declared in ways.items() if is_declared), None)


def default_method(spec: Spec, lines: Lines, usable: Bools, policy: Policy) -> tuple[str, str]:
    """The method, and the reason for it."""
    if not spec.fits_models:
        return "whole", "nothing_fitted"
    if spec.champion_name and not spec.models[spec.champion_name].is_trained_here:
        return "cross_validation", "champion"
    known, clusters = usable & ~lines.pending, lines.clusters
    outcomes = (lines.known_events * known, (lines.cases - lines.known_events) * known)
    rarer = min(int(cases.sum()) if clusters is None else len(np.unique(clusters[cases > 0])) for cases in outcomes)
    if rarer * spec.split.fractions[2] >= policy.enough_events:
        return "random", "enough_events"
    return "cross_validation", "few_events"


def _divides_lines(method: str, lines: Lines) -> bool:
    return method == "random" and lines.count is not None and lines.groups is None


def split_of_lines(method: str, spec: Spec, lines: Lines) -> Ints:
    """Each line's split, as a position in SPLITS. It is −1 where there is none, or where its cases will be divided."""
    if method == "files":
        return splitting.by_source(lines.table)
    if method == "column":
        return splitting.by_column(lines.table, lines.wanted.column(spec.split.column or ""))
    if method == "date":
        return splitting.by_date(lines.dates, spec.split)
    if method == "random" and not _divides_lines(method, lines):
        return splitting.at_random(lines, spec.split, spec.seed)
    return np.full(len(lines.events), {"random": -1, "whole": SPLITS.index("test")}.get(method, 0))


def _in_order(dataset: Dataset) -> Cases:
    columns = (dataset.columns[name] for name in sorted(dataset.modelled, key=str.casefold))
    return in_canonical_order(dataset.cases.known, columns, dataset.groups)


def _cross_validated(reason: str, spec: Spec, dataset: Dataset) -> Design:
    cases, rng = _in_order(dataset), np.random.default_rng(spec.seed)
    folds = min(spec.split.cross_validation or FOLDS, most_folds(cases, dataset.groups))
    if folds < 2:
        message = (
            "cross-validation needs each outcome on two rows or groups at least. Supply more, or write split: none."
        )
        raise SpecError(message, "split", for_mail=message)
    repeats = next(times for rows, times in REPEATS_UP_TO_ROWS.items() if cases.uncertainty.draws <= rows)
    repeats = spec.split.repeats if spec.split.cross_validation else repeats
    return Design.cross_validated(
        reason, dataset.cases, [stratified_folds(cases, dataset.groups, folds, rng) for _ in range(repeats)]
    )


def _divided(spec: Spec, dataset: Dataset) -> dict[str, Cases]:
    """A random split of cases that are counted, or that were written out from counts."""
    known, shares = _in_order(dataset), np.cumsum(spec.split.fractions)
    counted = known if known.count is not None else known.with_counts(np.ones(len(known), dtype=int))
    parts = divide_counts(counted, shares, np.random.default_rng(spec.seed))
    splits: dict[str, Cases] = {
        name: known[part > 0] if known.count is None else known.with_counts(part)
        for name, part in zip(SPLITS, parts, strict=True)
        if part.any()
    }
    if dataset.cases.pending is not None and (last := next(reversed(splits), None)):
        splits[last] = Cases.joined([splits[last], dataset.cases[dataset.cases.pending]])
    return splits


def design_of(method: str, reason: str, spec: Spec, dataset: Dataset, split: Ints, last: str | None) -> Design:
    """`split` is that of each row. `last` is the last split that had rows, which counts even if all were dropped."""
    if method == "cross_validation":
        return _cross_validated(reason, spec, dataset)
    if (split < 0).all():
        return Design(method, reason, _divided(spec, dataset))
    parts: dict[str, Cases] = {name: dataset.cases[np.flatnonzero(split == code)] for code, name in enumerate(SPLITS)}
    last = "test" if spec.split.test_from else last
    splits = {name: cases for name, cases in parts.items() if len(cases) or name == last}
    return Design(method, reason, splits, resamples=spec.split.bootstrap or 0)
