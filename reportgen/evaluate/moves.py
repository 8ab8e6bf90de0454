"""Whether the level, the ranking or the score has moved, and since when."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from reportgen.evaluate.study import ModelView
from reportgen.stats import Z95, Floats, ratio
from reportgen.stats.accounts import Quotient
from reportgen.stats.intervals import two_sided
from reportgen.stats.sample import Sample

LOG_ODDS_LIMIT = 15
# A move that no group accounts for has no other evidence behind it, so its test gets only this part of the level.
LONE_MOVE_PART = 0.2


@dataclass(frozen=True)
class Measure:
    name: str
    samples: dict[str, Sample]
    quotient: Callable[[Sample], Quotient]
    least_move: Callable[[Quotient], float]
    """From the baseline. It is half of what the policy calls material."""
    ideal: float | None = None
    _of_splits: dict[str, Quotient] = field(default_factory=dict)

    def of_split(self, split: str) -> Quotient:
        return self._of_splits.get(split) or self._of_splits.setdefault(split, self.quotient(self.samples[split]))

    def is_defined(self, sample: Sample) -> bool:
        return sample.cases.uncertainty.draws > 1 if self.name == "score" else sample.cases.rarer > 1


def score_values(view: ModelView, scores: Floats) -> Floats:
    """Log-odds, or a score's own points."""
    scale = view.scale
    return scale.finite_log_odds(scores, LOG_ODDS_LIMIT) if scale.is_probability else scale.shown(scores)


def _level_of(view: ModelView) -> Measure | None:
    forecaster, policy = view.forecaster, view.study.policy
    if not forecaster.scale.is_probability:
        return None
    return Measure(
        "observed_expected",
        {split: forecaster.for_calibration(split) for split in view.samples},
        lambda sample: Quotient.of_level(forecaster.scale.shown(sample.scores), sample.cases),
        lambda _: (policy.highest_level - policy.lowest_level) / 4,
        ideal=1,
    )


def measures_of(view: ModelView) -> list[Measure]:
    """A fitted model's train AUC is flattered, so it is no baseline."""
    policy = view.study.policy
    known = {split: s.known for split, s in view.samples.items() if split != "train" or not view.scores.fitted}

    def least_shift(before: Quotient) -> float:
        """A normal score that moves by d deviations has a PSI of about d²."""
        return math.sqrt(policy.material_psi * before.cases.mean((before.top - before.value) ** 2)) / 2

    return [
        *filter(None, [_level_of(view)]),
        Measure("auc", known, Quotient.of_auc, lambda _: policy.material_auc_drop / 2),
        Measure("score", view.samples, lambda s: Quotient.of_mean(score_values(view, s.scores), s.cases), least_shift),
    ]


@dataclass(frozen=True)
class Comparison:
    """A figure on the baseline rows and on the rows of now."""

    measure: Measure
    baseline: str
    """A split, or earlier for the periods before `since`."""
    since: str | None
    samples: tuple[Sample, Sample]
    before: Quotient
    now: Quotient
    onset_p: float = 0

    @property
    def change(self) -> float:
        return self.now.value - self.before.value

    @property
    def was_ideal(self) -> bool:
        """Within chance."""
        return bool(self.measure.ideal and abs(self.before.value - self.measure.ideal) < Z95 * self.before.error)

    @property
    def p_value(self) -> float:
        """Where the baseline agrees with the ideal, its own noise need not count."""
        before, now, ideal = self.before, self.now, self.measure.ideal
        z = abs(float(ratio(self.change, math.hypot(before.error, now.error))))
        if ideal and self.was_ideal:
            z = max(z, float(ratio(np.sign(self.change) * (now.value - ideal), now.error)))
        return max(two_sided(z), self.onset_p)

    @property
    def is_small(self) -> bool:
        return abs(self.change) < self.measure.least_move(self.before)

    def has_moved(self, level: float) -> bool:
        return self.p_value < level and not self.is_small


def _onset(view: ModelView, measure: Measure, sample: Sample, whole: Quotient) -> tuple[int, float] | None:
    """The period from which the figure differs most clearly from the periods before, and the p-value of that search."""
    if (column := view.study.period_column) is None:
        return None
    # Rows without a date have the first code, and count as earlier.
    codes, width = column.codes[sample.cases.rows] + 1, len(column.levels) + 1
    starts = np.flatnonzero(np.bincount(codes, minlength=width)[1:])[1:] + 1
    worth = sample.cases.uncertainty.draws if measure.name == "score" else sample.cases.effective_rarer
    parts = whole.by_level(codes, width).parts(np.arange(width) >= starts[:, None], worth)
    usable = parts.evidence >= view.study.policy.group_events
    z = np.where(usable, np.nan_to_num(np.abs(ratio(whole.gap(parts), np.sqrt(parts.variance)))), 0)
    if not usable.any() or (p_value := float(2 * usable.sum() * ndtr(-z.max()))) >= view.study.policy.alpha:
        return None
    return int(starts[z.argmax()]) - 1, p_value


def comparison_of(view: ModelView, measure: Measure) -> Comparison | None:
    """The latest periods, where they stand out and have moved further than the whole split has."""
    split = view.study.design.assessed_on
    if split not in measure.samples or not measure.is_defined(sample := measure.samples[split]):
        return None
    earlier = (name for name, other in measure.samples.items() if name != split and measure.is_defined(other))
    baseline, whole, found = next(earlier, None), measure.of_split(split), []
    if baseline:
        before, base = measure.of_split(baseline), measure.samples[baseline]
        found.append(Comparison(measure, baseline, None, (base, sample), before, whole))
    if (column := view.study.period_column) and (onset := _onset(view, measure, sample, whole)):
        is_recent = column.codes[sample.cases.rows] >= onset[0]
        sides = base if baseline else sample[~is_recent], sample[is_recent]
        is_clear = not baseline or onset[1] < LONE_MOVE_PART * view.study.policy.alpha
        if is_clear and all(map(measure.is_defined, sides)):
            quotients = before if baseline else measure.quotient(sides[0]), measure.quotient(sides[1])
            found.append(
                Comparison(measure, baseline or "earlier", column.levels[onset[0]], sides, *quotients, onset[1])
            )
    return max((each for each in found if math.isfinite(each.change)), key=lambda each: abs(each.change), default=None)
