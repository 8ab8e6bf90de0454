"""The rows of a SQL query, in an order that does not depend on the database."""

import re
import threading
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa

from reportgen.data.readers.capacity import refuse_too_many
from reportgen.data.readers.database import Outcome, engine_for, with_connection
from reportgen.data.readers.names import Select, read_columns
from reportgen.data.readers.raw import RawTable, column_of
from reportgen.data.readers.typed import typed_table
from reportgen.errors import SpecError
from reportgen.spec.data import DataSpec

NAME = "the query"
_AS_OF = re.compile(r"(?<![:\w]):as_of\b")
_ONE_SELECT = re.compile(r"(?i)[\s;]*+[\s(]*+(select|with)\b[^;]*+[\s;]*+")
_ESCAPING = r"'(?:[^'\\]|\\.|'')*+'"
_BRACKETED = r"\[[^\]]*\]"
# What else each database takes as quoted text.
_QUOTED = {
    "postgresql": rf"\b[eE]{_ESCAPING}|(?<![\w$])\$(?P<tag>\w*)\$.*?\$(?P=tag)\$",
    "sqlite": _BRACKETED,
    "mssql": _BRACKETED,
    "mysql": _ESCAPING,
    "mariadb": _ESCAPING,
}


def _code_of(query: str, database: str) -> str:
    """The query with its comments and quoted text blanked, and all else in its place."""
    comment = r"--[^\n]*|/\*.*?\*/"
    if database in ("postgresql", "mssql"):
        nested = r"/\*(?:/\*.*?\*/|(?!\*/).)*+\*/"
        comment = f"{nested}|{comment}"
    elif database in ("mysql", "mariadb"):
        comment += r"|#[^\n]*"
    quoted = "|".join(filter(None, (_QUOTED.get(database), r"'[^']*'", r'"[^"]*"', "`[^`]*`")))
    return re.sub(
        f"(?s)(?P<comment>{comment})|{quoted}", lambda found: (" " if found["comment"] else "'") * len(found[0]), query
    )


def _statement(query: str, code: str, as_of: date | None) -> Any:
    import sqlalchemy

    query = "".join(" " if coded == ";" else written for written, coded in zip(query, code, strict=True))
    edges = [0, *(edge for found in _AS_OF.finditer(code) for edge in found.span()), len(query)]
    # Any other colon is the query's own text, not a parameter.
    between = (query[start:end].replace(":", r"\:") for start, end in zip(edges[::2], edges[1::2], strict=True))
    statement = sqlalchemy.text("(:as_of)".join(between).strip() + "\n")
    return statement.bindparams(sqlalchemy.bindparam("as_of", as_of, sqlalchemy.Date)) if as_of else statement


def _fetch(statement: Any, select: Select, connection: Any, given_up: threading.Event) -> dict[str, pa.ChunkedArray]:
    with connection.execute(statement, execution_options={"yield_per": 50_000}) as result:

        def read(places: list[int]) -> list[pa.ChunkedArray]:
            cells: dict[int, list[Any]] = {at: [] for at in places}
            for rows in result.partitions():
                if given_up.is_set():
                    raise TimeoutError
                for at, column in cells.items():
                    column += [row[at] for row in rows]
                refuse_too_many(NAME, len(column), len(places))
            return [column_of(cells.pop(at)) for at in places]

        return read_columns(NAME, list(result.keys()), select, (), read)


def _header(statement: Any, connection: Any, _: threading.Event) -> list[str]:
    with connection.execute(statement) as result:
        return list(result.keys())


class Query:
    def __init__(self, spec: DataSpec) -> None:
        assert spec.query and spec.url_env
        self.engine, self.timeout = engine_for(spec.url_env, spec.timeout), spec.timeout
        code = _code_of(spec.query, self.engine.name)
        if not _ONE_SELECT.fullmatch(code):
            problem = "the query must be one SELECT statement."
            raise SpecError(problem, "data", "query", for_mail=f"In the spec, {problem}")
        as_of = spec.today if _AS_OF.search(code) else None
        self.statement = _statement(spec.query, code, as_of)
        self.kind, self.choices = f"SQL ({self.engine.name})", {"as_of": as_of and as_of.isoformat()}

    def _answer(self, work: Callable[[Any, threading.Event], Outcome]) -> Outcome:
        from sqlalchemy.exc import SQLAlchemyError

        try:
            return with_connection(self.engine, self.timeout, work)
        except SQLAlchemyError as error:
            reason, password = str(getattr(error, "orig", None) or error).split("\n")[0], self.engine.url.password
            reason = " ".join((reason.replace(password, "***") if password else reason).split())
            mailed = f"The database could not be reached, or refused the query ({type(error).__name__})."
            raise SpecError(f"the database answered: {reason}", "data", "query", for_mail=mailed) from None

    def header(self, statement: Any) -> list[str]:
        return self._answer(partial(_header, statement))

    def fetch(self, statement: Any, select: Select) -> dict[str, pa.ChunkedArray]:
        return self._answer(partial(_fetch, statement, select))


def read_query(spec: DataSpec, select: Select) -> RawTable:
    query = Query(spec)
    columns = query.fetch(query.statement, select)
    # Even an ORDER BY leaves ties in any order, which would change the hash and a seeded split.
    table = pa.table(columns).sort_by([(name, "ascending") for name in columns])
    raw = typed_table(NAME, dict(zip(table.column_names, table.columns, strict=True)), query.kind)
    raw.choices |= query.choices
    return raw
