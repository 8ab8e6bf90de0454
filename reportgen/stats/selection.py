"""The one place that turns a rule into a cutoff. It owns constraints, undefined values and ties."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.confusion import Confusion
from reportgen.stats.goals import Goal, Rule
from reportgen.stats.sample import Sample
from reportgen.stats.tally import Tally

# Above the rounding error of any goal, and below the smallest real step of Youden's index on 30 million rows.
NOISE = 4e-15


def noise(value: Any) -> Any:
    return NOISE * np.clip(np.abs(value), 1, 1e300)


def keys(rule: Rule, evaluate: Callable[[Goal], Any]) -> list[Floats]:
    """The goals in order. The first is −inf where a constraint is broken."""
    first, *rest = (evaluate(goal) for goal in rule.goals)
    for need in rule.needs:
        first = np.where(evaluate(need) < -NOISE, -np.inf, first)
    return [first, *rest]


def values_at(rule: Rule, counts: Confusion) -> list[Floats]:
    """As `keys`, and also −inf where anything is undefined."""
    first, *rest = found = keys(rule, lambda goal: goal.value(counts))
    return [np.where(np.isnan(sum(found)), -np.inf, first), *rest]


def leaders(ranking: list[Floats], group: Ints, groups: int) -> Ints:
    """The entries that are best in their group, ties included."""
    kept = np.flatnonzero(ranking[0] > -np.inf)
    for key in ranking:
        best, values, owners = np.full(groups, -np.inf), key[kept], group[kept]
        np.maximum.at(best, owners, values)
        kept = kept[values >= (best - noise(best))[owners]]
    return kept


def beats(challenger: list[Any], holder: list[Any]) -> Bools:
    """Whether the first keys rank above the second. An undefined challenger is given the benefit of the doubt."""
    wins, level = np.False_, np.True_
    for ours, theirs in zip(challenger, holder, strict=True):
        margin = noise(theirs)
        wins = wins | (level & ~(ours <= theirs + margin))
        level = level & (ours >= theirs - margin)
    return np.asarray(wins & (challenger[0] != -np.inf))


@dataclass(frozen=True)
class Chooser:
    rule: Rule
    prevalence: float | None = None
    to_probability: Callable[[Floats], Floats] | None = None
    """Given only for a rule that looks at the score itself."""
    weigh: Callable[[Sample], Sample] | None = None
    """Given for a rule that counts amounts, not cases."""

    def counted(self, sample: Sample) -> Sample:
        return self.weigh(sample) if self.weigh else sample

    def counts(self, tally: Tally, positions: Any = slice(1, None)) -> Confusion:
        """The confusion matrices at these positions; by default at every candidate."""
        probability = mean = None
        if self.to_probability:
            probabilities = self.to_probability(tally.values)
            probability = np.concatenate([[np.nan], probabilities])[positions]
            mean = float(tally.rows @ probabilities) / tally.n
        tp, fp = tally.tp[positions], tally.fp[positions]
        return Confusion(
            tp, fp, tally.positives, tally.negatives, self.prevalence, probability, mean, tally.case_weight
        )

    def best(self, tally: Tally) -> Floats:
        """The equally good cutoffs, highest first. Empty where no candidate qualifies."""
        ranking = values_at(self.rule, self.counts(tally))
        return tally.values[leaders(ranking, np.zeros(len(tally.values), dtype=np.intp), 1)]

    def gains_nothing(self, tally: Tally, cutoff: float) -> bool:
        """Whether calling every row negative is at least as good, by this rule."""
        chosen, nobody = (values_at(self.rule, self.counts(tally, [at])) for at in (tally.position(cutoff), 0))
        return not beats(chosen, nobody)[0]
