"""Tell the titles and notes around a table from its rows. In doubt, it is a row."""

import re
from collections.abc import Sequence

Row = Sequence[str]

_WORD = re.compile(r"[^\W\d_]{2}")
_PHRASE = re.compile(r"[^\W\d_]{2}\W*\s\S|\s[^\W\d_]{4}")
# "Source: …", or a footnote mark.
_LABELLED = re.compile(r"^(?:[^\W\d_][^:：]{0,60}(?::\s|:$|：)|(?:[*†‡©]+|# )\s*\w)")
_SENTENCE = re.compile(r"^(?:\S+\s+){3}\S*[^\W\d_]{2}")


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def is_title(row: Row) -> bool:
    cells = filled(row)
    return len(cells) == 1 and bool(_WORD.search(cells[0]))


def _is_note(row: Row, cases: Sequence[Row], set_off: bool) -> bool:
    """Whether its first cell is one that no row of this table, even one cut short, would start with."""
    first, *others = filled(row)
    at = next(at for at, cell in enumerate(row) if cell.strip())
    column = filled([case[at] for case in cases if at < len(case)])

    def stands_out(pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(first)) and not any(map(pattern.search, column))

    if set_off:
        kinds = (_LABELLED, _SENTENCE) if others else (_LABELLED, _SENTENCE, _PHRASE, _WORD)
        return any(map(stands_out, kinds))
    if not column or any(map(_PHRASE.search, column)):
        return False
    return stands_out(_LABELLED) or (not others and stands_out(_WORD) and stands_out(_PHRASE))


def footer_length(tail: Sequence[Row], sample: Sequence[Row], width: int, target_at: int) -> int:
    """How many of the last rows, blank ones included, are a footer. `sample` holds the table's first rows."""

    def has_outcome(row: Row) -> bool:
        return len(row) == width and bool(row[target_at].strip()) and len(filled(row)) > 1

    cases = list(filter(has_outcome, sample))
    start = len(tail)
    while cases and start:
        row = tail[start - 1]
        if filled(row) and (has_outcome(row) or not _is_note(row, cases, set_off=True)):
            break
        start -= 1
    # Where the table's own rows are spaced out, a blank line sets nothing off.
    spaced = len(cases) > 1 and start > 1 and not filled(tail[start - 2])
    for at in range(start, len(tail)):
        if not filled(tail[at]):
            if not spaced:
                break
        elif not _is_note(tail[at], cases, set_off=False):
            start = at + 1
    return len(tail) - start
