"""The registry of cutoff criteria. The names are those of R's OptimalCutpoints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from reportgen.stats import ratio
from reportgen.stats.confusion import Confusion
from reportgen.stats.goals import BestAtCorner, Falling, Measure, Nearest, Rising, Rule
from reportgen.support.labels import squash

SE, SP, PPV, NPV = (Rising(attrgetter(name)) for name in ("se", "sp", "ppv", "npv"))


@dataclass(frozen=True)
class Criterion:
    name: str
    chooses: str
    """Completes "the cutoff with …". Parameters stand in braces."""
    rule: Callable[..., Rule]
    defaults: dict[str, float | None] = field(default_factory=dict)
    """None marks a required parameter."""
    shares: bool = True
    """Whether its parameters lie between 0 and 1."""
    needs_probability: bool = False
    by_exposure: bool = False


def _best(measure: Measure, *then: Rising) -> Callable[[], Rule]:
    return lambda: Rule([Rising(measure), *then])


def _least(measure: Measure, *then: Rising) -> Callable[[], Rule]:
    return lambda: Rule([Falling(measure), *then])


def _at_least(rate: Rising, value: float) -> Rising:
    return Rising(lambda c: rate.value(c) - value)


def _floor(held: Rising, raised: Rising) -> Callable[[float], Rule]:
    return lambda value: Rule([raised, held], [_at_least(held, value)])


def _floors(first: Rising, first_value: float, second: Rising, second_value: float) -> Rule:
    return Rule([first, second], [_at_least(first, first_value), _at_least(second, second_value)])


def _target(aimed: Rising, then: Rising) -> Callable[[float], Rule]:
    return lambda value: Rule([Nearest(aimed.measure, lambda _: value), then])


def _target_ratio(measure: Measure) -> Callable[[float], Rule]:
    return lambda value: Rule([Nearest(lambda c: measure(c) / value, lambda _: 1)])


def _equal(first: str, second: str) -> Callable[[], Rule]:
    return lambda: Rule([Nearest(attrgetter(first), attrgetter(second))])


def _youden() -> Rule:
    return Rule([Rising(lambda c: c.se + c.sp - 1)], cost_ratio=lambda share: (1 - share) / share)


def _efficiency() -> Rule:
    return Rule([Rising(lambda c: (c.population.tp + c.population.tn) / c.n)], cost_ratio=lambda _: 1)


def _cost(cost_fn: float, cost_fp: float) -> Rule:
    def cost(c: Confusion) -> Any:
        return (cost_fn * c.population.fn + cost_fp * c.population.fp) / (c.n * max(cost_fn, cost_fp))

    return Rule([Falling(cost)], cost_ratio=lambda _: cost_fn / cost_fp)


def _profit(gain: float = 1, loss: float = 1) -> Rule:
    """For each unit of exposure."""
    goal = Rising(lambda c: (gain * c.population.tn - loss * c.population.fn) / (c.n * max(gain, loss, 1)))
    return Rule([goal], cost_ratio=lambda _: loss / gain)


def _cost_benefit(value: float) -> Rule:
    goal = Rising(lambda c: c.se - value * (1 - c.prevalence) / c.prevalence * c.fp / c.negatives)
    return Rule([goal], cost_ratio=lambda _: 1 / value)


def _odds_ratio(c: Confusion) -> Any:
    tp, tn, fp, fn = (np.maximum(cell, 0.5 * c.case_weight) for cell in (c.tp, c.tn, c.fp, c.fn))
    return tp * tn / (fp * fn)


def _determinant(c: Confusion) -> Any:
    return 1.0 * c.negatives * c.tp - 1.0 * c.positives * c.fp


def _margins(c: Confusion) -> Any:
    return 1.0 * c.positives * c.negatives * (c.tp + c.fp) * (c.tn + c.fn)


def _kappa(counts: Confusion) -> Any:
    c = counts.population
    return ratio(2 * _determinant(c), (c.tp + c.fp) * c.negatives + (c.tn + c.fn) * c.positives)


def _matthews(counts: Confusion) -> Any:
    return ratio(_determinant(counts.population), np.sqrt(_margins(counts.population)))


def _yates(c: Confusion) -> Any:
    return ratio(
        c.n * np.maximum(np.abs(_determinant(c)) - c.n * c.case_weight / 2, 0) ** 2, _margins(c) * c.case_weight
    )


def _f_score(beta: float) -> Rule:
    def score(counts: Confusion) -> Any:
        c = counts.population
        return (1 + beta**2) * c.tp / (beta**2 * c.positives + c.tp + c.fp)

    return Rule([Rising(score)])


def _flag_rate(value: float) -> Rule:
    return Rule([BestAtCorner(attrgetter("flag_rate"))], [BestAtCorner(lambda c: value - c.flag_rate)])


def _distance(first: Any, second: Any) -> Any:
    return np.sqrt((1 - first) ** 2 + (1 - second) ** 2)


_CORNER = "the least distance from the ROC curve's top left corner"
_VALUE: dict[str, float | None] = {"value": 0.85}

# fmt: off
CRITERIA = (
    Criterion("Youden", "the highest sensitivity + specificity − 1", _youden),
    Criterion("MaxEfficiency", "the highest accuracy", _efficiency),
    Criterion("closest-point", _CORNER, _least(lambda c: _distance(c.se, c.sp))),
    Criterion("ROC01", _CORNER, _least(lambda c: _distance(c.se, c.sp))),
    Criterion("MCT", "the lowest total cost, at {cost_fn} a miss and {cost_fp} a false alarm",
              _cost, {"cost_fn": 1, "cost_fp": 1}, shares=False),
    Criterion("CB", "the most benefit, where a false alarm costs {value} times what a catch gains",
              _cost_benefit, {"value": 1}, shares=False),
    Criterion("MinValueSe", "the highest specificity at a sensitivity of at least {value}", _floor(SE, SP), _VALUE),
    Criterion("MinValueSp", "the highest sensitivity at a specificity of at least {value}", _floor(SP, SE), _VALUE),
    Criterion("MinValueSpSe",
              "the highest specificity, given sensitivity of at least {sensitivity} and specificity of {specificity}",
              lambda sensitivity, specificity: _floors(SP, specificity, SE, sensitivity),
              {"sensitivity": 0.85, "specificity": 0.85}),
    Criterion("ValueSe", "the sensitivity nearest to {value}", _target(SE, SP), _VALUE),
    Criterion("ValueSp", "the specificity nearest to {value}", _target(SP, SE), _VALUE),
    Criterion("MaxSe", "the highest sensitivity", _best(SE.measure, SP)),
    Criterion("MaxSp", "the highest specificity", _best(SP.measure, SE)),
    Criterion("MaxSpSe", "the highest minimum of sensitivity and specificity", _best(lambda c: np.minimum(c.se, c.sp))),
    Criterion("MaxProdSpSe", "the highest product of sensitivity and specificity", _best(lambda c: c.se * c.sp)),
    Criterion("SpEqualSe", "the smallest gap between sensitivity and specificity", _equal("se", "sp")),
    Criterion("Minimax", "the fewest errors of the commoner kind",
              _least(lambda c: np.maximum(c.population.fn, c.population.fp) / c.n, SP, SE)),
    Criterion("MaxDOR", "the highest diagnostic odds ratio", _best(_odds_ratio)),
    Criterion("MaxKappa", "the highest Cohen's kappa", lambda: Rule([BestAtCorner(_kappa)])),
    Criterion("MinValuePPV", "the highest NPV at a precision of at least {value}", _floor(PPV, NPV), _VALUE),
    Criterion("MinValueNPV", "the highest precision at an NPV of at least {value}", _floor(NPV, PPV), _VALUE),
    Criterion("MinValueNPVPPV", "the highest NPV, given NPV of at least {npv} and precision of {ppv}",
              lambda npv, ppv: _floors(NPV, npv, PPV, ppv), {"npv": 0.85, "ppv": 0.85}),
    Criterion("ValuePPV", "the precision nearest to {value}", _target(PPV, NPV), _VALUE),
    Criterion("ValueNPV", "the NPV nearest to {value}", _target(NPV, PPV), _VALUE),
    Criterion("PROC01", "the least distance from perfect precision and NPV", _least(lambda c: _distance(c.ppv, c.npv))),
    Criterion("NPVEqualPPV", "the smallest gap between NPV and precision", _equal("npv", "ppv")),
    Criterion("MaxNPVPPV", "the highest minimum of NPV and precision", _best(lambda c: np.minimum(c.npv, c.ppv))),
    Criterion("MaxSumNPVPPV", "the highest sum of NPV and precision", _best(lambda c: c.npv + c.ppv)),
    Criterion("MaxProdNPVPPV", "the highest product of NPV and precision", _best(lambda c: c.npv * c.ppv)),
    Criterion("ValueDLR.Positive", "the positive likelihood ratio nearest to {value}",
              _target_ratio(lambda c: ratio(c.se, c.fp / c.negatives)), {"value": 2}, shares=False),
    Criterion("ValueDLR.Negative", "the negative likelihood ratio nearest to {value}",
              _target_ratio(lambda c: ratio(c.fn / c.positives, c.sp)), {"value": 0.5}, shares=False),
    Criterion("MinPvalue", "the highest chi-square, with Yates' correction", lambda: Rule([BestAtCorner(_yates)])),
    Criterion("PrevalenceMatching", "the share called positive nearest to the prevalence",
              _equal("flag_rate", "prevalence")),
    Criterion("ObservedPrev", "the probability nearest to the prevalence",
              _equal("probability", "prevalence"), needs_probability=True),
    Criterion("MeanPrev", "the probability nearest to the mean probability",
              _equal("probability", "mean_probability"), needs_probability=True),
    Criterion("F1", "the highest F-score, with beta {beta}", _f_score, {"beta": 1}, shares=False),
    Criterion("MCC", "the highest Matthews correlation", _best(_matthews)),
    Criterion("FlagRate", "the most rows called positive, up to a share of {value}", _flag_rate, {"value": None}),
    Criterion("MaxProfit", "the highest profit, by the declared decision",
              _profit, by_exposure=True),
)
# fmt: on

_BY_NAME = {squash(criterion.name): criterion for criterion in CRITERIA}


def find_criterion(name: str) -> Criterion | None:
    return _BY_NAME.get(squash(name))


def criteria_table() -> list[tuple[str, str, str]]:
    """Name, meaning and parameters, for the command and the manual."""
    return [
        (
            criterion.name,
            criterion.chooses.format(**{name: f"`{name}`" for name in criterion.defaults})
            + " (probabilities only)" * criterion.needs_probability,
            ", ".join(
                f"{name}: {'required' if value is None else value}" for name, value in criterion.defaults.items()
            ),
        )
        for criterion in CRITERIA
    ]
