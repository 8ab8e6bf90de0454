"""A source's cells before they are typed."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError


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
