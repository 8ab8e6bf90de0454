"""The `data`, `split` and `stability` keys."""

import codecs
import re
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from reportgen.spec.fields import SPLITS, Mistake, Section, Text, Texts
from reportgen.support import labels

Fraction = Annotated[float, Field(ge=0, le=1)]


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


class DataSpec(Section):
    path: Text | None = Field(None, description="One file with every row. A pattern takes its newest match.")
    train: Text | None = Field(None, description="The file of train rows, where each split has its own.")
    validation: Text | None = Field(None, description="The file of validation rows.")
    test: Text | None = Field(None, description="The file of test rows.")
    query: Text | None = Field(None, description="SQL for every row, or for the test rows beside a train file.")
    url_env: Text | None = Field(None, description="The environment variable that holds the database URL.")
    as_of: date | None = Field(
        None, description="Bound to :as_of in a query, and ends the outcome window. Left out: today, in UTC."
    )
    timeout: float = Field(1800, gt=0, description="The seconds that the query may take.")
    aggregate: bool = Field(False, description="Let a database engine reduce a back-test of scores to counts.")
    target: Text = Field("", description="The outcome column.")
    positive: Text | list[Text] = Field([], description="The outcome value that is the event, or a list of them.")
    events: Text | None = Field(None, description="In place of target: how many of the row's count are events.")
    count: Text | None = Field(None, description="The column that says how many identical cases a row stands for.")
    weight: Text | None = Field(None, description="The column of sampling weights.")
    cluster: Text | None = Field(None, description="Rows that share this column's value are not independent.")
    exposure: Text | None = Field(None, description="The column with each case's amount at stake.")
    outcome_window: Text | None = Field(None, description="How long an outcome takes, such as 12 months.")
    negative: Texts = Field([], description="The other values, where the target has more than two.")
    indeterminate: Texts = Field([], description="Outcome values whose rows are left out, and counted.")
    exclude: Texts = Field([], description="Columns that are not predictors.")
    categories: Texts = Field([], description="Columns to read as categories, whatever they hold.")
    missing: Literal["drop", "impute", "multiple"] = "drop"
    imputations: int = Field(20, ge=2, le=200, description="How many, with missing: multiple.")
    missing_values: dict[Text, Texts] | Texts | None = Field(
        None, description="Further spellings of a missing value, by column; or a list that replaces the usual ones."
    )
    date_column: Text | None = Field(None, alias="date", description="The date column, for figures by period.")
    date_format: Text | None = Field(None, description="Such as %d/%m/%Y.")
    separator: Text | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Text | None = None
    sheet: Text | None = None
    header_row: int | None = Field(None, ge=1, description="The line or row of the column names.")
    columns: Texts = Field([], description="The column names, for a file without a header.")

    @property
    def event_labels(self) -> list[str]:
        return [self.positive] if isinstance(self.positive, str) else self.positive

    @property
    def missing_everywhere(self) -> list[str] | None:
        """The spellings that replace the usual ones, if any do."""
        return self.missing_values if isinstance(self.missing_values, list) else None

    @property
    def missing_by_column(self) -> dict[str, list[str]]:
        return self.missing_values if isinstance(self.missing_values, dict) else {}

    def declared_gaps(self, column: str) -> list[str]:
        by_column = self.missing_by_column
        return self.missing_everywhere or by_column.get(labels.find(column, by_column) or "", [])

    @property
    def today(self) -> date:
        return self.as_of or datetime.now(UTC).date()

    @property
    def split_files(self) -> dict[str, str]:
        return {split: path for split in SPLITS if (path := getattr(self, split))}

    @property
    def window(self) -> tuple[int, str] | None:
        """The outcome window, as a number of days, weeks, months or years."""
        found = re.fullmatch(r"(?i)\s*([1-9]\d{0,3})\s*(day|week|month|year)s?\s*", self.outcome_window or "")
        return (int(found[1]), f"{found[2].lower()}s") if found else None

    @model_validator(mode="after")
    def _names_the_outcome(self) -> Self:
        if self.events:
            for key in ("target", "positive", "negative", "indeterminate"):
                if getattr(self, key):
                    raise Mistake("events takes the place of this key. Give one or the other.", key)
            if not self.count:
                raise Mistake("events needs count, the column with all the cases of each row.", "events")
        for key in () if self.events else ("target", "positive"):
            if not getattr(self, key):
                raise Mistake("this key is required.", key)
        if self.outcome_window and not self.window:
            raise Mistake(f"write it like 12 months or 90 days, not '{self.outcome_window}'.", "outcome_window")
        return self

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str) -> str:
        separator = "\t" if separator in ("tab", "\\t") else separator
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise Mistake("the separator must be one ASCII character, or the word tab.")
        return separator

    @field_validator("date_format")
    @classmethod
    def _readable_format(cls, pattern: str) -> str:
        try:
            datetime.strptime(datetime(2000, 1, 2, tzinfo=UTC).strftime(pattern), pattern)
        except (ValueError, re.error):
            raise Mistake(f"'{pattern}' is not a date format. Write it like %d/%m/%Y.") from None
        return pattern

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(codecs.lookup(encoding).name)
        except LookupError:
            raise Mistake(f"'{encoding}' is not an encoding. Try utf-8, windows-1252 or utf-16.") from None
        return encoding

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path and (self.split_files or self.query):
            raise Mistake("give either one path, or a query, or a file for each split.", "path")
        if self.query and self.test:
            raise Mistake("beside files, the query gives the test rows. Give test or query, not both.", "query")
        if bool(self.query) != bool(self.url_env):
            raise Mistake("query and url_env go together: url_env names the variable with the database URL.", "query")
        if self.url_env and not self.url_env.isidentifier():
            raise Mistake("give the name of an environment variable here, never the URL itself.", "url_env")
        for label in self.event_labels:
            if labels.find(label, self.negative):
                raise Mistake(f"'{label}' cannot be both positive and negative.", "negative")
        for label in self.indeterminate:
            if labels.find(label, [*self.event_labels, *self.negative]):
                raise Mistake(f"'{label}' cannot be both an outcome and indeterminate.", "indeterminate")
        return self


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
            return 1 - validation - (self.test or 0), validation, self.test or 0
        return self.train, validation, max(1 - self.train - validation, 0) if self.test is None else self.test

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


