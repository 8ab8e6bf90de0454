"""One column of one source, seen as numbers, words and missing values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from propcache import cached_property

from reportgen.core.dataset import MAX_LEVELS
from reportgen.data.readers.raw import RawTable
from reportgen.data.typing.numerals import MARKS, Numerals, cast_plain, matches
from reportgen.errors import InputError
from reportgen.spec.data import DataSpec
from reportgen.stats import Bools, Floats, Ints
from reportgen.support import labels

MISSING_ANYWHERE = ("NA", "NaN", "nan", "NULL", "null", "#N/A")
MISSING_AMONG_NUMBERS = (*MISSING_ANYWHERE, "?", ".", "-", "N/A")
LEADING_ZERO = r"^\s*0\d+\s*$"
_PERCENT = "[%％]"


def gap_spellings(spec: DataSpec, column: str) -> list[str]:
    """In a column of numbers or dates."""
    return ["", *(MISSING_AMONG_NUMBERS if spec.missing_everywhere is None else ()), *spec.declared_gaps(column)]


class Distinct(NamedTuple):
    texts: pa.Array
    codes: Ints
    """Each row's position in `texts`."""
    counts: Ints
    """Among the rows that are cases."""


class Plain(NamedTuple):
    numbers: Floats
    mark: str | None


