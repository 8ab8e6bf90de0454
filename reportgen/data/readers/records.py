"""A text file's records as Python's csv module reads them, each with its lines."""

import csv
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain

MAX_CELL = 10_000_000
LONG_RECORD = 100_000
# Separators alone, or the rule and the row count that database clients print.
NOT_A_ROW = re.compile(r"""[\s,;|"\x1a]*+|(?=[-+\s,;|]*+\Z).*?---.*|\s*\(\d+ rows?( affected)?\)\s*""", re.DOTALL)
_LIMIT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Record:
    line: int
    lines: list[str]
    cells: list[str]
    overlong: bool = False
    """A cell passed `MAX_CELL` characters, and reading stopped there."""

    @property
    def blank(self) -> bool:
        return bool(NOT_A_ROW.fullmatch("".join(self.lines)))

    @property
    def characters(self) -> int:
        return sum(map(len, self.lines))

    @property
    def size(self) -> int:
        return len("".join(self.lines).encode(errors="surrogateescape"))


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is raised for one record at a time."""
    with _LIMIT_LOCK:
        usual = csv.field_size_limit(MAX_CELL)
        try:
            yield
        finally:
            csv.field_size_limit(usual)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def records(source: Iterable[str], separator: str) -> Iterator[Record]:
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for text in source:
            lines.append(text)
            yield text

    line, unread = 1, remembered()
    reader = _reader(unread, separator)
    while True:
        try:
            cells = next(reader, None)
        except csv.Error:
            try:
                with _long_cells():
                    cells = next(_reader(chain(lines.copy(), unread), separator))
            except csv.Error:
                yield Record(line, lines, [lines[0][:1000]], overlong=True)
                return
        if cells is None:
            return
        yield Record(line, lines.copy(), cells)
        line += len(lines)
        lines.clear()


def has_open_quote(record: Record, separator: str, width: int) -> bool:
    if '"' not in record.lines[0]:
        return False
    if len(record.lines) > 1 and all(line.count(separator) == width - 1 for line in record.lines):
        return True
    try:
        with _long_cells() if record.characters > LONG_RECORD else nullcontext():
            next(_reader(record.lines, separator, strict=True))
    except csv.Error as error:
        return len(record.lines) > 1 or "end of data" in str(error)
    return False
