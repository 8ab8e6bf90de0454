"""Every table of a result as a formatted sheet."""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any

import xlsxwriter

from reportgen.core.result import Result
from reportgen.render.disclosure import without_mail_settings
from reportgen.render.theme import theme_of
from reportgen.tables import TABLES

MAX_SHEET_ROWS = 1_048_575
# Excel counts in UTF-16, where a character may take two units.
MAX_CELL_UNITS = 32_767
WIDEST = 70
LINE_POINTS, TALLEST_POINTS = 15, 409
ABOUT = ("title", "created", "target", "positive", "negative", "seed", "spec_sha256", "versions", "spec_text")


def _as_cell(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _pieces(cell: Any) -> list[Any]:
    step = MAX_CELL_UNITS // 2
    if not isinstance(cell, str) or len(cell) <= step or len(cell.encode("utf-16-le")) <= 2 * MAX_CELL_UNITS:
        return [cell]
    return [cell[start : start + step] for start in range(0, len(cell), step)]


def _columns(rows: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, Sequence[Any]]]:
    """Text that is too long for a cell goes on in further columns."""
    for title in dict.fromkeys(title for row in rows for title in row):
        for part, cells in enumerate(zip_longest(*(_pieces(_as_cell(row.get(title))) for row in rows)), 1):
            yield title if part == 1 else f"{title} (part {part})", cells


def _add_sheet(book: Any, name: str, rows: Sequence[Mapping[str, Any]], formats: dict[str, Any]) -> None:
    sheet, columns = book.add_worksheet(name), list(_columns(rows))
    heights = [1] * len(rows)
    for column, (title, cells) in enumerate(columns):
        is_text = any(isinstance(cell, str) for cell in cells)
        sheet.write_string(0, column, title, formats["title" if is_text else "number_title"])
        longest = max((len(cell) for cell in cells if isinstance(cell, str)), default=9)
        sheet.set_column(column, column, min(max(longest, len(title) + 2) + 2, WIDEST))
        for at, cell in enumerate(cells, 1):
            if isinstance(cell, str):
                # Never `write`, which would take text that starts with = for a formula.
                sheet.write_string(at, column, cell, formats["wrapped"] if longest > WIDEST - 2 else None)
                heights[at - 1] = max(heights[at - 1], sum(1 + len(line) // WIDEST for line in cell.splitlines()))
            elif isinstance(cell, bool):
                sheet.write_boolean(at, column, cell)
            elif cell is not None:
                kind = "count" if isinstance(cell, int) else "figure" if cell == 0 or 1e-3 < abs(cell) < 1e7 else "far"
                sheet.write_number(at, column, cell, formats[kind])
    for at, lines in enumerate(heights, 1):
        if lines > 1:
            sheet.set_row(at, min(LINE_POINTS * lines, TALLEST_POINTS))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def write_workbook(result: Result) -> bytes:
    result = without_mail_settings(result)
    output, run = io.BytesIO(), result.run
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"title": run["title"], "created": datetime.fromisoformat(run["created"])})
        title = {"bold": True, "font_color": "white", "bg_color": theme_of(result)["accent"]}
        formats = {
            "title": book.add_format(title),
            "number_title": book.add_format(title | {"align": "right", "indent": 2}),
            "wrapped": book.add_format({"text_wrap": True, "valign": "top"}),
            "count": book.add_format({"num_format": "#,##0"}),
            "figure": book.add_format({"num_format": "#,##0.0000"}),
            "far": book.add_format({"num_format": "0.000E+00"}),
        }
        about = {"verdict": result.verdict} | {name: run[name] for name in ABOUT}
        _add_sheet(book, "about", [{"item": name, "value": value} for name, value in about.items()], formats)
        for name in TABLES:
            rows = result.tables[name]
            for part, start in enumerate(range(0, len(rows), MAX_SHEET_ROWS)):
                _add_sheet(book, f"{name} {part + 1}" if part else name, rows[start : start + MAX_SHEET_ROWS], formats)
    return output.getvalue()
