"""Hold a framework's topics against what this report holds."""

from collections.abc import Collection
from typing import Any

from reportgen.core.result import Result
from reportgen.support.resources import template_data
from reportgen.tables.row import Row

_OF_THE_JUDGED_ROWS = ("metrics", "grades", "migration", "calibration", "confusion", "segments")


def _holds(row: Row, condition: str) -> bool:
    column, _, wanted = condition.partition("=")
    return str(row.get(column)) == wanted if wanted else row.get(column) is not None


def _is_computed(result: Result, evidence: str) -> bool:
    """A table, then any `.column` for a defined value in it and `.column=value`. & and | join two such.

    Figures on the train rows are no evidence where other rows judge.
    """
    if "|" in evidence:
        return any(_is_computed(result, either) for either in evidence.split("|"))
    first, _, second = evidence.partition("&")
    table, *conditions = first.split(".")
    rows = [row for row in result.tables[table] if row.get("value", 0) is not None]
    if result.run["headline_split"] != "train" and table in _OF_THE_JUDGED_ROWS:
        rows = [row for row in rows if row.split == result.run["headline_split"]]
    is_there = any(all(_holds(row, condition) for condition in conditions) for row in rows)
    return is_there and (not second or _is_computed(result, second))


def cross_reference(result: Result, sections: Collection[str]) -> dict[str, Any] | None:
    """Evidence counts only where its section is in this report."""
    document = result.run["spec"]["document"]
    if not document["framework"]:
        return None
    framework = template_data(f"frameworks/{document['framework']}.toml", result.templates)
    for topic in framework["topics"]:
        shown = topic.get("section") in sections
        parts = {"computed": topic.get("computed", {}), "supplied": topic.get("supplied", {})}
        have = {
            "computed": [name for key, name in parts["computed"].items() if shown and _is_computed(result, key)],
            "supplied": [
                name
                for key, name in parts["supplied"].items()
                if shown and (document["text"].get(topic["section"]) if key == "text" else document[key])
            ],
        }
        missing = [name for kind, named in parts.items() for name in named.values() if name not in have[kind]]
        topic |= have | {"missing": missing + topic.get("elsewhere", []), "shown": shown}
    return framework
