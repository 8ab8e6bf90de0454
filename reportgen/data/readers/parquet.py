"""A Parquet file, or a folder of them as Spark writes it."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from reportgen.data.readers.capacity import refuse_too_many
from reportgen.data.readers.names import Select, pick_columns
from reportgen.data.readers.raw import file_hash
from reportgen.data.readers.typed import PANDAS_INDEX, TypedTable, common_order, typed_table
from reportgen.errors import InputError
from reportgen.spec.data import DataSpec
from reportgen.support import labels

SUFFIXES = (".parquet", ".pq")
_NO_DATA = re.compile(r"\..*|_[^=]*|.*\.crc|.*_\$folder\$|Thumbs\.db|desktop\.ini")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_UNFINISHED = "is still being written, or its job failed. Run again when the job has ended."
_VERSIONED = "is a Delta or Hudi table, whose files include deleted rows. Export it as plain Parquet."
_REFUSED = {"_temporary": _UNFINISHED, ".spark-staging-*": _UNFINISHED, "_delta_log": _VERSIONED, ".hoodie": _VERSIONED}


def parts_of(folder: Path) -> list[Path]:
    """Every file that may hold rows, so that none is passed over for its name."""
    found = sorted(path for path in folder.iterdir() if not _NO_DATA.fullmatch(path.name))
    return [part for path in found for part in (parts_of(path) if path.is_dir() else [path])]


def is_parquet(file: Path) -> bool:
    """Hive and Athena give their files no extension."""
    if file.suffix or not file.is_file():
        return file.suffix.lower() in SUFFIXES
    with file.open("rb") as opened:
        return opened.read(4) == b"PAR1"


def holds_parquet(folder: Path) -> bool:
    return (folder / "_temporary").is_dir() or any(map(is_parquet, parts_of(folder)))


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    from pyarrow import parquet

    try:
        # In nanoseconds, the default, Spark's 9999-12-31 wraps round to 1816.
        with parquet.ParquetFile(path, coerce_int96_timestamp_unit="ms") as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        problem = "cannot be read as Parquet"
        raise InputError(f"{name} {problem}: {error}", for_mail=f"A data file {problem}.") from None


def _header(file: Any, partitions: dict[str, str | None]) -> list[str]:
    stored = [column for column in file.schema_arrow.names if not column.startswith(PANDAS_INDEX)]
    return stored + [column for column in partitions if not labels.find(column, stored)]


def _read(path: Path, name: str, select: Select, partitions: dict[str, str | None]) -> TypedTable:
    with _opened(path, name) as file:
        header = _header(file, partitions)
        picked = pick_columns(name, header, select)
        refuse_too_many(name, rows := file.metadata.num_rows, len(picked))
        table = file.read([title for title in picked.values() if title in file.schema_arrow.names])
    columns = {
        column: table[title]
        if title in table.column_names
        else pa.chunked_array([pa.repeat(pa.scalar(partitions[title], pa.string()), rows)])
        for column, title in picked.items()
    }
    return typed_table(name, columns, "Parquet", file_hash(path))


def read_parquet(path: Path, name: str, spec: DataSpec, select: Select) -> TypedTable:
    return _read(path, name, select, {})


def _partitions(part: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in part.parent.parts if "=" in folder)
    return {unquote(column): None if value == _NULL_PARTITION else unquote(value) for column, value in pairs}


def _joined(pieces: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Parts may differ in type, as whole numbers do from those with a gap."""
    kinds = {piece.type for piece in pieces if piece.null_count < len(piece)} or {pa.string()}
    kind = kinds.pop() if len(kinds) == 1 else pa.string() if pa.string() in kinds else pa.float64()
    if all(pa.types.is_integer(piece.type) for piece in pieces) and pa.types.is_floating(kind):
        kind = pa.int64()
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.cast(kind, safe=False).chunks], kind)


class Part(NamedTuple):
    header: list[str]
    rows: int


def parts_with_rows(folder: Path, name: str) -> dict[Path, Part]:
    for sign, problem in _REFUSED.items():
        if any(folder.glob(sign)):
            raise InputError(f"{name} {problem}", for_mail=f"{folder.name} {problem}")
    headers = {}
    for part in (path.relative_to(folder) for path in parts_of(folder)):
        with _opened(folder / part, f"{name}/{part.as_posix()}") as file:
            if file.metadata.num_rows:
                headers[part] = Part(_header(file, _partitions(part)), file.metadata.num_rows)
    if not headers:
        raise InputError(f"{name} has no rows.", for_mail=f"{folder.name} has no rows.")
    return headers


def folder_hash(hashes: dict[Path, str]) -> str:
    """A part's folder holds values. Its own name is new at each writing, and holds none."""
    listing = "".join(f"{sha256} {part.parent.as_posix()}\n" for part, sha256 in hashes.items())
    return hashlib.sha256(listing.encode()).hexdigest()


def read_parquet_folder(path: Path, name: str, spec: DataSpec, select: Select) -> TypedTable:
    headers = parts_with_rows(path, name)
    titles = {labels.key(title): title for part in reversed(headers.values()) for title in part.header}
    wanted = list(pick_columns(name, list(titles.values()), select))
    refuse_too_many(name, sum(part.rows for part in headers.values()), len(wanted))

    def select_wanted(header: list[str], part: str) -> list[str]:
        present = set(map(labels.key, header))
        for column in wanted:
            if labels.key(column) not in present:
                raise InputError(
                    f"{part} has no column '{column}', which other parts have. "
                    "Write every part with it, or list it under data.exclude.",
                    for_mail=f"The parts of {path.name} differ in their columns.",
                )
        return wanted

    parts = [_read(path / part, f"{name}/{part.as_posix()}", select_wanted, _partitions(part)) for part in headers]
    starts = np.cumsum([0, *map(len, parts)])

    def place(row: int) -> str:
        at = int(np.searchsorted(starts, row, side="right")) - 1
        return f"{list(headers)[at].as_posix()}, row {row - starts[at] + 1}"

    orders = {
        column: common_order([part.orders[column] for part in parts if column in part.orders]) for column in wanted
    }
    return TypedTable(
        name,
        {column: _joined([part.columns[column] for part in parts]) for column in wanted},
        place,
        folder_hash({file: part.sha256 for file, part in zip(headers, parts, strict=True)}),
        {"format": "Parquet"},
        categories=set().union(*(part.categories for part in parts)),
        orders={column: order for column, order in orders.items() if order},
    )
