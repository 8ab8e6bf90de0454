"""Look at the predictors on the train rows: identifiers, leaks, special codes and new categories."""

import re
from collections.abc import Collection

import numpy as np

from reportgen.core.dataset import FEWEST_NAMED, MAX_LEVELS, Category, Column, Dataset
from reportgen.core.findings import Evidence, Status
from reportgen.data.special_codes import special_codes
from reportgen.errors import InputError
from reportgen.stats import Bools, Ints, ratio
from reportgen.stats.discrimination import auc
from reportgen.stats.tally import Tally
from reportgen.support.threads import on_threads

LEAKING_AUC = 0.95
# With more categories than this, a column may name the people or accounts that its rows belong to.
MANY_LEVELS = 30
_PERSON_OR_KEY = re.compile(
    r"(?i)(^|[\W_])(id|key|no|nr|num|number|index|ref|name|address|e?mail|phone|iban|customer|client|borrower|patient)$"
    r"|^id([\W_]|$)|(?-i:[a-z](Id|ID|Name)$)"
)


def is_called_an_identifier(name: str) -> bool:
    return bool(_PERSON_OR_KEY.search(name))


def names_single_rows(column: Column) -> bool:
    """A text column in which most rows have a value of their own."""
    return isinstance(column, Category) and 2 * np.sum(column.counts() == 1) > np.sum(column.codes >= 0)


def is_identifier(name: str, column: Column) -> bool:
    """A text column that names rows, or the people and accounts that have a few rows each."""
    if not isinstance(column, Category):
        return False
    counts = column.counts()
    if np.count_nonzero(counts) <= MANY_LEVELS:
        return names_single_rows(column)
    addresses = np.mean([bool(re.fullmatch(r"\S+@\S+", level)) for level in column.levels[:100]]) > 0.5
    in_small_groups = 2 * counts[counts < FEWEST_NAMED].sum() > counts.sum()
    none_common = counts.max() < 0.03 * counts.sum()
    return bool(addresses or in_small_groups or (none_common and is_called_an_identifier(name)))


def check_level_count(name: str, column: Column) -> None:
    if isinstance(column, Category) and len(column.levels) > MAX_LEVELS:
        raise InputError(
            f"Column '{name}' has {len(column.levels):,} categories, and the limit is {MAX_LEVELS:,}. "
            "If it names rows or people, or holds dates, leave it out of the formula or list it under data.exclude."
        )


def lone_auc(column: Column, outcome: Bools) -> float:
    """How well one predictor alone ranks the outcome, in its better direction.

    A category scores as its event rate. Whether a value is missing counts too: that is a common way to leak.
    """
    if isinstance(column, Category):
        column = column.with_missing_level()
        column = ratio(column[outcome].counts(), column.counts())[column.codes]
    scores = [column]
    if (missing := np.isnan(column)).any():
        scores = [
            missing.astype(float),
            np.where(missing, np.quantile(column[~missing], 0.5) if not missing.all() else 0, column),
        ]
    return max(max(area, 1 - area) for area in (auc(Tally.of(score, outcome)) for score in scores))


def _find_new_levels(name: str, column: Category, train: Ints, evidence: Evidence) -> None:
    counts = column.counts()
    if len(unseen := np.flatnonzero((column[train].counts() == 0) & (counts > 0))) and len(train):
        levels, rows = (
            [column.levels[code] for code in unseen if counts[code] >= FEWEST_NAMED],
            int(counts[unseen].sum()),
        )
        status: Status = "warn" if rows > 0.05 * (len(column.codes) - len(train)) else "note"
        evidence.find("unseen_level", status, None, name, levels=levels, rare=len(unseen) - len(levels), rows=rows)


def screen(dataset: Dataset, fitted_on: Collection[str], points: Collection[str], evidence: Evidence) -> None:
    """`fitted_on` are the predictors of the models fitted here. `points` are scores that are no probabilities."""
    train = dataset.train
    outcome = dataset.outcome[train]

    def look_at(name: str) -> Evidence:
        own, column = Evidence(), dataset.observed[name]
        if not isinstance(column, Category) and (codes := special_codes(column)):
            own.find("special_code", "warn", None, name, codes=list(codes), rows=sum(codes.values()))
        if name in dataset.predictors:
            if (area := lone_auc(column[train], outcome)) >= LEAKING_AUC:
                own.find("leakage", "warn", variable=name, auc=area)
            own.tables.add("variables", variable=name, auc=area, **_summary(column[train]))
        if name in fitted_on and isinstance(filled := dataset.columns[name], Category):
            _find_new_levels(name, filled, train, own)
        return own

    for own in on_threads(look_at, dict.fromkeys([*dataset.predictors, *points]), len(train)):
        evidence.absorb(own)


def _summary(column: Column) -> dict[str, object]:
    if isinstance(column, Category):
        counts = column.counts()
        return {
            "type": "category",
            "missing": np.sum(column.codes < 0),
            "levels": np.count_nonzero(counts),
            "commonest": column.levels[np.argmax(counts)] if counts.max(initial=0) >= FEWEST_NAMED else None,
            "commonest_share": ratio(counts.max(initial=0), len(column.codes)),
        }
    known = column[~np.isnan(column)]
    # In units of a power of two near the largest value, so that no square overflows or vanishes.
    unit = np.ldexp(0.5, np.frexp(np.abs(known).max(initial=0))[1])
    mean, deviation = (
        (unit * (known / unit).mean(), unit * (known / unit).std(ddof=1)) if len(known) > 1 else (None, None)
    )
    return {"type": "number", "missing": len(column) - len(known), "mean": mean, "sd": deviation}
