"""The words of one report: words.toml, under its preset, its design and the spec's own terms."""

import re
from collections.abc import Mapping
from typing import Any

from reportgen.core.result import Result
from reportgen.support.formats import capitalised
from reportgen.support.resources import merged, template_data

_PLURALS = {
    "event": "events",
    "non_event": "non_events",
    "case": "cases",
    "miss": "misses",
    "false_alarm": "false_alarms",
}
_WITH_ARTICLE = (("a", "row"), ("an", "event"), ("a", "non_event"), ("a", "miss"), ("a", "false_alarm"))


def said(text: Any, terms: Mapping[str, Any]) -> Any:
    """With each {term} filled in, in a text or in all the texts of a mapping."""
    if isinstance(text, dict):
        return {key: said(part, terms) for key, part in text.items()}
    if not isinstance(text, str):
        return text
    return re.sub(r"\{(\w+)\}", lambda found: str(terms.get(found[1], found[0])), text)


def _own_terms(own: Mapping[str, Any], counts_events: bool) -> dict[str, str]:
    terms = {key: own[key] for key in ("positive", "negative", "train", "validation", "test") if own[key]}
    for one, many in _PLURALS.items():
        if own[one] and (one != "event" or counts_events):
            terms[one], terms[many] = own[one][0], own[one][1] if own[one][1:] else f"{own[one][0]}s"
    return terms | ({"row": terms["case"], "rows": terms["cases"]} if own["case"] else {})


def _resolved(terms: dict[str, Any]) -> dict[str, Any]:
    """A term may be made of others, to two levels: "a missed {event}"."""
    return said(said(terms, terms), terms)


def _with_capitals(terms: dict[str, Any]) -> dict[str, Any]:
    return terms | {capitalised(key): capitalised(text) for key, text in terms.items()}


def plain_words() -> dict[str, Any]:
    """For a page about several runs, whose own words may differ."""
    words = template_data("words.toml", {})
    return said(words, _with_capitals(_resolved(words["term"])))


def words_of(result: Result) -> dict[str, Any]:
    run, words = result.run, template_data("words.toml", result.templates)
    own = run["spec"]["words"]
    words = merged(words, words["preset"].get(own["preset"], {}))
    event = own["event"] or []
    counts_events = words["events_are_counted"] or len(event) > 1
    circumstances = {
        "events_are_counted": counts_events,
        "calls_are_named": own["positive"] or own["negative"] or own["preset"] == "credit",
        "one_given_sample": len(result.tables["splits"]) == 1 and not any(m.fitted for m in result.tables["models"]),
    }
    for name in filter(circumstances.get, circumstances):
        words = merged(words, words["when"][name])
    words = merged(words, words["by_design"].get(run["design"]["method"], {}))
    terms = {"outcome": event[0] if event else run["event"]} | words["term"] | _own_terms(own, counts_events)
    terms |= {f"{article}_{noun}": _with_article(terms[noun], words) for article, noun in _WITH_ARTICLE}
    terms = _resolved(terms)
    judged = run["headline_split"]
    terms |= said(
        {"judged_rows": words["rows"][judged], "judged_row": words["row"].format(words["split"][judged], "{row}")},
        terms,
    )
    terms = _with_capitals(terms)
    return said({key: part for key, part in words.items() if key not in ("preset", "when")}, terms) | {"term": terms}


def _with_article(noun: str, words: Mapping[str, Any]) -> str:
    return words["article"]["before_vowel" if noun[0].lower() in "aeiou" else "plain"].format(noun)
