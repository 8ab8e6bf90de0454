"""Where the table lies in a text file: its separator, header, first row and footer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from reportgen.data.readers.header import (
    find_header,
    first_case,
    given_header,
    names_do_not_fit,
    no_header,
    target_position,
    used_columns,
)
from reportgen.data.readers.names import names_rows
from reportgen.data.readers.notes import filled, footer_length
from reportgen.data.readers.raw import refusal
from reportgen.data.readers.records import Record, records
from reportgen.data.readers.text import Text
from reportgen.spec.data import DataSpec

SEPARATORS = ",;\t| "
# Without a header to go by, commas may be decimal marks, so the rarer signs come first.
HEADERLESS_SEPARATORS = "\t;|, "
SAMPLE_ROWS = 250
FOOTER_BYTES = 20_000


@dataclass(frozen=True)
class Layout:
    separator: str
    head: list[Record]
    header_at: int
    """Without a header, the record before the table: −1 where there is none."""
    given_names: list[str] | None = None

    @property
    def header_line(self) -> int | None:
        return None if self.given_names else self.head[self.header_at].line

    @property
    def newline(self) -> bytes:
        return self.head[max(self.header_at, 0)].lines[-1][-1].encode(errors="surrogateescape")

    @property
    def sample(self) -> list[list[str]]:
        return [record.cells for record in self.head[self.header_at + 1 :] if not record.blank]

    @property
    def header(self) -> list[str]:
        """With a blank name for a column that every row has and the header lacks."""
        if self.given_names:
            return self.given_names
        names, sample = self.head[self.header_at].cells, self.sample
        if len(sample) > 1 and {len(row) for row in sample} == {len(names) + 1}:
            if not any(row[-1].strip() for row in sample):
                return [*names, ""]
            # R's write.table gives its row names no heading.
            quoted = all(record.lines[0].startswith('"') for record in self.head[self.header_at + 1 :][:2])
            if names_rows([row[0] for row in sample], is_first=quoted):
                return ["", *names]
        if sample and not names[-1].strip() and {len(row) for row in sample} == {len(names) - 1}:
            return names[:-1]
        return names

    @property
    def body_at(self) -> int:
        after_header = range(self.header_at + 1, len(self.head))
        return next((at for at in after_header if not self.head[at].blank), len(self.head))

    @property
    def body_offset(self) -> int:
        return sum(record.size for record in self.head[: self.body_at])

    def body(self, text: Text) -> Iterator[Record]:
        """The records that Arrow turns into rows, and those that it refuses."""
        width = len(self.header)
        found = islice(records(text.lines(), self.separator), self.body_at, None)
        return (record for record in found if len(record.cells) == width or not record.blank)


def _head(text: Text, separator: str, spec: DataSpec) -> list[Record]:
    return list(islice(records(text.lines(), separator), SAMPLE_ROWS + (spec.header_row or 0)))


def _without_header(text: Text, spec: DataSpec) -> Layout:
    tried = list[list[list[str]]]()
    for separator in spec.separator or HEADERLESS_SEPARATORS:
        if separator == " " and any(map(used_columns, tried)):
            break
        head = _head(text, separator, spec)
        rows = [[] if record.blank or record.line <= (spec.header_row or 0) else record.cells for record in head]
        # A separator that splits only a few lines is a sign in their text.
        is_separator = 2 * sum(len(row) > 1 for row in rows) >= sum(map(bool, rows))
        if is_separator and (names := given_header(rows, spec)):
            return Layout(separator, head, first_case(rows) - 1, names)
        tried.append(rows if is_separator else [row[:1] for row in rows])
    raise names_do_not_fit(text.name, next(filter(used_columns, tried), tried[0]), spec)


def find_layout(text: Text, spec: DataSpec) -> Layout:
    heads, found = list[list[str]](), list[Layout]()
    for separator in spec.separator or SEPARATORS:
        if found and separator == " ":
            break
        head = _head(text, separator, spec)
        rows = [record.cells if spec.header_row in (None, record.line) else [] for record in head]
        heads += rows[:20] if separator != " " or spec.separator else []
        if (header_at := find_header(rows, spec)) is not None:
            found.append(Layout(separator, head, header_at))
        if found and found[0].header_at == 0 and {len(row) for row in found[0].sample} == {len(found[0].header)}:
            break
    if found:
        return min(found, key=lambda layout: (layout.header_line, -len(layout.header)))
    if b"\0" in text.read(size=1000):
        message = " is not a text file. Give it the extension of its format, such as .xlsx or .parquet."
        raise refusal(text.name, message, "it is not a text file")
    if spec.columns:
        return _without_header(text, spec)
    raise no_header(text.name, heads, spec)


def _last_records(text: Text, layout: Layout) -> list[Record]:
    """Read line by line, as far back as a line that may be part of a quoted cell."""
    start = max(layout.body_offset, text.size - FOOTER_BYTES)
    last: list[Record] = []
    for line in reversed(text.read(start).splitlines(keepends=True)[1:]):
        if line.count(b'"') % 2:
            break
        last += records([line.decode(errors="surrogateescape")], layout.separator)
    return last[::-1]


def without_footer(text: Text, layout: Layout, spec: DataSpec) -> tuple[Text, Layout, int]:
    """Also gives the number of notes left out."""
    # A footer in a short file's sample would hide a column that the header lacks.
    opening = replace(layout, head=layout.head[: layout.body_at + 3])
    if (target_at := target_position(opening.header, spec)) is None:
        return text, layout, 0
    last = _last_records(text, layout)
    tail = [[] if record.blank else record.cells for record in last]
    start = len(tail) - footer_length(tail, layout.sample, len(opening.header), target_at)
    if not (notes := sum(bool(filled(row)) for row in tail[start:])):
        return text, layout, 0
    text = replace(text, source=text.read(size=text.size - sum(record.size for record in last[start:])))
    return text, replace(layout, head=_head(text, layout.separator, spec)), notes
