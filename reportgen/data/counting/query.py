"""Count the rows of a query in its own database, so that none of them leaves it."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import sqlalchemy as sql

from reportgen.data.counting.plan import Plan
from reportgen.data.counting.reduction import counted
from reportgen.data.readers.names import Select
from reportgen.data.readers.raw import RawTable, refusal
from reportgen.data.readers.sql import NAME, Query
from reportgen.spec.data import DataSpec


class Database:
    def __init__(self, query: Query) -> None:
        self.name, self.query, self.source = NAME, query, query.statement.columns().subquery("source")
        self.header = query.header(sql.select(sql.text("*")).select_from(self.source).where(sql.false()))

    def column(self, title: str, holds: str = "labels") -> Any:
        column: Any = sql.column(sql.quoted_name(title, quote=True))
        if holds == "numbers" and self.query.engine.name == "sqlite":
            self._refuse_text(column, title)
        return column

    def _refuse_text(self, column: Any, title: str) -> None:
        """SQLite would take any text for the number 0."""
        texts = sql.select(sql.func.count().label("n")).select_from(self.source)
        if self.run(texts.where(sql.func.typeof(column).in_(["text", "blob"])))[0][0].as_py() != "0":
            raise refusal(NAME, f": the score '{title}' holds text. Cast it in the query.", "a score holds text")

    def run(self, statement: Any) -> list[pa.ChunkedArray]:
        return list(self.query.fetch(statement, lambda header, _: header).values())


def count_query(plan_of: Callable[[], Plan], spec: DataSpec, select: Select) -> RawTable:
    query = Query(spec)
    table = counted(Database(query), select, plan_of, query.kind)
    table.choices |= query.choices
    return table
