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
from sqlalchemy.dialects import postgresql

from reportgen.data.counting.plan import Plan
from reportgen.data.counting.reduction import counted
from reportgen.data.readers.parquet import SUFFIXES, folder_hash, parts_with_rows
from reportgen.data.readers.raw import RawTable, Select, file_hash, refusal
from reportgen.data.typing.cells import gap_spellings
from reportgen.spec.data import DataSpec
from reportgen.support.progress import doing
from reportgen.support.threads import awaited, cores

# Beyond this, DuckDB works through a temporary folder.
MEMORY = "1GB"
_HINT = "To be counted, a file is Parquet or plain UTF-8 text, with numbers in its scores."
_KEYS = "data.decimal, data.date_format or data.missing_values may say how to read a value."


class Files:
    def __init__(self, name: str, spec: DataSpec, connection: Any, rows: Any) -> None:
        self.name, self.spec, self.connection = name, spec, connection
        rows.create_view("source")
        self.header, self.source = rows.columns, sql.table("source")
        self.texts = {title for title, kind in zip(rows.columns, rows.types, strict=True) if str(kind) == "VARCHAR"}

    def column(self, title: str, holds: str = "labels") -> Any:
        column: Any = sql.column(sql.quoted_name(title, quote=True))
        if holds != "labels" and title in self.texts:
            text = sql.func.trim(column)
            column = sql.case((text.not_in(gap_spellings(self.spec, title)), text))
            if holds == "numbers" and self.spec.decimal == ",":
                column = sql.func.replace(sql.func.replace(column, ".", ""), ",", ".")
            column = sql.cast(column, sql.Double) if holds == "numbers" else column
        if holds == "dates" and self.spec.date_format:
            column = (
                sql.func.strptime(sql.cast(column, sql.Text), self.spec.date_format) if title in self.texts else column
            )
        return sql.cast(column, sql.Date) if holds == "dates" else column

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


def _rows(connection: Any, files: Sequence[Path], is_parquet: bool, is_folder: bool, spec: DataSpec) -> Any:
    names = [glob.escape(str(file.resolve())) for file in files]
    if is_parquet:
        return connection.read_parquet(names, union_by_name=True, hive_partitioning=is_folder)
    given = {"sep": spec.separator, "names": spec.columns, "skiprows": spec.header_row and spec.header_row - 1}
    options = {key: value for key, value in given.items() if value}
    return connection.read_csv(names, header=not spec.columns, all_varchar=True, hive_partitioning=False, **options)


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
                engine = Files(name, spec, connection, _rows(connection, files, is_parquet, path.is_dir(), spec))
                table = counted(engine, select, plan_of, "Parquet" if is_parquet else "text")
            found = dict(zip(files, hashes, strict=True))
        except duckdb.Error as error:
            reason = str(error).splitlines()[0].rstrip(".")
            advice = _KEYS if isinstance(error, duckdb.ConversionException) else _HINT
            raise refusal(name, f" cannot be counted. {reason}. {advice}", "it cannot be counted") from None
        finally:
            pool.shutdown(cancel_futures=True)
    table.sha256 = folder_hash({f.relative_to(path): found[f] for f in files}) if path.is_dir() else found[path]
    if not is_parquet:
        table.marks_bare_na = False
    return table
