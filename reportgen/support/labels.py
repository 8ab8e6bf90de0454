"""When two spellings are one name or one label."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_WHOLE = re.compile(r"([+-]?(?:0|[1-9]\d*))(?:\.0+|,00?)")
_SMALL = re.compile(r"-?\d+e-\d+")


def tidy(text: str) -> str:
    """The spelling to show: trimmed, on one line, with accents composed."""
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return repr(float(text)) if _SMALL.fullmatch(text) else text


def key(text: str) -> str:
    """What two spellings must share to match."""
    # A subclass of str may compare as something else, which would mislead the cache.
    return _key(str(text))


@lru_cache(4096)
def _key(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def find(name: str, names: Iterable[str]) -> str | None:
    wanted = key(name)
    return next((candidate for candidate in names if key(candidate) == wanted), None)


def of_number(value: float) -> str:
    return str(int(value)) if float(value).is_integer() else repr(float(value))


def squash(name: str) -> str:
    """Keywords such as criterion names match whatever their case and punctuation."""
    return re.sub(r"[-_. ]", "", name).casefold()
