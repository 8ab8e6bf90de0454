"""Hand each source that a spec names to its reader."""

from pathlib import Path

import pandas as pd

from reportgen.data.readers.delimited import read_delimited
from reportgen.data.readers.parquet import SUFFIXES, read_parquet, read_parquet_folder
from reportgen.data.readers.paths import resolve
from reportgen.data.readers.raw import RawTable, Select, refusal
from reportgen.data.readers.sql import read_query
from reportgen.data.readers.statistical import FORMATS, read_statistical
from reportgen.data.readers.steady import held_steady
from reportgen.data.readers.typed import read_frame
from reportgen.data.readers.workbook import read_workbook
from reportgen.errors import InputError, SpecError
from reportgen.spec.data import DataSpec

_READERS = (
    dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook)
    | dict.fromkeys(SUFFIXES, read_parquet)
    | dict.fromkeys(FORMATS, read_statistical)
)


def _read_file(key: str, folder: Path, spec: DataSpec, select: Select) -> RawTable:
    name, choices = resolve(getattr(spec, key), folder, key)
    path = folder / Path(name).expanduser()
    read = read_parquet_folder if path.is_dir() else _READERS.get(path.suffix.lower(), read_delimited)
    try:
        with held_steady(path, name):
            table = read(path, name, spec, select)
    except OSError as error:
        problem = f"cannot be read: {error.strerror or error}."
        raise InputError(f"{name} {problem}", for_mail=f"{path.name} cannot be read.") from None
    table.choices |= choices
    return table


def read_sources(spec: DataSpec, folder: Path, frame: pd.DataFrame | None, select: Select) -> list[RawTable]:
    if frame is not None and spec.split_files:
        raise SpecError("with a DataFrame, split by a column or by fractions, not by files.", "data")
    tables = {role: _read_file(role, folder, spec, select) for role in spec.split_files}
    if frame is not None:
        tables["all"] = read_frame(frame, select)
    elif spec.query:
        tables["test" if tables else "all"] = read_query(spec, select)
    elif spec.path:
        tables["all"] = _read_file("path", folder, spec, select)
    elif not tables:
        raise SpecError("give path, or train and test, or query.", "data")
    for role, table in tables.items():
        table.role = role
        if not len(table):
            raise refusal(table.name, " has a header and no rows.", "it has no rows")
    return list(tables.values())
