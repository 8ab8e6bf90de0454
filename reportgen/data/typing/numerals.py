"""Read numbers as people write them, under either decimal mark."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from propcache import cached_property

from reportgen.stats import Bools, Floats

MARKS = (".", ",")
_EXPONENT = r"([eE][+-]?\d+)?$"
_VALID = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)" + _EXPONENT,
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?|,\d+)" + _EXPONENT,
}
_CODES = (
    "AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|INR|JPY|KRW|MXN|NOK|NZD|PLN|RON|SEK|SGD|USD|ZAR|kr\\.?|Rs\\.?|zł|Kč"
)
_CURRENCY = rf"[A-Z]{{0,2}}\$|\p{{Sc}}|%|^'|^({_CODES}) | ?({_CODES})$"
_CLEANING = (
    (r"[\x00\x{200b}\x{feff}]", ""),
    ("[−–]", "-"),
    ("’", "'"),
    # A spreadsheet's accounting format writes zero as $-.
    (r"^\p{Sc}\s*-$|^-\s*\p{Sc}$", "0"),
    (_CURRENCY, ""),
    (r"^\s*(?:\(\s*(.*?)\s*\)|(.*\d)\s*-|-\s*(.*?))\s*$", r"-\1\2\3"),
)


def matches(texts: Any, pattern: str) -> Bools:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def cast_plain(texts: pa.Array, mark: str) -> pa.Array:
    """The quick way, for digits and one decimal mark. Raises ArrowInvalid on anything else."""
    if mark == ",":
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "!"), ",", ".")
    return texts.cast(pa.float64())


@dataclass
class Numerals:
    texts: pa.Array

    @cached_property
    def _bare(self) -> pa.Array:
        """Without currency and percent signs, and with (5) and 5- written −5."""
        texts = pc.utf8_trim_whitespace(pc.utf8_normalize(self.texts, "NFKC"))
        for pattern, replacement in _CLEANING:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
        return pc.utf8_trim_whitespace(texts)

    @cached_property
    def values(self) -> dict[str, Floats]:
        """Under each decimal mark; NaN where the text is no number."""
        return {mark: self._read(mark, other) for mark, other in (MARKS, MARKS[::-1])}

    def _read(self, mark: str, grouping: str) -> Floats:
        texts = pc.if_else(pc.match_substring_regex(self._bare, _VALID[mark]), self._bare, None)
        texts = pc.replace_substring_regex(texts, f"[{grouping} '+]", "")
        numbers = cast_plain(texts, mark).to_numpy(zero_copy_only=False)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @property
    def is_number(self) -> Bools:
        return ~(np.isnan(self.values["."]) & np.isnan(self.values[","]))

    def evidence(self) -> dict[str, Bools]:
        """Which texts can have only one decimal mark, and under "either", which mean two different numbers."""
        point, comma = self.values["."], self.values[","]
        return {
            ".": ~np.isnan(point) & np.isnan(comma),
            ",": np.isnan(point) & ~np.isnan(comma),
            "either": np.abs(point - comma) > 0,
        }
