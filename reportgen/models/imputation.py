"""Fill the predictors' gaps by chained equations, learning only from the fitting rows."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from reportgen.core.dataset import Category, is_missing
from reportgen.models.base import Job
from reportgen.stats import Floats, Ints, ratio

ROUNDS = 5
DONORS = 5
RIDGE = 1e-5
# A number with no more values than this is only ever given one of them.
FEW_VALUES = 10


class Regression(BaseEstimator):
    """Least squares. With a generator it draws instead, by predictive mean matching (Little 1988)."""

    def __init__(self, draws: Any = None) -> None:
        self.draws = draws

    def __sklearn_clone__(self) -> Self:
        """Every column draws from the one generator."""
        return type(self)(self.draws)

    def fit(self, x: Floats, y: Floats) -> Self:
        self.centre_, self.level_ = x.mean(axis=0), y.mean()
        x = x - self.centre_
        inverse = np.linalg.inv(x.T @ x + RIDGE * len(x) * np.eye(x.shape[1]))
        self.slopes_ = inverse @ (x.T @ y)
        if self.draws:
            order = np.argsort(fitted := x @ self.slopes_ + self.level_, kind="stable")
            self.fitted_, self.donors_ = fitted[order], y[order]
            spread = np.sqrt(np.sum((y - fitted) ** 2) / self.draws.chisquare(max(len(y) - x.shape[1] - 1, 1)))
            self.slopes_ = self.slopes_ + spread * np.linalg.cholesky(inverse) @ self.draws.normal(size=x.shape[1])
            self.level_ += spread / np.sqrt(len(y)) * self.draws.normal()
        return self

    def predict(self, x: Floats) -> Floats:
        expected = (x - self.centre_) @ self.slopes_ + self.level_
        if not self.draws:
            return expected
        nearest = self.fitted_[
            (np.searchsorted(self.fitted_, expected) - self.draws.integers(2, size=len(x))).clip(
                0, len(self.fitted_) - 1
            )
        ]
        # Among donors that are all alike, any one may give its value.
        low, high = (np.searchsorted(self.fitted_, nearest + side * 1e-9) for side in (-1, 1))
        wanting = np.maximum(DONORS - (high - low), 0) // 2
        return self.donors_[
            self.draws.integers(np.maximum(low - wanting, 0), np.minimum(high + wanting, len(self.donors_)))
        ]


class Coding:
    """A column as one standardised number. A category counts by its rank in event rate."""

    def __init__(self, name: str, job: Job) -> None:
        self.column = column = job.dataset.columns[name]
        if isinstance(column, Category):
            own = column[job.rows]
            seen = np.flatnonzero(own.counts())
            self.steps: Any = seen[np.argsort(ratio(own.counts(job.outcome), own.counts())[seen], kind="stable")]
            ranks = np.full(len(column.levels) + 1, np.nan)
            ranks[self.steps] = np.arange(len(seen))
            values = ranks[column.codes]
        else:
            distinct = np.unique(column[job.rows][~np.isnan(column[job.rows])])
            self.steps = distinct if 0 < len(distinct) <= FEW_VALUES else None
            values = column if self.steps is None else np.interp(column, distinct, np.arange(len(distinct)))
            values = np.where(np.isnan(column), np.nan, values)
        known = values[job.rows][~np.isnan(values[job.rows])]
        known = known if len(known) else np.zeros(1)
        self.ends, self.centre, self.unit = (known.min(), known.max()), known.mean(), known.std() or 1
        self.values = (values - self.centre) / self.unit

    def decoded(self, filled: Floats, rows: Ints, rounding: float) -> Any:
        """The values or codes of these rows. Between two steps, a value goes up where `rounding` takes it there."""
        own = self.column.codes[rows] if isinstance(self.column, Category) else self.column[rows]
        values = np.clip(filled * self.unit + self.centre, *self.ends)
        if self.steps is not None:
            values = self.steps[np.floor(values + rounding).astype(int)] if len(self.steps) else 0 * own
        return np.where(is_missing(self.column[rows]), values, own)


class Imputation:
    def __init__(self, job: Job) -> None:
        columns = job.dataset.columns
        names = sorted((name for name in job.dataset.predictors if name in job.dataset.modelled), key=str.casefold)
        self.job, self.codings = job, {name: Coding(name, job) for name in names if is_missing(columns[name]).any()}
        self.whole = [self._numbers(name) for name in names if name not in self.codings]
        self.has_gap = np.any([is_missing(columns[name]) for name in self.codings], axis=0)

    def _numbers(self, name: str) -> Any:
        """A whole column, as what gives its rows' values: flags for its commonest categories, or one number."""
        column = self.job.dataset.columns[name]
        if isinstance(column, Category):
            commonest = np.argsort(-column[self.job.rows].counts(), kind="stable")[1 : 1 + 2 * FEW_VALUES]
            return lambda rows: column.codes[rows] == commonest[:, None]
        values = Coding(name, self.job).values
        return lambda rows: values[None, rows]

    def _table(self, rows: Ints, *further: Any) -> Floats:
        parts = [[coding.values[rows] for coding in self.codings.values()], *(of(rows) for of in self.whole), *further]
        return np.concatenate([*parts, [np.zeros(len(rows))]]).T

    def _chained(self, regression: Regression, fitting: Floats, other: Floats | None = None) -> Floats:
        rounds = ROUNDS if len(self.codings) > 1 else 1
        imputer = IterativeImputer(
            regression, max_iter=rounds, tol=0, keep_empty_features=True, skip_complete=other is None
        )
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)
            return imputer.fit_transform(fitting) if other is None else imputer.fit(fitting).transform(other)

    def _decoded(self, table: Floats, rows: Ints, rounding: float) -> dict[str, Any]:
        return {
            name: each.decoded(table[:, at], rows, rounding) for at, (name, each) in enumerate(self.codings.items())
        }

    def for_fitting(self, times: int) -> Iterator[dict[str, Any]]:
        """Random draws for the fitting rows. They use the outcome, or every effect would be pulled towards none."""
        job, draws = self.job, Regression(np.random.default_rng(self.job.spec.seed))
        weights = [] if job.cases.weight is None else [[job.cases.weight / job.cases.weight.mean()]]
        table = self._table(job.rows, [job.outcome], *weights)
        return (self._decoded(self._chained(draws, table), job.rows, 0.5) for _ in range(times))

    def for_scoring(self, rows: Ints, times: int) -> Iterator[dict[str, Any]]:
        """Expected values, without the outcome. A value between two categories is shared between them."""
        table = self._chained(Regression(), self._table(self.job.rows), self._table(rows))
        return (self._decoded(table, rows, (step + 0.5) / times) for step in range(times))
