"""Write a cutoff with few digits, yet so that those digits give the same confusion matrices."""

from decimal import ROUND_FLOOR, Context, Decimal
from typing import NamedTuple

from reportgen.core.scores import Scale

MOST_PROBABILITY_DIGITS = 10
LOG_ODDS_LIMIT = 14


class Printed(NamedTuple):
    text: str
    as_log_odds: bool
    value: float
    """What the text means, on the model's own scale."""


def _floor(value: float, digits: int) -> Decimal:
    return Context(prec=digits, rounding=ROUND_FLOOR).create_decimal(repr(float(value)))


def _text(number: Decimal) -> str:
    return format((number + 0).normalize(), "f" if -12 < number.adjusted() < 15 else "e")


def printed(scale: Scale, cutoff: float, next_below: float, fewest: int) -> Printed:
    """Round down to `fewest` digits, or to more where that would reach the next score."""
    if scale is Scale.LOG_ODDS and abs(cutoff) < LOG_ODDS_LIMIT:
        for digits in range(fewest, MOST_PROBABILITY_DIGITS + 1):
            number = _floor(scale.shown(cutoff), digits)
            value = float(scale.from_shown(float(number)))
            if max(next_below, cutoff - 0.02) + 2e-12 < value <= cutoff:
                return Printed(_text(number), False, value)
    number = next(n for n in (_floor(cutoff, digits) for digits in range(fewest, 18)) if float(n) > next_below)
    return Printed(_text(-number if scale is Scale.NEGATED_POINTS else number), scale is Scale.LOG_ODDS, float(number))
