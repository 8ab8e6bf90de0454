"""Template filters that lay out Markdown: sentences on one line, and the rows and widths of tables."""

import re
from collections.abc import Sized

from markupsafe import Markup

WIDEST_COLUMN = 28
_BAR = re.compile(r"(?<!\\)\|")
_BEFORE_PUNCTUATION = re.compile(r"\s*\n\s*(?=(?:[,.;:)]|&#46;|\\\.)(?:\s|$))")


def flowed(text: str) -> Markup:
    """One line, however the template lays it out. Punctuation that starts a line joins the word before."""
    return Markup(re.sub(r"\s*\n\s*", " ", _BEFORE_PUNCTUATION.sub("", text.strip())))


def table_rows(text: str) -> list[str]:
    """The rows of a Markdown table, found by counting cells, so that a template may break a row anywhere."""
    cells = _BAR.split(str(flowed(text)))[1:]
    bars = 1 + sum(bool(re.fullmatch(":-+|-+:", cell)) for cell in cells)
    if len(cells) % bars or any(cell.strip() for cell in cells[bars - 1 :: bars]):
        raise ValueError("each row of a table needs as many cells as its |:--|--:| line")
    return [Markup(f"|{'|'.join(cells[at : at + bars - 1])}|") for at in range(0, len(cells), bars)]


def _cells(rows: list[str]) -> list[list[str]]:
    return [[cell.strip() for cell in _BAR.split(str(row))[1:-1]] for row in rows[:1] + rows[2:]]


def column_shares(rows: list[str]) -> list[int]:
    """Percentages that leave room for each column's longest word, and favour long text."""
    widths = []
    for title, *cells in zip(*_cells(rows), strict=False):
        texts = [re.sub(r"\{.*?\}|[\\*\[\]]", "", cell) for cell in (title, *cells)]
        word = max((len(word) for text in texts for word in text.split()), default=1)
        line = max(map(len, texts[1:]), default=0)
        widths.append(min(max(word, 0.6 * line), WIDEST_COLUMN) + 3)
    return [round(100 * width / sum(widths)) for width in widths]


def figure_width(rows: list[str]) -> int:
    """The characters that a table's right-aligned columns need if none of their cells wraps."""
    columns = zip(_BAR.split(str(rows[1]))[1:-1], *_cells(rows)[1:], strict=True)
    return sum(
        2 + max((len(Markup(cell).striptags()) for cell in cells), default=0)
        for side, *cells in columns
        if side[-1] == ":"
    )


def panels_across(panels: Sized) -> int:
    return 2 if len(panels) == 4 else min(len(panels), 3)


def aligned(rows: list[str]) -> Markup:
    table = _cells(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=False)]
    return Markup("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))
