"""How numbers and lists are printed. `render/grammar.py` has the filters that depend on the language."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

UNDEFINED = "–"


def fixed(value: float | None, digits: int = 3) -> str:
    if value is None:
        return UNDEFINED
    if abs(value) >= 1e7:
        return significant(value)
    return f"{value:z,.{digits}f}".replace("-", "−")


def count(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z,.0f}".replace("-", "−")


def amount(value: float | None) -> str:
    """A count that may be weighted, or a mean over repeats."""
    if value is None or abs(value) >= 1000 or abs(value - round(value)) < 1e-6:
        return count(value)
    return fixed(value, 1) if abs(value) >= 1 else significant(value, 2)


def brief(value: float | None) -> str:
    """For a narrow cell."""
    return count(value) if value is None or abs(value) >= 10 else fixed(value, 2)


def typical(value: float) -> str:
    """A median or a quartile, without the zeros that would claim a finer measurement."""
    shown = significant(value)
    return shown.rstrip("0").rstrip(".") if "." in shown and "e" not in shown else shown


def significant(value: float | None, digits: int = 3) -> str:
    if value is None:
        return UNDEFINED
    if value == 0:
        return "0"
    power = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}"))))
    if -5 <= power < 6:
        return fixed(value, max(digits - 1 - power, 0))
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def probability(value: float | None) -> str:
    """Three digits, and more where those would round to 1."""
    if value is not None and 0 < value < 1e-5:
        return "<0.00001"
    if value is None or not 0.9995 <= value < 1:
        return significant(value)
    return fixed(value, 1 - math.floor(math.log10(1 - value))) if value < 1 - 1e-8 else ">0.99999999"


def outwards(value: float, direction: int, digits: int = 3) -> float:
    """Round an interval's end away from its middle, so that what lay inside still does."""
    if 0.999 < value < 1:
        return 1 - outwards(1 - value, -direction, 2)
    return float(Context(digits, ROUND_CEILING if direction > 0 else ROUND_FLOOR).create_decimal(f"{value:.12g}"))


def percent(share: float | None, digits: int = 0) -> str:
    """0% and 100% are printed only when they are exact."""
    if share is None:
        return UNDEFINED
    # Where a decimal is wanted, two small probabilities must not look alike.
    if digits and 0 < share < 0.01:
        digits = max(digits, min(1 - math.floor(math.log10(share * 100)), 5))
        digits -= digits > 1 and round(share * 100, digits) == round(share * 100, digits - 1)
    while digits < 5 and share not in (0, 1) and round(share * 100, digits) in (0, 100):
        digits += 1
    return fixed(share * 100, digits) + "%"


def p_value(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    if p < 0.001:
        return "<0.001"
    if 0.0495 <= p < 0.05:
        return fixed(math.floor(p * 1e4) / 1e4, 4)
    return ">0.99" if 0.995 <= p < 1 else fixed(p, 3 if p < 0.1 else 2)


def p_equals(p: float | None) -> str:
    shown = p_value(p)
    return "\xa0".join(("p", shown[0], shown[1:]) if shown[0] in "<>" else ("p", "=", shown))


def beside(value: float | None, *limits: float | None) -> str:
    """Enough digits to show on which side of each limit the value lies."""
    if value is None or float(value).is_integer():
        return count(value)
    digits = 3
    while digits < 17 and any(
        limit is not None and (float(f"{value:.{digits}g}") - limit) * (value - limit) <= 0 and value != limit
        for limit in limits
    ):
        digits += 1
    return significant(value, digits)


def exact(value: float | None) -> str:
    return UNDEFINED if value is None else repr(value).removesuffix(".0").replace("-", "−")


def distinct_numbers(values: Iterable[float], fewest: int = 3) -> list[str]:
    """With the fewest digits that tell the values apart."""
    numbers = [float(value) for value in values]
    for digits in range(fewest, 18):
        shown = [
            count(number) if number.is_integer() and abs(number) < 1e15 else significant(number, digits)
            for number in numbers
        ]
        if len(set(shown)) == len(set(numbers)):
            break
    return shown


def distinct_percents(shares: list[float]) -> list[str]:
    digits = next((d for d in range(1, 5) if len({percent(share, d) for share in shares}) == len(set(shares))), 5)
    return [percent(share, digits) for share in shares]


def odds_ratios(values: list[float | None]) -> list[str]:
    """An estimate and its bounds, with enough digits to show their distance from 1."""
    distance = max((abs(value - 1) for value in values if value is not None), default=1)
    digits = min(1 - math.floor(math.log10(distance)), 6) if 0 < distance < 0.1 else 0
    return [fixed(value, digits) if digits else significant(value) for value in values]


def as_printed(cutoff: str, as_log_odds: bool) -> str:
    return "log-odds " * as_log_odds + re.sub("^-", "−", cutoff)


def unbracketed(text: str) -> str:
    """To stand in brackets itself: "Policy (2024)" as "Policy, 2024"."""
    return re.sub(r" ?\(([^()]*)\)$", r", \1", text)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]


def times(value: float | None) -> str:
    """A ratio of costs. None is an infinite one."""
    if value is None:
        return "∞"
    return (
        count(value)
        if value >= 9.95 or abs(value - round(value)) < 1e-9
        else significant(value, 3 if 0.95 < value < 1.1 else 2)
    )


def paragraphs(text: str) -> list[str]:
    """A blank line starts a paragraph, and so does each item of a typed list."""
    return [part.strip() for part in re.split(r"\n\s*\n|\n(?=\s*(?:[-*•]|\d+[.)]) )", text) if part.strip()]


def plural(number: float, one: str, many: str = "") -> str:
    return f"{amount(number)} {one if number == 1 else many or one + 's'}"


def listing(items: Iterable[object], most: int = 8, pair: str = "{} and {}", more: str = "{} more") -> str:
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], more.format(count(len(words) - most))]
    return pair.format(", ".join(words[:-1]), words[-1]) if len(words) > 1 else "".join(words)


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(amount, brief, typical, times, capitalised, distinct_percents),
        *(fixed, count, significant, probability, percent, p_value, p_equals, beside, exact, distinct_numbers),
        *(as_printed, unbracketed, outwards, odds_ratios, uncapitalised, paragraphs, plural),
    )
}
