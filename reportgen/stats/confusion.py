"""Confusion matrices at many cutoffs at once, and the rates that criteria are written in."""

from dataclasses import dataclass
from typing import Any, Self

from propcache import cached_property

from reportgen.stats import ratio


@dataclass(frozen=True)
class Confusion:
    tp: Any
    fp: Any
    positives: Any
    negatives: Any
    declared_prevalence: float | None = None
    probability: Any = None
    """The cutoffs as probabilities, for the criteria that look at the score itself."""
    mean_probability: Any = None
    case_weight: float = 1
    """The weight of one case, for the criteria that correct a count by half a case."""

    @property
    def fn(self) -> Any:
        return self.positives - self.tp

    @property
    def tn(self) -> Any:
        return self.negatives - self.fp

    @property
    def n(self) -> Any:
        return self.positives + self.negatives

    @property
    def se(self) -> Any:
        return self.tp / self.positives

    @property
    def sp(self) -> Any:
        return self.tn / self.negatives

    @property
    def prevalence(self) -> Any:
        return self.declared_prevalence or self.positives / self.n

    @property
    def population(self) -> Self:
        """The same rates, with the classes weighted to the declared prevalence."""
        return self if self.declared_prevalence is None else self._reweighted

    @cached_property
    def _reweighted(self) -> Self:
        positives, negatives = self.prevalence * self.n, (1 - self.prevalence) * self.n
        return type(self)(self.se * positives, self.fp / self.negatives * negatives, positives, negatives)

    @property
    def ppv(self) -> Any:
        return ratio(self.population.tp, self.population.tp + self.population.fp)

    @property
    def npv(self) -> Any:
        return ratio(self.population.tn, self.population.tn + self.population.fn)

    @property
    def flag_rate(self) -> Any:
        return (self.population.tp + self.population.fp) / self.n
