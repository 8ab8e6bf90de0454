"""What every model family takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from propcache import cached_property

from reportgen.core.dataset import Category, Column, Dataset
from reportgen.core.findings import Evidence
from reportgen.core.resampling import Fold, in_canonical_order, most_folds, stratified_folds
from reportgen.core.scores import Scale
from reportgen.spec.models import ModelSpec
from reportgen.spec.schema import Spec
from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.cases import Cases
from reportgen.stats.sample import Sample
from reportgen.support.progress import log
from reportgen.support.threads import on_threads

SCORING_BLOCK = 20_000

Replaced = tuple[str, Ints] | None
"""A term, and the rows that lend it their values."""


class NotFitted(Exception):
    """This model cannot be fitted, and the others go on. `case` picks the wording of the finding."""

    def __init__(self, case: str, variable: str | None = None, **facts: Any) -> None:
        super().__init__(case)
        self.case, self.variable, self.facts = case, variable, facts

    def report(self, model: str, evidence: Evidence) -> None:
        if self.__cause__:
            log.warning("%s failed: %s", model, " ".join(str(self.__cause__).split())[:500])
        evidence.find("not_fitted", "warn", model, self.variable, case=self.case, **self.facts)


class Filled(dict[str, Column]):
    """The dataset's columns with their gaps filled, by what these cases alone hold."""

    def __init__(self, dataset: Dataset, cases: Cases) -> None:
        self.dataset, self.cases = dataset, cases

    def __missing__(self, name: str) -> Column:
        column = self.dataset.columns[name]
        if isinstance(column, Category):
            column = column.with_missing_level()
        elif (gaps := np.isnan(column)).any():
            # A column without a value among these cases becomes constant, and the fit leaves it out.
            column = np.where(gaps, np.nan_to_num(self.cases.median(column[self.cases.rows])), column)
        return self.setdefault(name, column)


@dataclass(frozen=True)
class Job:
    """One fit of one model: on the train cases, on a fold of them, or on a resample."""

    name: str
    spec: Spec
    dataset: Dataset
    cases: Cases
    columns: Filled
    train_size: float
    """Of the final fit. A learner's defaults suit that, and are the same in every fold."""
    balance: Floats | None = None
    """Factors that make the two classes equal. They are no sampling weights, and describe no population."""
    matrices: dict[Any, Any] = field(default_factory=dict)
    """The latest model matrix on these cases, which the next model may share."""
    out_of_fold: dict[str, Sample] = field(default_factory=dict)
    """By model, so that a stack does not compute its members' again."""
    is_final: bool = True
    """False on a fold or a resample."""

    @classmethod
    def of(cls, name: str, spec: Spec, dataset: Dataset, cases: Cases) -> Self:
        return cls(name, spec, dataset, cases, Filled(dataset, cases), cases.number())

    def on(self, cases: Cases) -> Self:
        """The same fit on other cases. Nothing that was learnt from these carries over."""
        return replace(
            self,
            cases=cases,
            columns=Filled(self.dataset, cases),
            balance=None,
            matrices={},
            out_of_fold={},
            is_final=False,
        )

    @property
    def model(self) -> ModelSpec:
        return self.spec.models[self.name]

    @property
    def imputes(self) -> bool:
        return self.model.kind == "logit" and self.spec.data.missing == "multiple"

    @property
    def rows(self) -> Ints:
        return self.cases.rows

    @property
    def outcome(self) -> Bools:
        return self.cases.outcome

    @cached_property
    def weights(self) -> Any:
        """What each row counts for in the likelihood, where a case counts 1 on average. None where each row does."""
        cases = self.cases
        weights = cases.mass if cases.weight is None else cases.mass * (cases.number() / cases.total())
        return weights if self.balance is None else self.balance if weights is None else weights * self.balance

    @property
    def row_weights(self) -> Any:
        return 1.0 if self.weights is None else self.weights

    def in_order(self, cases: Cases) -> Cases:
        names = sorted(self.dataset.modelled, key=str.casefold)
        return in_canonical_order(cases, (self.columns[name] for name in names), self.dataset.groups)

    def folds(self) -> list[Fold]:
        if (most := most_folds(self.cases, self.dataset.groups)) < 3:
            raise NotFitted("too_few_for_folds", rows=most)
        folds, rng = min(self.spec.cutoffs.folds, most), np.random.default_rng(self.spec.seed)
        return stratified_folds(self.cases, self.dataset.groups, folds, rng)


@dataclass(frozen=True)
class Fitted:
    score: Callable[[Ints], Floats]
    scale: Scale
    describe: Callable[[Evidence], None]
    """Adds the model's own tables and findings. Fits on folds and resamples are never described."""
    parameters: float | None = None
    terms: list[str] = field(default_factory=list)
    score_shuffled: Callable[[Ints, Replaced], Floats] | None = None
    """Given by a model that has no coefficients to show, for the importance of its terms."""
    runs_off: Callable[[Ints], Bools] | None = None
    """Given under separation: whether each row's log-odds grow without limit as the fit goes on."""
    mean_terms: Callable[[Cases], dict[str, float]] | None = None
    """Given by a linear model: each term's part of the mean log-odds."""
    to_log_odds: Callable[[Floats], Floats] | None = None
    """Given where points stand for log-odds. It is the same in every fit."""

    def sample(self, cases: Cases) -> Sample:
        return Sample(self.score(cases.rows) if len(cases) else np.empty(0), cases)


def in_blocks(score: Callable[[Ints], Floats], threaded: bool = True) -> Callable[[Ints], Floats]:
    """Score without ever holding the design matrix of all rows."""

    def all_blocks(rows: Ints) -> Floats:
        blocks = np.split(rows, range(SCORING_BLOCK, len(rows), SCORING_BLOCK))
        return np.concatenate(on_threads(score, blocks, len(rows) if threaded else 0))

    return all_blocks
