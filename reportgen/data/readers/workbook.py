"""Excel and OpenDocument workbooks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen.data.readers.extent import check_sheet, check_workbook
from reportgen.data.readers.header import (
    HEADER_SEARCH_ROWS,
    find_header,
    first_case,
    given_header,
    names_do_not_fit,
    no_header,
    target_position,
    used_columns,
)
from reportgen.data.readers.names import Select, read_columns
from reportgen.data.readers.notes import filled, footer_length
from reportgen.data.readers.raw import RawTable, cell_text, column_of, file_hash, refusal
from reportgen.errors import SpecError, suggest
from reportgen.spec.data import DataSpec
from reportgen.support import labels

FOOTER_ROWS = 200


@dataclass
class Found:
    sheet: CalamineSheet
    header_at: int
    """Without a header, the row before the table: −1 where there is none."""
    given_names: list[str] | None = None


def _sheet_names(book: CalamineWorkbook, name: str, spec: DataSpec) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not spec.sheet:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if not (found := labels.find(spec.sheet, names)):
        raise SpecError(f"{name} has no sheet '{spec.sheet}'. {suggest(spec.sheet, names)}", "data", "sheet")
    return [found]


def _has_merges(path: Path) -> bool:
    """Whether the reader can tell which cells are merged."""
    return path.suffix.lower() != ".ods"


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(cell_text, row)) for row in rows]


def _find_table(path: Path, name: str, spec: DataSpec) -> Found:
    with_header, without_header, heads = [], [], []
    check_workbook(path, name)
    with CalamineWorkbook.from_path(path) as book:
        for title in _sheet_names(book, name, spec):
            check_sheet(path, name, title)
            sheet = book.get_sheet_by_name(title, load_merged_cells=_has_merges(path))
            rows = _texts(sheet.to_python(skip_empty_area=False, nrows=HEADER_SEARCH_ROWS))
            head = [row * (spec.header_row in (None, n)) for n, row in enumerate(rows, 1)]
            below = [row * (n > (spec.header_row or 0)) for n, row in enumerate(rows, 1)]
            heads.append(below if spec.columns else head[:20])
            if (header_at := find_header(head, spec)) is not None:
                with_header.append(Found(sheet, header_at))
            elif spec.columns and (names := given_header(below, spec)):
                without_header.append(Found(sheet, first_case(below) - 1, names))
    found = with_header or without_header
    if not found and spec.columns:
        raise names_do_not_fit(name, max(heads, key=lambda head: len(used_columns(head)), default=[]), spec)
    if not found:
        raise no_header(name, [row for head in heads for row in head], spec)
    if len(found) > 1:
        titles = " and ".join(f"'{table.sheet.name}'" for table in found)
        fit = f"hold '{spec.target}'" if with_header else "fit data.columns"
        raise SpecError(f"in {name}, sheets {titles} all {fit}. Name one.", "data", "sheet")
    return found[0]


def _rows(path: Path, table: Found) -> tuple[list[list[Any]], int]:
    """The rows down to the last that shows anything, and the header's place among them."""
    rows, header_at = table.sheet.to_python(skip_empty_area=False), table.header_at
    # A cell merged down a column is stored in its top row only, and shows on them all.
    for (top, left), (bottom, right) in table.sheet.merged_cell_ranges if _has_merges(path) else []:
        if left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
            header_at = bottom if top <= header_at < bottom else header_at
    while len(rows) > header_at + 1 and not any(str(cell).strip() for cell in set(rows[-1])):
        rows.pop()
    return rows, header_at


def _cut_footer(body: list[list[Any]], header: list[str], spec: DataSpec) -> int:
    """Gives the number of notes left out."""
    if (target_at := target_position(header, spec)) is None:
        return 0
    length = footer_length(_texts(body[-FOOTER_ROWS:]), _texts(body[:HEADER_SEARCH_ROWS]), len(header), target_at)
    return sum(bool(filled(row)) for row in _texts([body.pop() for _ in range(length)]))


def read_workbook(path: Path, name: str, spec: DataSpec, select: Select) -> RawTable:
    try:
        table = _find_table(path, name, spec)
    except CalamineError as error:
        message = f" cannot be read as a workbook ({error}). Save it again as .xlsx or .csv."
        raise refusal(name, message, "it cannot be read as a workbook") from None
    title, (rows, header_at) = table.sheet.name, _rows(path, table)
    header, body = table.given_names or list(map(cell_text, rows[header_at])), rows[header_at + 1 :]
    notes = _cut_footer(body, header, spec)

    def read(positions: list[int]) -> list[pa.ChunkedArray]:
        return [column_of([None if row[at] == "" else row[at] for row in body]) for at in positions]

    def place(row: int) -> str:
        return f"sheet '{title}', row {header_at + row + 2}"

    columns = read_columns(name, header, select, _texts(body[:HEADER_SEARCH_ROWS]), read)
    header_row = None if table.given_names else header_at + 1
    choices = {"format": "workbook", "sheet": title, "header_row": header_row, "footer_rows": notes}
    return RawTable(name, columns, place, file_hash(path), choices, marks_bare_na=False)
