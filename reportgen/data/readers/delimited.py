"""CSV and TSV. Arrow reads the cells as text; Python's csv module finds the header and explains faults."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from reportgen.data.readers.capacity import refuse_too_many
from reportgen.data.readers.layout import Layout, find_layout, without_footer
from reportgen.data.readers.names import Select, read_columns
from reportgen.data.readers.raw import RawTable, advice_on_guess, file_hash, refusal
from reportgen.data.readers.records import MAX_CELL, NOT_A_ROW, Record, has_open_quote
from reportgen.data.readers.text import Text
from reportgen.errors import InputError
from reportgen.spec.data import DataSpec
from reportgen.support import labels

ARROW_BLOCK = 1 << 20
LONG_LINE = 1000


def _check_record(name: str, record: Record, header: list[str], separator: str) -> None:
    place, cells = f"line {record.line}", record.cells
    if record.overlong:
        fault = f"a quote never closes, or a cell is longer than the limit of {MAX_CELL:,} characters"
        raise refusal(name, f": {fault}.", fault, place)
    if has_open_quote(record, separator, len(header)):
        at = next((at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell), len(cells) - 1)
        value = re.split(f"[\r\n{re.escape(separator)}]", cells[at][:40])[0]
        column = labels.tidy(header[min(at, len(header) - 1)])
        message = f", column '{column}': a quote opens before '{value}' and never closes. Close it."
        raise refusal(name, message, "a quote opens and never closes", place)
    if len(cells) != len(header):
        ending = "past the last column" if len(cells) > len(header) else "in column"
        column = labels.tidy(header[min(len(cells), len(header)) - 1])
        fault = f"the header has {len(header)} fields and this row has {len(cells)}"
        message = (
            f": {fault}. It ends with '{cells[-1].strip()[:40]}', {ending} '{column}'. Correct or delete the row; "
            "a value that holds the separator needs quotes around it."
        )
        raise refusal(name, message, fault, place)


def _check_records(text: Text, layout: Layout) -> int:
    """Gives the bytes that the longest may take, at four for each character."""
    header, longest = layout.header, 0
    for record in layout.body(text):
        _check_record(text.name, record, header, layout.separator)
        longest = max(longest, record.characters)
    return 4 * longest


def _body_for_arrow(text: Text, layout: Layout) -> BinaryIO:
    """Without spaces before quotes: Arrow takes a quote as one only at the very start of a field."""
    mark = layout.separator.encode()
    if mark != b" " and text.has_quotes and any(mark + b' "' in block for block in text.blocks()):
        fields = rb'("(?:[^"]|"")*+")|(%s) +(?=")' % re.escape(mark)
        return io.BytesIO(re.sub(fields, lambda found: found[1] or found[2], text.read(layout.body_offset)))
    body = text.open()
    body.seek(layout.body_offset)
    return body


def _may_hide_rows(text: Text, layout: Layout, rows: int) -> bool:
    """Arrow reads past an open quote in silence. Then lines outnumber rows, or the last line has an odd quote."""
    newline, breaks, tail = layout.newline, 0, b""
    for block in text.blocks(layout.body_offset):
        breaks, tail = breaks + block.count(newline), tail[-1000:] + block
    content = tail.rstrip()
    lines = 1 + breaks - tail.count(newline, len(content))
    return lines != rows or content.rpartition(newline)[2].count(b'"') % 2 == 1


def _parse(
    text: Text, layout: Layout, positions: list[int], spec: DataSpec, block_size: int = ARROW_BLOCK
) -> list[pa.ChunkedArray]:
    if all(record.blank for record in layout.body(text)):
        raise refusal(text.name, " has a header and no rows.", "it has a header and no rows")
    wanted, first = list(map(str, positions)), layout.head[layout.body_at :]
    if size := sum(record.size for record in first):
        refuse_too_many(text.name, text.size / size * len(first), len(wanted))
    try:
        with _body_for_arrow(text, layout) as body:
            table = arrow_csv.read_csv(
                body,
                arrow_csv.ReadOptions(column_names=list(map(str, range(len(layout.header)))), block_size=block_size),
                arrow_csv.ParseOptions(
                    delimiter=layout.separator,
                    newlines_in_values=text.has_quotes,
                    invalid_row_handler=lambda row: "skip" if NOT_A_ROW.fullmatch(row.text) else "error",
                ),
                arrow_csv.ConvertOptions(
                    include_columns=wanted,
                    column_types=dict.fromkeys(wanted, pa.string()),
                    null_values=["NA"] * (spec.missing_everywhere is None or "NA" in spec.missing_everywhere),
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )
    except pa.ArrowInvalid as error:
        if (longest := _check_records(text, layout)) > block_size:
            return _parse(text, layout, positions, spec, block_size=longest)
        if "UTF8" in str(error):
            raise text.undecodable() from None
        raise refusal(text.name, f": {error}", "it cannot be read as a table") from None
    if text.has_quotes and _may_hide_rows(text, layout, len(table)):
        _check_records(text, layout)
    return table.columns


def read_delimited(path: Path, name: str, spec: DataSpec, select: Select) -> RawTable:
    # Even the search for its encoding would take long.
    refuse_too_many(name, path.stat().st_size / LONG_LINE, 1)
    with ThreadPoolExecutor(1) as pool:
        sha256 = pool.submit(file_hash, path)
        text = Text.of(path, name, spec.encoding)
        guessed = not spec.encoding and not text.encoding.startswith("utf")
        try:
            text, layout, notes = without_footer(text, find_layout(text, spec), spec)
            columns = read_columns(
                name, layout.header, select, layout.sample, lambda at: _parse(text, layout, at, spec)
            )
        except InputError as error:
            error.args = (f"{error}{advice_on_guess(text.encoding) if guessed else ''}",)
            raise
    choices = {
        "format": "text",
        "encoding": text.encoding,
        "encoding_guessed": guessed,
        "separator": {"\t": "tab", " ": "space"}.get(layout.separator, layout.separator),
        "header_row": layout.header_line,
        "footer_rows": notes,
    }

    def place(row: int) -> str:
        return f"line {next(islice(layout.body(text), row, None)).line}"

    usual_decimal = "." if layout.separator in ", " else None
    return RawTable(name, columns, place, sha256.result(), choices, null_spelling="NA", usual_decimal=usual_decimal)
