"""Columns that store their own types, and the DataFrames that hold them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.readers.names import Select, read_columns
from reportgen.data.readers.raw import RawTable, cell_text, column_of
from reportgen.errors import InputError

PANDAS_INDEX = "__index_level_"
_LARGEST_EXACT_FLOAT = 2**53


@dataclass
class TypedTable(RawTable):
    orders: dict[str, list[str]] = field(default_factory=dict)
    """The levels of each ordered category, as the cells spell them, lowest first."""
    years: set[str] = field(default_factory=set)
    """The number columns that the source marks as calendar years."""


def text_or_numbers(column: pa.ChunkedArray, name: str, source: str) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return text_or_numbers(column.cast(kind.value_type), name, source)
    if pa.types.is_integer(kind) or pa.types.is_float64(kind):
        return column
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # Through text, so that a stored 0.1 is the 0.1 of a fixed cutoff.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(kind):
        seconds = column.cast(pa.timestamp("s", kind.tz), safe=False).cast(pa.string())
        return pc.replace_substring_regex(seconds, " 00:00:00$", "")
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        raise InputError(f"{source}: column '{name}' holds {kind} values. List it under data.exclude.") from None


def from_series(series: pd.Series) -> pa.ChunkedArray:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    elif isinstance(series.dtype, pd.IntervalDtype | pd.CategoricalDtype):
        series = series.astype("category").cat.rename_categories(cell_text)
    try:
        return pa.chunked_array(pa.array(series))
    except (pa.ArrowException, OverflowError):
        return column_of([None if pd.isna(cell) is True else cell for cell in series.tolist()])


def common_order(orders: Sequence[list[str]]) -> list[str]:
    """The fullest order, where the others agree with it. Otherwise none."""
    fullest = max(orders, key=len, default=[])
    rank = {level: at for at, level in enumerate(fullest)}
    ranks = [[rank.get(level, -1) for level in order] for order in orders]
    return fullest if all(-1 not in found and found == sorted(found) for found in ranks) else []


def _stored_order(column: pa.ChunkedArray, name: str, source: str) -> list[str]:
    if not (pa.types.is_dictionary(column.type) and column.type.ordered):
        return []
    levels = (text_or_numbers(pa.chunked_array([chunk.dictionary]), name, source) for chunk in column.chunks)
    return common_order([of_chunk.cast(pa.string()).drop_null().to_pylist() for of_chunk in levels])


def typed_table(name: str, columns: dict[str, pa.ChunkedArray], kind: str, sha256: str | None = None) -> TypedTable:
    """Without a file to hash, the hash is that of the values read."""
    categories = {column for column, values in columns.items() if pa.types.is_dictionary(values.type)}
    orders = {column: order for column, values in columns.items() if (order := _stored_order(values, column, name))}
    columns = {column: text_or_numbers(values, column, name) for column, values in columns.items()}
    if sha256 is None:
        digest = hashlib.sha256()
        for column, values in columns.items():
            digest.update(column.encode())
            digest.update(pd.util.hash_pandas_object(values.to_pandas(), index=False).to_numpy().tobytes())
        sha256 = digest.hexdigest()
    choices = {"format": kind}
    return TypedTable(
        name, columns, lambda row: f"row {row + 1}", sha256, choices, categories=categories, orders=orders
    )


def _is_polars_frame(frame: Any) -> bool:
    return any(kind.__module__.startswith("polars.") and kind.__name__ == "DataFrame" for kind in type(frame).__mro__)


def _from_arrow(table: pa.Table) -> pd.DataFrame:
    table = table.drop_columns([name for name in table.column_names if name.startswith(PANDAS_INDEX)])
    frame = table.to_pandas(ignore_metadata=True, date_as_object=False)
    for at, column in enumerate(table.columns):
        # Whole numbers with gaps become floats, which would merge long identifiers.
        if (
            pa.types.is_integer(column.type)
            and column.null_count
            and frame.iloc[:, at].abs().max() >= _LARGEST_EXACT_FLOAT
        ):
            frame.isetitem(at, column.to_pandas(types_mapper=pd.ArrowDtype))
    return frame


def as_pandas(frame: Any) -> pd.DataFrame:
    """A pandas DataFrame is returned as it is. Categories and enums stay categorical, in their order."""
    if isinstance(frame, pd.DataFrame):
        return frame
    kind = type(frame).__name__
    if not (isinstance(frame, pa.Table) or _is_polars_frame(frame)):
        hint = " Pass the result of its collect()." if kind == "LazyFrame" else ""
        raise InputError(f"The data must be a pandas or polars DataFrame, or a pyarrow Table, not a {kind}.{hint}")
    try:
        return _from_arrow(pa.table(frame))
    except pa.ArrowException as error:
        raise InputError(f"The {kind} has a column that pandas cannot hold ({error}). Cast it, or drop it.") from None


def _head(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Times are in UTC, since the last hours of 9999 have no local time to the east of it."""
    columns = (column for _, column in frame.iloc[:50].items())
    return zip(*(c.dt.tz_convert(None) if isinstance(c.dtype, pd.DatetimeTZDtype) else c for c in columns), strict=True)


def read_frame(frame: Any, select: Select) -> TypedTable:
    name, frame = "the DataFrame", as_pandas(frame)
    sample = [["" if pd.isna(cell) is True else str(cell) for cell in row] for row in _head(frame)]
    header = [str(column) for column in frame.columns]
    columns = read_columns(
        name, header, select, sample, lambda places: [from_series(frame.iloc[:, at]) for at in places]
    )
    return typed_table(name, columns, "DataFrame")
