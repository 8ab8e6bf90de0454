"""The dates in file names. A checkout or a copy resets file times, and leaves these."""

import re
from datetime import UTC, date, datetime
from posixpath import commonpath, dirname

Readings = dict[str, tuple[int, int, int]]
"""The year, month and day, under each order that a name may have been written in."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMES = "|".join((*_MONTHS, "january|february|march|april|june|july|august|sept|september|october|november|december"))
_NAMED = rf"(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))({_NAMES})(?![a-z])"
_YEAR, _MONTH, _DAY = r"((?:19|20)\d\d)", r"(1[0-2]|0?[1-9])", r"(\d\d?)(?:st|nd|rd|th)?"
_GAP, _ANY_GAP, _END = r"[-_./ ]", r"[-_./, ]{0,2}", r"(?!\d)"
_ORDERS = ("dmy", "mdy", "ymd", "my", "md")
_CLEAR_FORMS = {
    rf"(\d\d?){_GAP}(\d\d?){_GAP}{_YEAR}{_END}": "dmy mdy",
    rf"(\d\d)(\d\d){_YEAR}{_END}": "dmy mdy",
    rf"{_YEAR}-(\d\d)-(\d\d)": "ymd",
    # Not a year that ends a date such as 01-2026, whatever follows it.
    rf"(?<!\d\d[-_.]){_YEAR}[-_./]?[qm]?{_MONTH}(?:[-_./]?([0-3]\d))?(?![1-9]\b)": "ymd",
    rf"{_YEAR}{_ANY_GAP}{_NAMED}(?:{_ANY_GAP}{_DAY}{_END})?": "ymd",
    rf"{_DAY}{_ANY_GAP}{_NAMED}{_ANY_GAP}{_YEAR}{_END}": "dmy",
    rf"{_NAMED}{_ANY_GAP}{_DAY}[-_., ]+{_YEAR}{_END}": "mdy",
    rf"{_NAMED}{_ANY_GAP}{_YEAR}{_END}": "my",
}
# These also fit a time of day or a counter, so they count only in a name without a clear date.
_LOOSE_FORMS = {
    rf"(\d\d|(?<=q)\d){_GAP}{_YEAR}{_END}": "my",
    rf"q(\d){_YEAR}{_END}": "my",
    rf"(\d\d){_GAP}(\d\d){_GAP}(\d\d){_END}": "dmy mdy ymd",
    rf"(\d\d)(\d\d)(\d\d){_END}": "dmy mdy ymd",
    rf"(\d\d?){_ANY_GAP}{_NAMED}{_ANY_GAP}(\d\d){_END}": "dmy ymd",
    rf"{_NAMED}{_ANY_GAP}(\d\d){_END}": "my md",
}


def _date(fields: tuple[str | None, ...], order: str) -> tuple[int, int, int] | None:
    texts = dict(zip(order, fields, strict=False))
    month = texts["m"] or ""
    month_number = int(month) if month.isdecimal() else _MONTHS.index(month[:3].lower()) + 1
    year, day = int(texts.get("y") or 0), int(texts.get("d") or 0)
    if len(texts.get("y") or "") == 2:
        year += 1900 if year >= 70 else 2000
        if year > datetime.now(UTC).year + 1:
            return None
    try:
        date(year or 2000, month_number, day if texts.get("d") else 1)
    except ValueError:
        return None
    return year, month_number, day


def _last_date(text: str, forms: dict[str, str], after: int) -> Readings:
    found = [
        (match, orders.split()) for form, orders in forms.items() for match in re.finditer(rf"(?i)(?<!\d){form}", text)
    ]
    last: Readings = {}
    taken = 0
    for match, orders in sorted(found, key=lambda pair: pair[0].start()):
        readings = {order: day for order in orders if (day := _date(match.groups(), order))}
        if readings and match.start() >= taken and match.end() > after:
            last, taken = readings if len(orders) > 1 else dict.fromkeys(_ORDERS, readings[orders[0]]), match.end()
    return last


def readings_of(name: str, shared: int = 0) -> Readings:
    """Of the last date, which may span folders. One within the first `shared` characters tells nothing."""
    starts = [0, *(slash.end() for slash in re.finditer("/", name))]
    for forms in (_CLEAR_FORMS, _LOOSE_FORMS):
        for start in reversed(starts):
            if readings := _last_date(name[start:], forms, shared - start):
                return readings
    return {}


def day_in(name: str) -> str | None:
    """Where the name can mean only one day or month. A quarter's number is read only to put names in order."""
    readings = set(readings_of(name).values())
    if len(readings) != 1:
        return None
    year, month, day = readings.pop()
    is_quarter = not day and re.search(rf"(?i){year}[-_./]?q0?{month}|q{month}{_GAP}?{year}", name)
    return date(year, month, day or 1).isoformat() if year and not is_quarter else None


def _latest_by_year(names: list[str], shared: int) -> list[list[str]]:
    """A year alone counts only where it singles out one name."""
    years = {name: re.findall(rf"(?<![^\W_]){_YEAR}(?![^\W_])", name[shared:])[-1:] for name in names}
    last = max(years.values())
    latest = [name for name in names if years[name] == last]
    return [latest] if all(years.values()) and len(latest) == 1 else []


def latest_by_name(names: list[str]) -> list[list[str]]:
    """The names with the latest date, under each order that fits them all. Empty unless every name has a date."""
    shared = len(commonpath([dirname(name) for name in names]))
    readings = {name: readings_of(name, shared) for name in names}
    if not all(readings.values()):
        return _latest_by_year(names, shared)
    fitting = [order for order in _ORDERS if all(order in of_name for of_name in readings.values())]
    if fitting == ["md"]:
        return []
    latest = []
    for order in fitting or _ORDERS:
        dates = {name: of_name.get(order, max(of_name.values())) for name, of_name in readings.items()}
        last = max(dates.values())
        if (tied := sorted(name for name in names if dates[name] == last)) not in latest:
            latest.append(tied)
    return latest
