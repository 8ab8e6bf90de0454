"""The sources as one table, whose columns are typed on request."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.dataset import Category, Column
from reportgen.data.readers.raw import RawTable
from reportgen.data.typing.cells import Cells
from reportgen.data.typing.columns import as_labels, as_numbers, as_ranks, decimal_mark
from reportgen.data.typing.dates import as_dates
from reportgen.data.typing.furniture import find_furniture
from reportgen.data.typing.kinds import holds_numbers
from reportgen.data.typing.numerals import Numerals
from reportgen.errors import SpecError, suggest
from reportgen.spec.data import DataSpec
from reportgen.stats import Bools, Ints
from reportgen.support import labels
from reportgen.support.formats import listing
from reportgen.support.threads import on_threads


class SourceTable:
    def __init__(self, sources: Sequence[RawTable], spec: DataSpec, target: str) -> None:
        self.sources, self.spec, self.target = sources, spec, target
        self.starts = np.cumsum([0, *map(len, sources)])
        self._outcomes = self.labels(target)
        self.set_aside = self._find_set_aside()
        """By reason: the rows that are no cases, or whose outcome is declared indeterminate."""
        for rows in self.set_aside.values():
            self._outcomes.codes[rows] = -1
        self.has_outcome = self._outcomes.codes >= 0
        self.blank, self.is_case = self._find_cases()

    def _find_set_aside(self) -> dict[str, list[int]]:
        spec, outcomes, found = self.spec, self._outcomes, dict[str, list[int]]()
        declared = [*spec.event_labels, *spec.negative, *spec.indeterminate]
        declared += [level for level in outcomes.levels if spec.events and level[0].isdecimal()]
        for source, start in zip(self.sources, self.starts, strict=False):
            own = outcomes[start : start + len(source)]
            for row, reason in find_furniture(source, self.target, own, declared).items():
                found.setdefault(reason, []).append(start + row)
        if unclear := [code for code, level in enumerate(outcomes.levels) if labels.find(level, spec.indeterminate)]:
            found["indeterminate"] = np.flatnonzero(np.isin(outcomes.codes, unclear)).tolist()
        return found

    def _find_cases(self) -> tuple[Bools, Bools]:
        """The rows with nothing in them, and the cases. A row without an outcome is one, unless it is only a note."""
        first, *rest = [name for name in self.sources[0].columns if name != self.target] or [self.target]
        rows = np.flatnonzero(~self.has_outcome)
        for name in rest:
            rows = rows[self.spellings(name, rows) == ""] if len(rows) else rows
        texts = self.spellings(first, rows)
        blank, is_case = np.zeros_like(self.has_outcome), np.ones_like(self.has_outcome)
        blank[rows[texts == ""]] = True
        is_case[rows if rest else rows[~Numerals(pa.array(texts, pa.string())).is_number]] = False
        for aside in self.set_aside.values():
            blank[aside] = is_case[aside] = False
        return blank, is_case

    def parts(self, name: str) -> list[Cells]:
        live = np.split(self.is_case, self.starts[1:-1])
        return [
            Cells(source, name, self.spec, None if rows.all() else rows)
            for source, rows in zip(self.sources, live, strict=True)
        ]

    @property
    def outcome_counts(self) -> dict[str, int]:
        return {level: n for level, n in zip(self._outcomes.levels, self._outcomes.counts().tolist(), strict=True) if n}

    def outcome(self) -> tuple[Bools, str, list[str]]:
        """Which rows are events, and the labels of the event and of the rest."""
        levels, counts, spec = self._outcomes.levels, self.outcome_counts, self.spec
        positive = [labels.find(label, counts) or label for label in spec.event_labels]
        event = listing(positive, pair="{} or {}")
        if counts and not counts.keys() & positive and not spec.negative:
            message = f"'{self.target}' never has the value '{event}'. {suggest(positive[0], counts)}"
            if len(counts) == 1:
                message = f"'{self.target}' never has the value '{event}'. If that is right, and no row is an event, "
                message += f"confirm it by listing '{next(iter(counts))}' under data.negative."
            advice = "".join({source.encoding_advice for source in self.sources})
            raise SpecError(message + advice, "data", "positive", for_mail="the target never has this value.")
        rest = [level for level in counts if level not in positive]
        negative = [level for level in rest if labels.find(level, spec.negative)]
        if not spec.negative and rest:
            negative = [max(rest, key=counts.__getitem__)]
        self.refuse_levels(
            self.target,
            self._outcomes,
            [levels.index(level) for level in rest if level not in negative],
            f"is neither the positive value '{event}' nor a negative one "
            f"({listing(spec.negative or negative, pair='{} or {}')}). Correct it, or list it under data.positive, "
            "with every non-event value under data.negative, or to leave such rows out, under data.indeterminate.",
        )
        is_event = np.array([*(level in positive for level in levels), False])[self._outcomes.codes]
        return is_event, event, negative or spec.negative

    def labels(self, name: str) -> Category:
        """On every row, with an outcome or without."""
        return as_labels([Cells(source, name, self.spec) for source in self.sources])

    def dates(self, name: str) -> np.ndarray:
        return np.concatenate([as_dates(cells, self.spec.date_format) for cells in self.parts(name)])

    def columns(
        self,
        names: Sequence[str],
        categories: Collection[str],
        numbers: Collection[str] = (),
        probabilities: Collection[str] = (),
    ) -> dict[str, Column]:
        """`categories` and `numbers` name the columns whose type is already known."""

        def survey(name: str) -> Column | list[Cells]:
            parts = self.parts(name)
            if name not in numbers:
                return parts if name not in categories and holds_numbers(parts) else as_labels(parts)
            if not all(part.plain for part in parts) and (ranks := as_ranks(parts)) is not None:
                return ranks
            for part in parts:
                if not part.plain:
                    part.refuse_first(part.words, "is not a number, which a score, a count or an amount must be.")
            return parts

        surveyed = dict(zip(names, on_threads(survey, names, len(self.has_outcome)), strict=True))
        numeric = [parts for parts in surveyed.values() if isinstance(parts, list)]
        marks = [decimal_mark([parts[at] for parts in numeric], self.spec.decimal) for at in range(len(self.sources))]
        for source, mark in zip(self.sources, marks, strict=True):
            source.choices["decimal"] = mark
        return {
            name: as_numbers(got, marks, name in probabilities) if isinstance(got, list) else got
            for name, got in surveyed.items()
        }

    def spellings(self, name: str, rows: Ints) -> np.ndarray:
        """These cells as written, trimmed. `rows` is in rising order."""
        found = []
        for source, start, part in zip(
            self.sources, self.starts, np.split(rows, np.searchsorted(rows, self.starts[1:-1])), strict=False
        ):
            texts = source.columns[name].take(part - start).cast(pa.string()).fill_null(source.null_spelling)
            found.append(pc.utf8_trim_whitespace(texts).to_numpy())
        return np.concatenate(found)

    def refuse(self, row: int, name: str, problem: str) -> Exception:
        at = int(np.searchsorted(self.starts, row, side="right")) - 1
        return self.sources[at].refuse(row - self.starts[at], name, problem)

    def refuse_levels(self, name: str, column: Category, codes: Sequence[int], problem: str) -> None:
        if codes and (rows := np.isin(column.codes, codes) & self.is_case).any():
            raise self.refuse(int(np.argmax(rows)), name, problem)
