"""The validator's own findings, carried from run to run."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.tables.review import Registered

_SEVERITIES = ("high", "medium", "low")


def register(listed: Sequence[Mapping[str, Any]], before: Sequence[Registered], today: str) -> list[Registered]:
    """Open entries first, the most severe leading. Deleting one from the spec does not close it."""
    raised = {row.id: row.raised for row in before}
    entries: dict[str, dict[str, Any]] = {row.id: row | {"carried": True} for row in before if row.status == "open"}
    entries |= {entry["id"]: {**entry, "carried": False} for entry in listed}
    rows = [Registered.from_saved(entry | {"raised": raised.get(name, today)}) for name, entry in entries.items()]
    for row in rows:
        row.overdue = row.status == "open" and (row.due or today) < today
    return sorted(rows, key=lambda row: (row.status != "open", _SEVERITIES.index(row.severity)))
