"""Follow each declared check from run to run, whatever becomes of its limits and its place in the list."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from reportgen.checks.declared import status_by
from reportgen.spec.checks import LIMITS
from reportgen.tables.review import WORST_FIRST, Change, Check

Declared = Sequence[dict[str, Any]]
"""The checks of a saved spec."""


def identities(checks: Declared) -> list[tuple[str, int]]:
    """What each one tests, and how many before it test the same."""
    keys = [
        json.dumps(sorted(pair for pair in check.items() if pair[0] not in (*LIMITS, "name") and pair[1] is not None))
        for check in checks
    ]
    return [(key, keys[:at].count(key)) for at, key in enumerate(keys)]


def _is_looser(limit: str, before: float | None, after: float | None) -> bool:
    return after is None or (before is not None and (after < before) == limit.endswith("below"))


def limit_changes(before: Declared, now: Declared, outcomes: Sequence[Check]) -> Iterator[Change]:
    earlier = dict(zip(identities(before), before, strict=True))
    for number, (identity, check) in enumerate(zip(identities(now), now, strict=True), 1):
        name = check["name"] or check["metric"]
        if (was := earlier.pop(identity, None)) is None:
            yield Change(topic="check", name=name, before=None, after="added", check=number)
            continue
        own = [row for row in outcomes if row.check == number and row.value is not None]
        statuses = [[status_by(row["value"], limits) for row in own] for limits in (was, check)]
        would_be = min(statuses[0], key=WORST_FIRST.index) if statuses[0] != statuses[1] else None
        for limit in (limit for limit in LIMITS if was[limit] != check[limit]):
            yield Change(
                topic="limit",
                name=name,
                before=was[limit],
                after=check[limit],
                check=number,
                limit=limit,
                loosened=_is_looser(limit, was[limit], check[limit]),
                would_be=would_be,
            )
    for was in earlier.values():
        yield Change(topic="check", name=was["name"] or was["metric"], before="removed", after=None, loosened=True)