class StabilitySpec(Section):
    variables: Texts = Field([], description="Further columns whose drift is measured, such as a score's inputs.")
    period: Literal["day", "week", "month", "quarter", "year"] | None = None


class PartialAucSpec(Section):
    specificity: tuple[Fraction, Fraction] | None = None
    sensitivity: tuple[Fraction, Fraction] | None = None

    @property
    def ends(self) -> list[float]:
        return sorted(self.specificity or self.sensitivity or ())

    @model_validator(mode="after")
    def _one_range(self) -> Self:
        if bool(self.specificity) == bool(self.sensitivity) or self.ends[0] == self.ends[1]:
            raise Mistake("give one range, as in {specificity: [0.8, 1]}.")
        return self


def _sign(given: Any) -> Any:
    return {"+": "raises", "-": "lowers", "−": "lowers"}.get(given, given) if isinstance(given, str) else given


class RobustnessSpec(Section):
    noise: float = Field(0.1, gt=0, le=1, description="In standard deviations, or the share of categories drawn anew.")
    signs: dict[Text, Annotated[Literal["raises", "lowers"], BeforeValidator(_sign)]] = Field(
        {}, description="What a higher value of each predictor should do to the risk."
    )

    @classmethod
    def expand(cls, given: Any) -> Any:
        return {} if given is True else given


class SegmentSpec(Section):
    reference: Text | None = Field(
        None, description="The group that the others are compared with. Left out: the largest."
    )
    protected: bool = Field(False, description="Keep the column out of the default predictors, and warn of its gaps.")
    centre: bool = Field(False, description="Pool the groups' figures by random effects, with a forest plot.")
    cross: Texts = Field([], description="Two columns. Each pair of their groups is a group.")

    @field_validator("cross")
    @classmethod
    def _two_columns(cls, cross: list[str]) -> list[str]:
        if len(set(map(labels.key, cross))) != 2 or len(cross) != 2:
            raise Mistake("write two different columns, as in [sex, age].")
        return cross
