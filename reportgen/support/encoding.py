"""Name the encoding of a text file."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import chardet

BLOCK = 200_000
# Those that Windows and spreadsheets write. With every encoding allowed, one euro sign reads as Baltic.
ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-32 cp1252 cp1250 cp1251 cp932 cp949 gb18030 big5 mac-roman".split()  # noqa: SIM905
_WORD = re.compile(rb"(?:[\x80-\xff][0-~]?|[A-Za-z])+")
# A lone £ or ñ fits several code pages. Beside a few English words it is Western, and real Polish still outweighs them.
_WESTERN_WORDS = b"the amount of the loan and the name "


def _samples(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """chardet knows prose, and a table's figures and repeats mislead it. So it sees each word beyond ASCII once."""
    for block, following in pairwise(chain(blocks, [b""])):
        if b"\0" in block:  # UTF-16 and UTF-32 cannot be cut into words.
            yield block
        elif not block.isascii():
            rest_of_word = re.split(rb"[\x00-/]", following, maxsplit=1)[0]
            words = dict.fromkeys(_WORD.findall(block + rest_of_word))
            yield b" ".join([*(word for word in words if not word.isascii()), _WESTERN_WORDS])


def detect_encoding(blocks: Iterable[bytes]) -> str:
    """Judged on the first block that is not plain ASCII, since only such a block can tell."""
    found = chardet.detect(next(_samples(blocks), b""), include_encodings=ENCODINGS)
    return codecs.lookup(found["encoding"] or "utf-8").name
