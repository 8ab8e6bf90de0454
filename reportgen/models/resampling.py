"""Folds, resamples and class balancing. Each depends on what the rows hold, never on their order."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.dataset import Category, Dataset
from reportgen.models.base import Job, NotFitted
from reportgen.stats import Bools, Ints


def in_canonical_order(dataset: Dataset, rows: Ints) -> Ints:
    """Sorted by a hash of the rows' ranks, so that neither their order, their units nor the columns' order counts."""
    fingerprint = dataset.outcome[rows].astype(np.uint64)
    columns: list[Any] = [dataset.columns[name] for name in sorted(dataset.columns, key=str.casefold)]
    for whole in columns if dataset.groups is None else [*columns, dataset.groups]:
        column = whole[rows]
        ranks = column.codes if isinstance(column, Category) else np.unique(column, return_inverse=True)[1]
        fingerprint = pd.util.hash_array(fingerprint + pd.util.hash_array(ranks.astype(np.uint64) + np.uint64(1)))
    return rows[np.argsort(fingerprint, kind="stable")]


def on_rows(job: Job, rows: Ints) -> Job:
    return replace(job, rows=rows, weights=None, matrices={}, out_of_fold={})


def held_out_folds(job: Job) -> Iterator[Bools]:
    """Stratified folds of the job's rows. A group, or the copies of a resampled row, stay in one fold."""
    groups = job.rows if job.dataset.groups is None else job.dataset.groups[job.rows]
    unit = pd.factorize(groups)[0]
    has_event = np.bincount(unit, weights=job.outcome) > 0
    if (smaller := min(len(np.unique(unit[job.outcome])), len(np.unique(unit[~job.outcome])))) < 3:
        raise NotFitted("too_few_for_folds", rows=smaller)
    folds, order = (
        min(job.spec.cutoffs.folds, smaller),
        np.random.default_rng(job.spec.seed).permutation(len(has_event)),
    )
    fold = np.empty(len(order), dtype=int)
    fold[order[np.argsort(has_event[order], kind="stable")]] = np.arange(len(order)) % folds
    return (fold[unit] == index for index in range(folds))


def stratified_resample(dataset: Dataset, rows: Ints, rng: np.random.Generator) -> Ints:
    outcome = dataset.outcome[rows]
    return np.concatenate([rng.choice(part, len(part)) for part in (rows[outcome], rows[~outcome])])


def balanced(job: Job) -> Job:
    """The job with its two classes made equal, as the model asks."""
    if not (method := job.model.imbalance):
        return job
    outcome = job.outcome
    if method == "weights":
        return replace(job, weights=np.where(outcome, 0.5 / outcome.mean(), 0.5 / (1 - outcome.mean())))
    rng = np.random.default_rng(job.spec.seed)
    few, many = sorted((job.rows[outcome], job.rows[~outcome]), key=len)
    if method == "undersample":
        return on_rows(job, np.concatenate([few, rng.choice(many, len(few), replace=False)]))
    return on_rows(job, np.concatenate([job.rows, rng.choice(few, len(many) - len(few))]))
