"""The table of predictors that the caller's estimator is given."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from reportgen.core.dataset import Category, Column, as_category, is_missing
from reportgen.models.base import Job, Replaced
from reportgen.stats import Ints
from reportgen.support import labels
from reportgen.support.supplied import feature_names

Features = Callable[[Ints, Replaced], Any]


def _parts(value: Any) -> Iterator[Any]:
    """Every estimator inside one, however it is wrapped."""
    if isinstance(value, BaseEstimator):
        yield value
        yield from _parts(list(vars(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item)
    elif hasattr(value, "estimator"):
        yield from _parts(value.estimator)


def encodes_text(estimator: Any) -> bool:
    parts = list(_parts(estimator))
    return any(hasattr(part, "transformers") or re.search("(?<!Label)Encoder", type(part).__name__) for part in parts)


def _known_spellings(estimator: Any, name: str) -> dict[str, Any]:
    """A fitted encoder would silently ignore a category that is spelt in any other way."""
    for part in _parts(estimator):
        for column, known in zip(
            getattr(part, "feature_names_in_", ()), getattr(part, "categories_", ()), strict=False
        ):
            if labels.key(column) == labels.key(name):
                return {labels.key(str(value)): value for value in known}
    return {}


def _as_series(column: Column, name: str, job: Job) -> pd.Series:
    """A column that was read from a file, in the form that the estimator is likeliest to know."""
    known = _known_spellings(job.model.estimator, name)
    if not (known or isinstance(column, Category)):
        return pd.Series(column)
    column = as_category(column)
    if flags := set(map(labels.key, column.levels)) <= {"true", "false"}:
        known = {"true": True, "false": False} | known
    values = pd.Series([known.get(labels.key(level), level) for level in column.levels]).reindex(column.codes)
    return values.reset_index(drop=True).astype(
        values.dtype if flags or encodes_text(job.model.estimator) else "category"
    )


def _filled(own: Any, filled: pd.Series, gaps: Any) -> Any:
    """The caller's values with the spec's fillings."""
    values = pd.Series(own.to_numpy()).astype(object).mask(gaps, filled.astype(object)).infer_objects()
    if isinstance(own, pd.Series):
        return values.astype("category") if own.dtype == "category" else values
    return type(own)(values.tolist(), strict=False)


def table_of(job: Job, names: list[str], fill_gaps: bool) -> Features:
    """The caller's own columns, with their names and types, in a frame of the caller's own library."""
    dataset, estimator, frame = job.dataset, job.model.estimator, job.dataset.frame
    known = feature_names(estimator, dataset.columns)
    titles = {labels.key(str(title)): title for title in (known or () if frame is None else frame.columns)}
    series = {}
    for name in names:
        title = titles.get(labels.key(name), name)
        column = job.columns[name] if fill_gaps else dataset.columns[name]
        if frame is None:
            series[name] = title, _as_series(column, name, job)
            continue
        own, gaps = _take(frame[title], dataset.source_rows), is_missing(dataset.columns[name])
        series[name] = title, _filled(own, _as_series(column, name, job), gaps) if fill_gaps and gaps.any() else own
    unnamed = known is None and not job.model.is_trained_here

    def features(rows: Ints, replaced: Replaced) -> Any:
        taken = dict.fromkeys(names, rows) | dict([replaced] if replaced else [])
        columns = {title: _take(values, taken[name]) for name, (title, values) in series.items()}
        table = pd.DataFrame(columns) if frame is None or isinstance(frame, pd.DataFrame) else type(frame)(columns)
        return np.asarray(table) if unnamed else table

    return features


def _take(values: Any, rows: Ints) -> Any:
    return values.take(rows).reset_index(drop=True) if isinstance(values, pd.Series) else values[rows]
