"""Count the rows of Parquet and text files, in DuckDB."""

import glob
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
import sqlalchemy as sql
from pyarrow import parquet
from sqlalchemy.dialects import postgresql

from reportgen.data.counting import statements
from reportgen.data.counting.plan import Plan
from reportgen.data.counting.reduction import ISO_IN_UTC, counted
from reportgen.data.readers.layout import find_layout
from reportgen.data.readers.names import Select
from reportgen.data.readers.packing import is_packed
from reportgen.data.readers.parquet import SUFFIXES, folder_hash, parts_with_rows
from reportgen.data.readers.raw import RawTable, file_hash, refusal
from reportgen.data.readers.text import Text
from reportgen.data.typing.cells import gap_spellings
from reportgen.spec.data import DataSpec
from reportgen.support import labels
from reportgen.support.progress import doing
from reportgen.support.threads import awaited, cores

# Beyond this, DuckDB works through a temporary folder.
MEMORY = "1GB"
_HINT = (
    "To be counted, a file is Parquet or plain UTF-8 text, with one kind of line end and only rows under its header. "
    "data.decimal, data.date_format and data.missing_values say how to read its values."
)
_ZONED = "the times in '{}' are not in UTC, so their days are unclear. Store them as dates."
_WITH_DECIMAL_POINT = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_WITH_DECIMAL_COMMA = r"[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][-+]?\d+)?"
_POINT_OR_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"


def _held_to(text: Any, pattern: str, problem: str) -> Any:
    """DuckDB's own casts would take too much: 1_000 for a number, and 20/01/25 for the year 20."""
    complaint = sql.func.error(sql.func.concat("'", sql.func.left(text, 60), f"' {problem}"))
    return sql.case((~sql.func.regexp_full_match(text, pattern), complaint), else_=text)


def _zoned_columns(file: Path) -> set[str]:
    """DuckDB forgets the zone, in which a midnight would be on another day."""
    zones = {field.name: getattr(field.type, "tz", None) for field in parquet.read_schema(file)}
    return {name for name, zone in zones.items() if zone not in (None, "UTC", "+00:00", "Etc/UTC")}


class Files:
    def __init__(self, name: str, spec: DataSpec, connection: Any, rows: Any, zoned: set[str]) -> None:
        self.name, self.spec, self.connection, self.zoned = name, spec, connection, zoned
        rows.create_view("source")
        self.header, self.source = rows.columns, sql.table("source")
        self.texts = {title for title, kind in zip(rows.columns, rows.types, strict=True) if str(kind) == "VARCHAR"}

    def column(self, title: str, holds: str = "labels") -> Any:
        column: Any = sql.column(sql.quoted_name(title, quote=True))
        if holds != "labels" and title in self.texts:
            text: Any = sql.func.trim(column)
            text = sql.case(
                (sql.func.lower(text).not_in([gap.lower() for gap in gap_spellings(self.spec, title)]), text)
            )
            column = self._numbers(text, title) if holds == "numbers" else self._times(text)
        elif holds == "dates" and title in self.zoned:
            raise refusal(self.name, f": {_ZONED.format(title)}", "its times are not in UTC")
        return sql.cast(column, sql.Date) if holds == "dates" else column

    def _numbers(self, text: Any, title: str) -> Any:
        if self.spec.decimal == ",":
            text = _held_to(text, _WITH_DECIMAL_COMMA, "is no number with a decimal comma")
            return sql.cast(sql.func.replace(sql.func.replace(text, ".", ""), ",", "."), sql.Double)
        if not self.spec.decimal:
            is_unclear = sql.func.regexp_full_match(text, _POINT_OR_THOUSANDS)
            kinds = sql.case((is_unclear, 1)), sql.case((~is_unclear & sql.func.contains(text, "."), 1))
            unclear, clear = (found[0].as_py() for found in self.run(statements.distinct_values(self.source, kinds)))
            if unclear and not clear:
                message = f": the points in '{title}' may mark decimals or thousands. Set data.decimal."
                raise refusal(self.name, message, "its decimal mark is unclear")
        return sql.cast(_held_to(text, _WITH_DECIMAL_POINT, "is no number with a decimal point"), sql.Double)

    def _times(self, text: Any) -> Any:
        if self.spec.date_format:
            return sql.func.strptime(text, self.spec.date_format)
        text = sql.case((sql.func.length(text) == len("2026-01"), sql.func.concat(text, "-01")), else_=text)
        return sql.func.left(
            _held_to(text, ISO_IN_UTC, "is no date like 2026-01-31, or time in UTC"), len("2026-01-31")
        )

    def run(self, statement: Any) -> list[pa.ChunkedArray]:
        dialect = postgresql.dialect(paramstyle="named")
        dialect._backslash_escapes = False
        text = str(statement.compile(dialect=dialect, compile_kwargs={"literal_binds": True}))
        with (
            ThreadPoolExecutor(1) as pool,
            doing(lambda: f"Counting the rows: {max(self.connection.query_progress(), 0):.0f}%"),
        ):
            try:
                return awaited(pool.submit(lambda: self.connection.sql(text).to_arrow_table())).columns
            finally:
                self.connection.interrupt()


