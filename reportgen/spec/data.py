"""The `data` key."""

import codecs
import re
from datetime import UTC, date, datetime
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from reportgen.spec.fields import SPLITS, Mistake, Section, Text, Texts
from reportgen.support import labels

READING_KEYS = ("sheet", "header_row", "separator", "decimal", "encoding", "columns", "categories")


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
