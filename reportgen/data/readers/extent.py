"""Refuse a workbook that would fill the memory. calamine keeps every cell up to a sheet's last, empty or not."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from reportgen.data.readers.packing import DAMAGED, check_unpacked_size
from reportgen.data.readers.raw import refusal

ALWAYS_READ = 25_000_000
MAX_SPREAD = 20
"""Past `ALWAYS_READ` cells, one in so many must be filled."""

Cell = tuple[int, int]
"""Row and column, from 0."""

# calamine reports these faults itself, and it also reads .xls, which is no zip file.
_UNREADABLE = (*DAMAGED, KeyError, ElementTree.ParseError)
_XLSX_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+\d+)"')
_XLSX_FILLED = re.compile(rb'c r="([A-Z]+)(\d+)"[^>]*+(?<!/)>\s*<(?!/)')
_ODS_VALUE_AFTER_GAP = re.compile(
    rb'-repeated="(?:(?<=rows-repeated=")\d{5,}"(?:(?!</table:table>).){0,5000}?|\d{4,}"/><[^>]*)value-type', re.DOTALL
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def _check_spread(name: str, sheet: str, cells: Iterable[Cell], claimed_area: float = float("inf")) -> None:
    lowest = rightmost = (0, 0)
    count = 0
    for count, cell in enumerate(cells, 1):
        if count * MAX_SPREAD >= claimed_area:
            return
        lowest, rightmost = max(lowest, cell), cell if cell[1] >= rightmost[1] else rightmost
    if (lowest[0] + 1) * (rightmost[1] + 1) > max(ALWAYS_READ, count * MAX_SPREAD):
        corners = " and ".join(f"cell {xl_rowcol_to_cell(*cell)}" for cell in dict.fromkeys([lowest, rightmost]))
        fault = f"it reaches to {corners}, and is nearly all empty"
        message = f": {fault}. The limit for such a sheet is {ALWAYS_READ:,} cells. Clear what lies outside the table."
        raise refusal(name, message, fault, f"sheet '{sheet}'")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(1 << 20), b"")


def _xlsx_part(archive: zipfile.ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {sheet.get("name"): value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")}
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[title]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _xlsx_cells(file: IO[bytes]) -> Iterator[Cell]:
    column_number = cache(lambda letters: xl_cell_to_rowcol(f"{letters.decode()}1")[1])
    for block, following in pairwise(chain(_blocks(file), [b""])):
        for found in _XLSX_FILLED.finditer(block + following[:1000]):
            if found.start() < len(block):
                yield int(found[2]) - 1, column_number(found[1])


def check_sheet(path: Path, name: str, title: str) -> None:
    """An .xlsx sheet states its size. That counts cells with only a format, which cost nothing, so it is checked."""
    with suppress(*_UNREADABLE), zipfile.ZipFile(path) as archive, archive.open(_xlsx_part(archive, title)) as file:
        if stated := _XLSX_DIMENSION.search(file.read(10_000)):
            row, column = xl_cell_to_rowcol(stated[1].decode())
            if (area := (row + 1) * (column + 1)) > ALWAYS_READ:
                file.seek(0)
                _check_spread(name, title, _xlsx_cells(file), area)


def _ods_cells(events: Iterator[tuple[str, ElementTree.Element]]) -> Iterator[Cell]:
    """Those of the sheet that has just started."""
    row = 0
    for event, element in events:
        if event == "end" and element.tag == f"{_TABLE}table":
            return
        if event == "end" and element.tag == f"{_TABLE}table-row":
            row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                start, column = column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if cell.get(_VALUE_TYPE):
                    yield from ((row - 1, at) for at in range(start, column))
            element.clear()


def _check_ods(archive: zipfile.ZipFile, name: str) -> None:
    with archive.open("content.xml") as file:
        pairs = pairwise(chain(_blocks(file), [b""]))
        if any(_ODS_VALUE_AFTER_GAP.search(block + following[:10_000]) for block, following in pairs):
            file.seek(0)
            events = ElementTree.iterparse(file, ("start", "end"))
            for event, element in events:
                if event == "start" and element.tag == f"{_TABLE}table":
                    _check_spread(name, element.get(f"{_TABLE}name", ""), _ods_cells(events))


def check_workbook(path: Path, name: str) -> None:
    """Before it is opened, since that loads every sheet of an .ods."""
    with suppress(*_UNREADABLE), zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        check_unpacked_size(name, unpacked, path.stat().st_size, "Save the table as .csv.")
        if "content.xml" in archive.namelist():
            _check_ods(archive, name)
