"""The SQL, in the part of the language that DuckDB, PostgreSQL and SQLite share."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql

PROBED_ROWS = 100_000
_OUTSIDE = 1e6


def _number(value: float) -> Any:
    """With an exponent, so that no engine takes it for a decimal."""
    return sql.literal_column(f"({value:.17e})", sql.Double)


def _passed(tests: Sequence[Any]) -> list[Any]:
    """How many of these hold, as one key."""
    counted = [sql.case((test, 1), else_=0) for test in tests]
    return [sum(counted[1:], counted[0])] if tests else []


def _step(value: Any, fineness: int) -> Any:
    return sql.func.floor(sql.func.ln(value) * fineness)


def probability_bin(score: Any, fineness: int) -> Any:
    """Even in the log-odds. What is no probability stays apart, to be refused as in any other source."""
    p = sql.cast(score, sql.Double)
    ends = (p < 0, -2), (p == 0, -1), (p == 1, 1), (p > 1, 2)
    return sql.case(
        ((p > 0) & (p < 1), _step(p / (1 - p), fineness)), *((test, _number(at * _OUTSIDE)) for test, at in ends)
    )


def score_bin(score: Any, centre: float, scale: float, fineness: int) -> Any:
    """Even near the centre, and ever wider in the tails."""
    gap = (sql.cast(score, sql.Double) - _number(centre)) / _number(scale)
    return sql.case((gap >= 0, _step(1 + gap, fineness)), (gap < 0, -1 - _step(1 - gap, fineness)))


def sides(score: Any, edges: Sequence[float]) -> list[Any]:
    x = sql.cast(score, sql.Double)
    return _passed([test for edge in map(_number, edges) for test in (x >= edge, x > edge)])


def period_keys(day: Any, by_day: bool, first_days: Sequence[Any]) -> list[Any]:
    parts = [sql.extract(part, day) for part in ("year", "month", "day")[: 2 + by_day]]
    return parts + _passed([day >= sql.literal(first, sql.Date) for first in first_days])


def counts(source: Any, keys: Sequence[Any], spanned: Sequence[Any], most: int) -> Any:
    """For each group: its keys, the least and the greatest of each spanned column, and its size."""
    rows = sql.select(*(part.label(f"c{at}") for at, part in enumerate([*keys, *spanned]))).select_from(source)
    columns = list(rows.subquery("keyed").c)
    keys, spanned = columns[: len(keys)], columns[len(keys) :]
    ends = [end(column).label(f"{column.name}_{at}") for column in spanned for at, end in enumerate(_ENDS)]
    return sql.select(*keys, *ends, sql.func.count().label("n")).group_by(*keys).limit(most)


_ENDS: tuple[Any, ...] = sql.func.min, sql.func.max


def distinct_values(source: Any, columns: Sequence[Any]) -> Any:
    """Among the first rows."""
    first = sql.select(*(column.label(f"c{at}") for at, column in enumerate(columns))).select_from(source)
    found = first.limit(PROBED_ROWS).subquery("probed").c
    return sql.select(*(sql.func.count(column.distinct()).label(column.name) for column in found))
