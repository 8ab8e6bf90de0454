"""Hold a framework's topics against what this report holds."""

from collections.abc import Collection
from typing import Any

from reportgen.core.result import Result
from reportgen.support.resources import template_data


def _is_computed(result: Result, evidence: str) -> bool:
    """`table`, or `table.column` for a defined value in it, or `table.column=value`."""
    table, _, condition = evidence.partition(".")
    column, _, wanted = condition.partition("=")
    rows = [row for row in result.tables[table] if row.get("value", 0) is not None]
    if wanted:
        return any(row.get(column) == wanted for row in rows)
    return any(not column or row.get(column) is not None for row in rows)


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
