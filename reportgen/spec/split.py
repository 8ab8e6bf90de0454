"""The `split` key."""

import re
from datetime import date
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from reportgen.spec.fields import SPLITS, Fraction, Mistake, Section, Text
from reportgen.support import labels


def _first_day(given: Any) -> Any:
    """A month, a quarter or a year stands for its first day."""
    found = re.fullmatch(r"(\d{4})(?:[-/]?(?:(\d\d)(?:[-/]?(\d\d))?|[Qq]([1-4])))?", str(given))
    if not found:
        return given
    year, month, day, quarter = found.groups()
    try:
        return date(int(year), 3 * int(quarter) - 2 if quarter else int(month or 1), int(day or 1))
    except ValueError:
        raise Mistake(f"'{given}' is not a date. Write it like 2026-01-31, or 2026-01 for a month.") from None


FirstDay = Annotated[date, BeforeValidator(_first_day, json_schema_input_type=date | str | int)]


def _rest(first: float, second: float) -> float:
    """A rounding error must not leave room for a third split."""
    return rest if abs(rest := 1 - first - second) > 1e-12 else 0


class SplitSpec(Section):
    column: Text | None = Field(None, description="A column that holds train, validation or test.")
    train: Fraction | None = None
    validation: Fraction | None = None
    test: Fraction | None = None
    date_column: Text | None = Field(None, alias="date", description="Split out of time, on this column.")
    validation_from: FirstDay | None = None
    test_from: FirstDay | None = None
    cross_validation: int | None = Field(None, ge=2, le=100, description="The number of folds.")
    repeats: int = Field(1, ge=1, le=100, description="How often the cross-validation is repeated.")
    bootstrap: int | None = Field(None, ge=20, le=100_000, description="Resamples that correct a fit on all rows.")
    group: Text | None = Field(None, description="Rows that share this column's value stay on one side.")

    @classmethod
    def expand(cls, given: Any) -> Any:
        if isinstance(given, str) and labels.key(given) != "none":
            raise Mistake(f"'{given}' is not a split. Write none, {{column: {given}}} or {{test: 0.3}}.")
        return {"train": 1} if isinstance(given, str) else given

    @property
    def declares_fractions(self) -> bool:
        return any(getattr(self, split) is not None for split in SPLITS)

    @property
    def methods(self) -> list[object]:
        """The ways to split that are declared."""
        ways = (self.column, self.date_column, self.declares_fractions, self.cross_validation, self.bootstrap)
        return [way for way in ways if way]

    @property
    def fractions(self) -> tuple[float, float, float]:
        if not self.declares_fractions:
            return 0.6, 0.2, 0.2
        validation = self.validation or 0
        if self.train is None:
            return _rest(validation, self.test or 0), validation, self.test or 0
        return self.train, validation, max(_rest(self.train, validation), 0) if self.test is None else self.test

    @model_validator(mode="after")
    def _one_method(self) -> Self:
        if len(self.methods) > 1:
            raise Mistake("split in one way: by column, by date, by fractions, by cross_validation or by bootstrap.")
        if "repeats" in self.model_fields_set and not self.cross_validation:
            raise Mistake("repeats needs cross_validation, the number of folds.", "repeats")
        if bool(self.date_column) != bool(self.test_from or self.validation_from):
            raise Mistake("a split by date needs the column under date, and test_from or validation_from.")
        if self.validation_from and self.test_from and self.validation_from >= self.test_from:
            raise Mistake("validation_from must come before test_from.", "validation_from")
        if abs(sum(self.fractions) - 1) > 1e-9 or self.fractions[0] <= 0:
            raise Mistake("the fractions must add up to 1, and leave some rows for train.")
        return self
