"""Hand each source that a spec names to its reader."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from reportgen.data.readers.delimited import read_delimited
from reportgen.data.readers.names import Select
from reportgen.data.readers.parquet import SUFFIXES, read_parquet, read_parquet_folder
from reportgen.data.readers.paths import resolve
from reportgen.data.readers.raw import RawTable, refusal
from reportgen.data.readers.sql import read_query
from reportgen.data.readers.statistical import FORMATS, read_statistical
from reportgen.data.readers.steady import held_steady
from reportgen.data.readers.typed import read_frame
from reportgen.errors import InputError, SpecError
from reportgen.spec.data import DataSpec


def _read_workbook(path: Path, name: str, spec: DataSpec, select: Select) -> RawTable:
    from reportgen.data.readers.workbook import read_workbook

    return read_workbook(path, name, spec, select)


_READERS = (
    dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _read_workbook)
    | dict.fromkeys(SUFFIXES, read_parquet)
    | dict.fromkeys(FORMATS, read_statistical)
)


class Wanted(Protocol):
    """Which columns to read."""

    def select(self, header: list[str], source: str, may_lack_outcome: bool = False) -> list[str]: ...
    @property
    def target(self) -> str: ...
    @property
    def landmark(self) -> str | None: ...


class Readers(NamedTuple):
    file: Callable[[Path, str, DataSpec, Select], RawTable]
    query: Callable[[DataSpec, Select], RawTable]


def _read_by_suffix(path: Path, name: str, spec: DataSpec, select: Select) -> RawTable:
    read = read_parquet_folder if path.is_dir() else _READERS.get(path.suffix.lower(), read_delimited)
    return read(path, name, spec, select)


ROW_BY_ROW = Readers(_read_by_suffix, read_query)


def _read_file(by: Readers, key: str, folder: Path, spec: DataSpec, select: Select) -> RawTable:
    name, choices = resolve(getattr(spec, key), folder, key)
    path = folder / Path(name).expanduser()
    try:
        with held_steady(path, name):
            table = by.file(path, name, spec, select)
    except OSError as error:
        problem = f"cannot be read: {error.strerror or error}."
        raise InputError(f"{name} {problem}", for_mail=f"{path.name} cannot be read.") from None
    table.choices |= choices
    return table


def _read_test(read: Callable[[DataSpec, Select], RawTable], spec: DataSpec, wanted: Wanted) -> RawTable:
    """The newest rows may come without the outcome column, and are then all pending."""
    try:
        return read(spec, wanted.select)
    except SpecError as error:
        if error.path != ("data", "target") or not wanted.landmark:
            raise
        try:
            table = read(
                spec.model_copy(update={"target": wanted.landmark}), partial(wanted.select, may_lack_outcome=True)
            )
        except SpecError:
            raise error from None
    if wanted.target not in table.columns:
        table.columns[wanted.target] = pa.chunked_array([pa.repeat("", len(table))])
        table.choices["lacks_outcome"] = True
    return table


def read_sources(spec: DataSpec, folder: Path, frame: Any, wanted: Wanted, by: Readers = ROW_BY_ROW) -> list[RawTable]:
    if frame is not None and spec.split_files:
        raise SpecError("with a DataFrame, split by a column or by fractions, not by files.", "data")
    readers: dict[str, Callable[[DataSpec, Select], RawTable]] = {
        role: partial(_read_file, by, role, folder) for role in spec.split_files
    }
    if frame is not None:
        readers["all"] = lambda _, select: read_frame(frame, select)
    elif spec.query:
        readers["test" if readers else "all"] = by.query
    elif spec.path:
        readers["all"] = partial(_read_file, by, "path", folder)
    elif not readers:
        raise SpecError("give path, or train and test, or query.", "data")
    tables = []
    for role, read in readers.items():
        tables.append(table := _read_test(read, spec, wanted) if role == "test" else read(spec, wanted.select))
        table.role = role
        if not len(table):
            raise refusal(table.name, " has a header and no rows.", "it has no rows")
    return tables
