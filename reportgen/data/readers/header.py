"""Find the header of a text file or a sheet, or do without one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from reportgen.data.readers.notes import Row, filled, is_title
from reportgen.data.readers.raw import mail_text, refusal
from reportgen.errors import InputError, SpecError, suggest
from reportgen.spec.data import DataSpec
from reportgen.support import labels

HEADER_SEARCH_ROWS = 200
_NUMBER = re.compile(r"\W*\d[\d\We]*")


def _is_case(row: Row, at: int, rows: Sequence[Row], spec: DataSpec) -> bool:
    """A target called `bad` may have the value `bad`. The rest of such a row is numbers, or labels that recur."""
    rest = [other for other in rows if len(other) == len(row) and other != row]

    def recurs(position: int) -> bool:
        return sum(other[position] == row[position] for other in rest) > 1

    if not recurs(at) and not labels.find(spec.target, [*spec.event_labels, *spec.negative]):
        return False
    is_first = row is next(other for other in rows if len(filled(other)) >= len(filled(row)))
    whole = [int(cell) for cell in filled(row) if re.fullmatch(r"\d{1,4}", cell)]
    # Columns may be named 0, 1, 2, or by year.
    if len(whole) > 1 and whole == list(range(whole[0], whole[0] + len(whole))) and is_first:
        return False
    others = [position for position, cell in enumerate(row) if position != at and cell.strip()]
    return 2 * sum(bool(_NUMBER.fullmatch(row[position])) or recurs(position) for position in others) >= len(others)


def _holds_given_names(row: Row, spec: DataSpec) -> bool:
    cells = filled(row)
    return 2 * sum(bool(labels.find(cell, spec.columns)) for cell in cells) > len(cells)


def find_header(rows: Sequence[Row], spec: DataSpec) -> int | None:
    """The first row that holds the target's name. A lone word is a title."""
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if len(filled(row)) > 1 and (target := labels.find(spec.target, row)):
            if spec.columns:
                if _holds_given_names(row, spec):
                    return index
            elif spec.header_row or not _is_case(row, row.index(target), rows, spec):
                return index
    return None


def target_position(header: Row, spec: DataSpec) -> int | None:
    return header.index(target) if (target := labels.find(spec.target, header)) else None


def first_case(rows: Sequence[Row]) -> int:
    """Where a table without a header starts."""
    return next((at for at, row in enumerate(rows) if filled(row) and not is_title(row)), len(rows))


def _usual_rows(rows: Sequence[Row]) -> list[Row]:
    """Those of the commonest length."""
    rows = [row for row in rows if len(filled(row)) > 1]
    width = max(lengths := Counter(map(len, rows)), key=lengths.__getitem__, default=0)
    return [row for row in rows if len(row) == width]


def used_columns(rows: Sequence[Row]) -> range:
    used = [at for at, cells in enumerate(zip(*_usual_rows(rows), strict=True)) if filled(cells)]
    return range(used[0], used[-1] + 1) if used else range(0)


def given_header(rows: Sequence[Row], spec: DataSpec) -> list[str] | None:
    """`data.columns`, if they fit these rows. Empty columns at either side need no names."""
    if not (used := used_columns(rows)):
        return None
    width, count = len(_usual_rows(rows)[0]), len(spec.columns)
    if count != len(used) and not used.stop <= count <= width:
        return None
    names = [""] * (used.start if count == len(used) else 0) + spec.columns
    return names + [""] * (width - len(names))


def no_header(name: str, rows: Iterable[Row], spec: DataSpec) -> InputError:
    widest = max(map(filled, rows), key=len, default=[])
    if not widest:
        return refusal(name, " is empty.", "it is empty")
    where = f"row {spec.header_row} of {name}" if spec.header_row else name
    hint = suggest(spec.target, [labels.tidy(cell)[:40] for cell in widest])
    if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in widest) >= len(widest):
        hint = ""
    message = f"{where} has no column '{spec.target}'. {hint}".strip()
    message += " The file may have no header: if so, list its column names under data.columns."
    fault = "it has no column with the target's name, and may have no header"
    return SpecError(message, "data", "target", for_mail=mail_text(name, fault))


def names_do_not_fit(name: str, rows: Sequence[Row], spec: DataSpec) -> InputError:
    if not any(map(filled, rows)):
        return no_header(name, rows, spec)
    fault = f"data.columns has {len(spec.columns)} names, and the number of columns is {len(used_columns(rows)) or 1}"
    return SpecError(
        f"{name} does not fit: {fault}. Name every column, in order.",
        "data",
        "columns",
        for_mail=mail_text(name, fault),
    )
