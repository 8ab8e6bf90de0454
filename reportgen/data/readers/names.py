"""The rules for column names that all readers share."""

import re
from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.readers.raw import refusal
from reportgen.errors import InputError
from reportgen.support import labels

Select = Callable[[list[str], str], list[str]]
"""From a source's column names and its own name: the columns to read, as the first source spells them."""


def _is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+", name))


def names_rows(cells: Sequence[str], is_first: bool) -> bool:
    """Row numbers or, in the first column, R's row names."""
    whole = all(labels.tidy(cell).isdecimal() for cell in cells)
    distinct = len(set(cells)) == len(cells)
    amounts = all(re.fullmatch(r"[-\d.,e ]+", cell) for cell in cells) and not whole
    return whole or (distinct and not amounts) if is_first else whole and distinct


def _positions(
    name: str, header: Sequence[str], select: Select, sample: Sequence[Sequence[str]]
) -> dict[str, list[int]]:
    names, positions = [labels.tidy(cell) for cell in header], dict[str, list[int]]()
    for position, column in enumerate(names):
        if not _is_unnamed(column):
            positions.setdefault(labels.key(column), []).append(position)
        else:
            cells = [row[position] for row in sample if len(row) == len(names) and row[position].strip()]
            if not names_rows(cells, is_first=not positions):
                message = (
                    f": column {position + 1} holds values such as '{cells[0][:40]}' but has no name. "
                    "Name it in the header, or delete it."
                )
                raise refusal(name, message, f"column {position + 1} has no name")
    wanted = select([names[found[0]] for found in positions.values()], name)
    return {column: positions[labels.key(column)] for column in wanted}


def _twins(name: str, column: str, first: int, second: int, detail: str = "") -> InputError:
    both = f"columns {first + 1} and {second + 1}"
    return refusal(name, f": {both} are both called '{column}'{detail}. Rename one.", f"{both} have one name")


def pick_columns(
    name: str, header: Sequence[str], select: Select, sample: Sequence[Sequence[str]] = ()
) -> dict[str, str]:
    """The source's title for each column to read, which must be its alone. `sample` holds the first data rows."""
    picked = {}
    for column, positions in _positions(name, header, select, sample).items():
        if len(positions) > 1:
            raise _twins(name, column, positions[0], positions[1])
        picked[column] = header[positions[0]]
    return picked


def _same_values(first: pa.ChunkedArray, second: pa.ChunkedArray) -> bool:
    """8 is also 8.0, as a join may write it."""
    if first.equals(second):
        return True
    first, second = (column.cast(pa.string()).fill_null("") for column in (first, second))
    unlike = pa.table([first, second], ["first", "second"]).filter(pc.not_equal(first, second))
    pairs = zip(*unlike.group_by(["first", "second"]).aggregate([]).columns, strict=True)
    return all(labels.tidy(one.as_py()) == labels.tidy(other.as_py()) for one, other in pairs)


def read_columns(
    name: str,
    header: Sequence[str],
    select: Select,
    sample: Sequence[Sequence[str]],
    read: Callable[[list[int]], Sequence[pa.ChunkedArray]],
) -> dict[str, pa.ChunkedArray]:
    """As `pick_columns`, but columns with one name and equal values are one. `read` gives those at some positions."""
    picked = _positions(name, header, select, sample)
    wanted = [position for positions in picked.values() for position in positions]
    values = dict(zip(wanted, read(wanted), strict=True))
    for column, (first, *others) in picked.items():
        for other in others:
            if not _same_values(values[first], values[other]):
                raise _twins(name, column, first, other, ", and their values differ")
    return {column: values[positions[0]] for column, positions in picked.items()}
