"""What every topic is given: the study as a whole, and one model's view of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from propcache import cached_property
from scipy.special import logit

from reportgen.core.dataset import Category, Dataset
from reportgen.core.design import Design
from reportgen.core.scores import Scale, Scores
from reportgen.evaluate.choosing import Choice
from reportgen.evaluate.groups import Group, groups_of, periods_of
from reportgen.spec.cutoffs import CutoffRequest
from reportgen.spec.models import ModelSpec
from reportgen.spec.policy import Policy
from reportgen.spec.schema import Spec
from reportgen.stats.calibration import Forecasts
from reportgen.stats.sample import Sample

Found = TypeVar("Found")


@dataclass
class Study:
    spec: Spec
    policy: Policy
    dataset: Dataset
    design: Design
    _found: dict[str, Any] = field(default_factory=dict)
    _turns: dict[str, Lock] = field(default_factory=dict)

    def once(self, key: str, find: Callable[[], Found]) -> Found:
        """What all the models share is found once, under this key."""
        with self._turns.setdefault(key, Lock()):
            if key not in self._found:
                self._found[key] = find()
        return self._found[key]

    def share_with(self, other: "Study", *kinds: str) -> None:
        """Take over what another has found, of kinds that must not change with the rows."""
        self._found |= {key: found for key, found in other._found.items() if key.startswith(kinds)}

    def groups(self, key: str, column: Category, pool: bool = False) -> dict[str, list[Group]]:
        """Each split's cases by the levels of a column."""
        splits = self.design.splits.items()
        return self.once(key, lambda: {split: groups_of(column, cases, pool) for split, cases in splits})

    @property
    def inputs(self) -> list[str]:
        """The predictors and the watched variables."""
        return list(dict.fromkeys([*self.dataset.predictors, *map(self.dataset.name, self.spec.stability.variables)]))

    @property
    def period_column(self) -> Category | None:
        dates = self.dataset.dates
        return None if dates is None else self.once("dates", lambda: periods_of(dates, self.spec.stability.period))

    @property
    def periods(self) -> dict[str, list[Group]]:
        """By split. Empty without dates."""
        return {} if self.period_column is None else self.groups("periods", self.period_column)


@dataclass
class ModelView:
    name: str
    study: Study
    scores: Scores
    choices: list[Choice]
    """The cutoffs that exist."""

    @property
    def model(self) -> ModelSpec:
        return self.study.spec.models[self.name]

    @property
    def scale(self) -> Scale:
        return self.scores.scale

    @property
    def samples(self) -> dict[str, Sample]:
        return self.scores.samples

    @property
    def prevalence(self) -> float | None:
        return self.study.spec.cutoffs.prevalence

    @cached_property
    def forecaster(self) -> "ModelView":
        """The view whose scores are judged on calibration: this one, unless the probability has a column of its own."""
        return ModelView(self.name, self.study, given, []) if (given := self.scores.probabilities) else self

    @property
    def requests(self) -> list[CutoffRequest]:
        return self.study.spec.cutoffs.requests(self.scale.is_probability, self.model.cutoff)

    def sample_of(self, split: str, group: Group) -> Sample:
        return Sample(self.samples[split].scores[group.at], group.cases)

    @cached_property
    def _in_population(self) -> dict[str, Sample]:
        """A given probability speaks of the population. One that is fitted here speaks of the sample."""
        if self.scores.fitted or self.prevalence is None:
            return {}
        return {split: Sample(s.scores, s.cases.at_prevalence(self.prevalence)) for split, s in self.samples.items()}

    def for_calibration(self, split: str, group: Group | None = None, sample: Sample | None = None) -> Sample:
        """The cases with an outcome, weighted as the probabilities assume. `sample` is the group's, if at hand."""
        if not self._in_population:
            return (sample or (self.sample_of(split, group) if group else self.samples[split])).known
        return (
            self._in_population[split][group.at].known if group else self.samples[split].at_prevalence(self.prevalence)
        )

    @property
    def to_prevalence(self) -> float:
        """What to add to the log-odds so that they speak of the population, as those of a given probability do."""
        if not (self.scores.fitted and self.prevalence):
            return 0
        fitting = self.study.design.fitting
        return float(logit(self.prevalence) - logit(0.5 if self.model.imbalance else fitting.mean(fitting.outcome)))

    def mean_probability(self, sample: Sample) -> float:
        return sample.cases.mean(self.scale.shown(sample.scores)) if self.scale.is_probability else np.nan

    def forecasts(self, sample: Sample) -> Forecasts:
        """Without probabilities, every figure that needs them is undefined."""
        values = sample.tally.values
        if not self.scale.is_probability:
            return Forecasts(sample, np.full_like(values, np.nan), np.full_like(values, np.nan))
        return Forecasts(sample, self.scale.shown(values), self.scale.log_odds(values))