@dataclass
class Cells:
    table: RawTable
    name: str
    spec: DataSpec
    live: Bools | None = None
    """The rows that are cases, where some are not. A units row or a footer must not decide a type."""

    @property
    def raw(self) -> pa.ChunkedArray:
        return self.table.columns[self.name]

    @cached_property
    def plain(self) -> Plain | None:
        """Most number columns need no cleaning, and are read here in one pass."""
        if not pa.types.is_string(self.raw.type):
            numbers = self.raw.cast(pa.float64(), safe=False).to_numpy()
            return None if np.isinf(numbers).any() else Plain(numbers, None)
        for mark in MARKS:
            with suppress(pa.ArrowInvalid):
                for chunk in self.raw.slice(0, 100).chunks:
                    self._cast(chunk, mark)
                numbers = np.concatenate([self._cast(chunk, mark) for chunk in self.raw.chunks])
                return None if np.isinf(numbers).any() else Plain(numbers, mark)
        return None

    def _cast(self, chunk: pa.Array, mark: str) -> Floats:
        try:
            numbers = cast_plain(chunk, mark)
        except pa.ArrowInvalid:
            chunk = pc.utf8_trim_whitespace(chunk)
            numbers = cast_plain(
                pc.if_else(pc.is_in(chunk, pa.array(gap_spellings(self.spec, self.name))), None, chunk), mark
            )
        return numbers.to_numpy(zero_copy_only=False)

    @cached_property
    def distinct(self) -> Distinct:
        encoded = pc.dictionary_encode(self.raw, null_encoding="encode").combine_chunks()
        codes = encoded.indices.to_numpy()
        counts = np.bincount(codes if self.live is None else codes[self.live], minlength=len(encoded.dictionary))
        return Distinct(encoded.dictionary.cast(pa.string()), codes, counts)

    @cached_property
    def numerals(self) -> Numerals:
        return Numerals(self.distinct.texts)

    def _among(self, spellings: Sequence[str]) -> Bools:
        """Which distinct texts are one of these, whatever their case; -99 is also -99.0."""
        folded = pc.utf8_lower(pc.utf8_trim_whitespace(self.distinct.texts.fill_null("")))
        folded = pc.replace_substring_regex(folded, r"^(-?\d+)\.0+$", r"\1")
        wanted = pa.array([labels.tidy(spelling).lower() for spelling in spellings])
        return pc.is_in(folded, wanted).to_numpy(zero_copy_only=False)

    @cached_property
    def number_gaps(self) -> Bools:
        """Which distinct texts are missing, if this is a number or a date column."""
        return self._among(gap_spellings(self.spec, self.name))

    @cached_property
    def text_gaps(self) -> Bools:
        """Which distinct texts are missing, if this is a column of labels."""
        texts = self.distinct.texts
        if self.spec.missing_everywhere is not None or (len(texts) <= MAX_LEVELS and not self.words.any()):
            return self.number_gaps
        gaps = pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(["", *MISSING_ANYWHERE]))
        if self.table.marks_bare_na:
            gaps = pc.and_not(gaps, pc.equal(texts, "NA"))
        usual = pc.or_kleene(pc.is_null(texts), gaps).to_numpy(zero_copy_only=False)
        return usual | self._among(self.spec.declared_gaps(self.name)) if self.spec.declared_gaps(self.name) else usual

    @cached_property
    def words(self) -> Bools:
        """Which distinct texts are neither numbers nor missing, if this is a number column."""
        return ~self.number_gaps & ~self.numerals.is_number & (self.distinct.counts > 0)

    def matching(self, pattern: str) -> Bools:
        return matches(self.distinct.texts, pattern) & (self.distinct.counts > 0)

    @property
    def is_clearly_numbers(self) -> bool:
        """Decided without listing the distinct values, which is slow for a long column of amounts."""
        if not self.plain:
            return False
        if not self.plain.mark or np.any(self.plain.numbers[:1000] % 1 > 0):
            return True
        return not matches(self.raw.filter(pc.less(self.raw, "1")).unique(), LEADING_ZERO).any()

    @property
    def has_percentages(self) -> bool:
        return not self.plain and bool(self.matching(_PERCENT).any())

    def first_row(self, among_distinct: Bools) -> int | None:
        if not (among_distinct := among_distinct & (self.distinct.counts > 0)).any():
            return None
        rows = among_distinct[self.distinct.codes]
        return int(np.argmax(rows if self.live is None else rows & self.live))

    def refuse_first(self, among_distinct: Bools, problem: str) -> None:
        if (row := self.first_row(among_distinct)) is not None:
            raise self.refuse(row, problem)

    def refuse(self, row: int, problem: str) -> InputError:
        return self.table.refuse(row, self.name, problem)

    def decimal_evidence(self) -> dict[str, int]:
        """The first row that shows each decimal mark, and under "either", one that could have both."""
        if self.plain:
            if not (mark := self.plain.mark):
                return {}
            settling = Numerals(self.raw.slice(0, 50).combine_chunks()).evidence()[mark]
            if settling.any():
                return {mark: int(np.argmax(settling))}
            if not pc.any(pc.match_substring(self.raw, mark)).as_py():
                return {}
        rows = {kind: self.first_row(shows) for kind, shows in self.numerals.evidence().items()}
        return {kind: row for kind, row in rows.items() if row is not None}

    def numbers(self, mark: str) -> Floats:
        if self.plain and (self.plain.mark in (None, mark) or not self.decimal_evidence()):
            numbers = self.plain.numbers
        else:
            values = self.numerals.values[mark]
            self.refuse_first(
                np.isnan(values) & self.numerals.is_number, f"is no number with the decimal mark '{mark}'."
            )
            self._refuse_mixed_percentages(values)
            numbers = values[self.distinct.codes]
        if self.spec.declared_gaps(self.name):
            sentinels = Numerals(pa.array(self.spec.declared_gaps(self.name))).values
            sentinel = np.where(np.isnan(sentinels["."]), sentinels[","], sentinels["."])
            numbers = np.where(np.isin(numbers, sentinel), np.nan, numbers)
        return numbers

    def _refuse_mixed_percentages(self, values: Floats) -> None:
        percent = self.matching(_PERCENT)
        bare = ~percent & (np.abs(values) > 0)
        if percent.any() and np.all(np.abs(values[bare]) <= 1):
            self.refuse_first(bare, "stands among percentages, and may be a fraction. Write the column one way.")
