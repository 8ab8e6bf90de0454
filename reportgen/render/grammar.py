"""The template filters that put words between figures. They take them from [grammar] in words.toml."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from jinja2 import pass_context

from reportgen.support import formats

Grammar = Mapping[str, Any]


def listing(grammar: Grammar, items: Iterable[object], most: int = 8, last: str = "and") -> str:
    pair = {"and": grammar["list"], "or": grammar["list_or"]}.get(last, f"{{}} {last} {{}}")
    return formats.listing(items, most, pair, grammar["more"])


def which_levels(grammar: Grammar, levels: list[str], rare: int) -> str:
    """In brackets after a variable: those that may be named, and how many are too rare to be."""
    named = [*levels, *[formats.plural(rare, *grammar["rare_levels"])] * bool(rare)]
    return f" ({listing(grammar, named)})" if named else ""


def spelled(grammar: Grammar, number: int) -> str:
    return grammar["numbers"][number] if number < len(grammar["numbers"]) else formats.count(number)


def month(grammar: Grammar, day: str) -> str:
    return grammar["month"].format(grammar["months"][int(day[5:7]) - 1], day[:4])


def period(grammar: Grammar, name: str) -> str:
    """2026-12 as December 2026, and likewise a quarter or a week. A day or a year stays as it is."""
    if found := re.fullmatch(r"(\d{4})-([QW])0?(\d+)", name):
        return grammar["quarter" if found[2] == "Q" else "week"].format(found[3], found[1])
    return month(grammar, name) if re.fullmatch(r"\d{4}-\d\d", name) else name


def short_period(grammar: Grammar, name: str) -> str:
    """For the head of a narrow column: Dec, Q4, W52 or 12-31, without the year."""
    return grammar["short_months"][int(name[5:]) - 1] if re.fullmatch(r"\d{4}-\d\d", name) else name[5:] or name


def group(grammar: Grammar, condition: Mapping[str, Any]) -> str:
    """A level of a variable, or a range of one such as "> 3"."""
    if not condition["is_range"]:
        return grammar["group"].format(condition["variable"], condition["level"])
    sign, edge = condition["level"].split(" ", 1)
    unit = getattr(condition["variable"], "unit", None)
    return grammar["group_range"][sign].format(condition["variable"], f"{edge} {unit}" if unit else edge)


def check_title(words: Mapping[str, Any], spec: Mapping[str, Any], check: Mapping[str, Any]) -> str:
    """Its own name, or its figure with the rows that it is about."""
    declared, figure = spec["checks"][check["check"] - 1], words["figure"].get(check["metric"], check["metric"])
    where, worst = check["where"], words["worst"]
    if "variable" in where or (check["model"] and check["table"].endswith("stability")):
        subject = (
            worst["score"]
            if "variable" not in where
            else where["variable"]
            if declared["variable"]
            else worst["variable"]
        )
        figure = words["grammar"]["of"].format(figure, subject)
    about = [str(where[key]) if declared[key] else worst[key] for key in ("level", "grade") if key in where]
    field = [words["field"].get(check["field"], check["field"])] if check["field"] else []
    return check["name"] or ", ".join([figure, *field, *about])


def gap(grammar: Grammar, value: float) -> str:
    """A difference between AUCs, which never reads as 0 unless it is."""
    if value and value < 0.0001:
        return grammar["under"].format("0.0001")
    return formats.fixed(value) if value >= 0.001 else formats.significant(value, 1)


def change(grammar: Grammar, before: float | None, after: float | None) -> str:
    """Two shares, with a decimal where they would otherwise look equal."""
    percent = formats.percent
    digits = next((d for d in (0, 1, 2) if before == after or percent(before, d) != percent(after, d)), 3)
    return grammar["range"].format(percent(before, digits), percent(after, digits))


def _as_filter(function: Callable[..., str]) -> Callable[..., str]:
    return pass_context(lambda context, *given, **named: function(context["words"]["grammar"], *given, **named))


FILTERS = {
    function.__name__: _as_filter(function)
    for function in (listing, which_levels, spelled, month, period, short_period, group, gap, change)
} | {"check_title": pass_context(lambda context, check: check_title(context["words"], context["spec"], check))}
