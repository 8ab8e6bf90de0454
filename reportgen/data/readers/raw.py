"""A source's cells before they are typed, and the rules for column names that all readers share."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.support import labels

Select = Callable[[list[str], str], list[str]]
"""From a source's column names and its own name: the columns to read, as the first source spells them."""


def mail_text(name: str, fault: str, place: str = "") -> str:
    """`fault` quotes nothing from the file, not even a column's name: without a header, that is a cell."""
    return f"{Path(name).name}{place and ', '}{place}: {fault}."


def refusal(name: str, message: str, fault: str, place: str = "") -> InputError:
    """`message` goes on from the source's name and the place. A mail gets `fault` in its stead."""
    return InputError(f"{name}{place and ', '}{place}{message}", for_mail=mail_text(name, fault, place))


def advice_on_guess(encoding: str) -> str:
    return f" The file's encoding was guessed as {encoding}: if its letters look wrong, set data.encoding."


@dataclass
class RawTable:
    name: str
    columns: dict[str, pa.ChunkedArray]
    """Text, or numbers where the source stores them as such."""
    place: Callable[[int], str]
    """Where a row is, in the source's own terms: line 58."""
    sha256: str
    choices: dict[str, Any]
    """How it was read, for the appendix."""
    null_spelling: str = ""
    marks_bare_na: bool = True
    """Whether a bare NA is already null, which makes the text NA a category."""
    usual_decimal: str | None = None
    """The decimal mark where no value settles it."""
    categories: set[str] = field(default_factory=set)
    role: str = "all"
    counts: Any = None
    """How many rows each line stands for, where an engine has counted them."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def encoding_advice(self) -> str:
        """To end any refusal about this source."""
        return advice_on_guess(self.choices["encoding"]) if self.choices.get("encoding_guessed") else ""

    def refuse(self, row: int, column: str, problem: str, fault: str = "a value does not fit its column") -> InputError:
        value = str(self.columns[column][row].as_py()).strip()
        shown = value if value.isprintable() else repr(value)[1:-1]
        message = f", column '{column}': '{shown[:60]}' {problem}{self.encoding_advice}"
        return refusal(self.name, message, fault, self.place(row))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
) -> dict[str, int]:
    """The position of each column to read, which must have a name of its own. `sample` holds the first data rows."""
    picked = {}
    for column, positions in _positions(name, header, select, sample).items():
        if len(positions) > 1:
            raise _twins(name, column, positions[0], positions[1])
        picked[column] = positions[0]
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


def cell_text(cell: Any) -> str:
    """A stored value as text. A fraction gets an exponent and no decimal mark, so it reads the same under either."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float | Decimal) and Decimal(cell).is_finite():
        sign, digits, exponent = Decimal(repr(float(cell))).as_tuple()
        return str(int(cell)) if cell == int(cell) else f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def column_of(cells: Sequence[Any]) -> pa.ChunkedArray:
    """Python values, which may be of mixed types, as one column. None is an empty cell."""
    types = set(map(type, cells)) - {type(None)}
    if types == {str} or types == {float}:
        return pa.chunked_array([pa.array(cells)])
    return pa.chunked_array([pa.array([None if cell is None else cell_text(cell) for cell in cells], pa.string())])
