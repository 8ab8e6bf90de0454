"""A confusion matrix with its rates and their intervals."""

from typing import Any

from reportgen.stats import ratio
from reportgen.stats.intervals import Estimate, wilson
from reportgen.stats.rates import Rates
from reportgen.stats.tally import Tally


def _at_odds_times(rate: Estimate, factor: float) -> Estimate:
    return Estimate(*(float(ratio(factor * bound, factor * bound + 1 - bound)) for bound in rate[:3]))


def calls(rates: Rates, event_weight: float) -> dict[str, Any]:
    """The columns of `Calls`. `event_weight` moves the predictive values to the declared prevalence."""
    precision, npv, cases = wilson(*rates.precision), wilson(*rates.npv), rates.sample.cases
    if event_weight != 1:
        precision, npv = _at_odds_times(precision, event_weight), _at_odds_times(npv, 1 / event_weight)
    weighted = {} if cases.weight is None else rates.cells()
    return (
        rates.cells(weighted=False)
        | {f"weighted_{cell}": cases.in_weight_units(total) for cell, total in weighted.items()}
        | wilson(*rates.sensitivity).columns("sensitivity")
        | wilson(*rates.specificity).columns("specificity")
        | precision.columns("precision")
        | npv.columns("npv")
        | wilson(*rates.accuracy).columns("accuracy")
        | wilson(*rates.flag_rate).columns("flag_rate")
    )


def event_weight(tally: Tally, prevalence: float | None) -> float:
    """The declared odds of an event over the sample's."""
    if prevalence is None:
        return 1.0
    return prevalence / (1 - prevalence) * tally.negatives / tally.positives if tally.has_both_classes else float("nan")