def _text_options(file: Path, name: str, spec: DataSpec) -> dict[str, Any]:
    """The header and the separator are found as in any other text file."""
    if is_packed(file):
        raise refusal(name, f" is packed, and cannot be counted. {_HINT}", "it cannot be counted")
    layout = find_layout(Text(name, file), spec)
    lines = layout.head[layout.body_at].line - 1 if layout.body_at < len(layout.head) else len(layout.head)
    names = [labels.tidy(cell) or f"Unnamed: {at}" for at, cell in enumerate(layout.header)]
    return {"sep": layout.separator, "skiprows": lines, "columns": dict.fromkeys(names, "VARCHAR")}


def _rows(connection: Any, files: Sequence[Path], is_folder: bool, text_options: dict[str, Any] | None) -> Any:
    names = [glob.escape(str(file.resolve())) for file in files]
    if text_options is None:
        return connection.read_parquet(names, union_by_name=True, hive_partitioning=is_folder)
    return connection.read_csv(names, header=False, auto_detect=False, hive_partitioning=False, **text_options)


def count_files(plan_of: Callable[[], Plan], path: Path, name: str, spec: DataSpec, select: Select) -> RawTable:
    is_parquet = path.is_dir() or path.suffix.lower() in SUFFIXES
    files = [path / part for part in parts_with_rows(path, name)] if path.is_dir() else [path]
    with TemporaryDirectory() as spill, ThreadPoolExecutor(1) as pool:
        hashes = pool.map(file_hash, files)
        settings: Any = {"memory_limit": MEMORY, "temp_directory": spill, "threads": cores()}
        try:
            with duckdb.connect(config=settings | {"autoinstall_known_extensions": False}) as connection:
                connection.execute(
                    "SET TimeZone = 'UTC'; SET enable_progress_bar = true; SET enable_progress_bar_print = false"
                )
                rows = _rows(connection, files, path.is_dir(), None if is_parquet else _text_options(path, name, spec))
                engine = Files(name, spec, connection, rows, _zoned_columns(files[0]) if is_parquet else set())
                table = counted(engine, select, plan_of, "Parquet" if is_parquet else "text")
            found = dict(zip(files, hashes, strict=True))
        except duckdb.Error as error:
            reason = str(error).splitlines()[0].split("Error: ", 1)[-1].rstrip(".")
            raise refusal(name, f" cannot be counted. {reason}. {_HINT}", "it cannot be counted") from None
        finally:
            pool.shutdown(cancel_futures=True)
    table.sha256 = folder_hash({f.relative_to(path): found[f] for f in files}) if path.is_dir() else found[path]
    if not is_parquet:
        table.marks_bare_na = False
    return table
