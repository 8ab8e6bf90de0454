"""The `checks` key."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator

from reportgen.errors import suggest
from reportgen.spec.fields import Mistake, Section, Split, Text
from reportgen.tables import TABLES
from reportgen.tables.ranking import METRICS

SELECTORS = (
    "model",
    "split",
    "criterion",
    "variable",
    "level",
    "grade",
    "end_grade",
    "against",
    "period",
    "approval",
    "group",
)
LATEST = "latest"
_MEANT_FIRST = {"jeffreys_p": "grades", "correlated_p": "grades", "odds_ratio": "coefficients"}
LIMITS = ("fail_below", "warn_below", "warn_above", "fail_above")


def breach(value: float | None, limits: Mapping[str, Any]) -> str | None:
    """The name of the worst limit that the value is past."""
    for name in ("fail_below", "fail_above", "warn_below", "warn_above"):
        limit = limits[name]
        if limit is not None and value is not None and (value < limit if name.endswith("below") else value > limit):
            return name
    return None


class CheckSpec(Section):
    metric: Text = Field(description="A metric, or a column of a results table.")
    name: Text | None = Field(None, description="What the report calls this check.")
    table: Text | None = Field(None, description="Left out: the first table that has the metric and these keys.")
    field: Text | None = Field(None, description="lower, upper or p_value, to test that and not the value.")
    model: Text | None = None
    split: Split | None = Field(None, description="Left out: test, else validation, else train.")
    criterion: Text | None = None
    variable: Text | None = None
    level: Text | None = None
    grade: Text | None = None
    end_grade: Text | None = None
    approval: Text | None = None
    group: Text | None = None
    against: Text | None = None
    period: Text | None = Field(None, description="Such as 2026-12, or latest.")
    fail_below: float | None = None
    warn_below: float | None = None
    warn_above: float | None = None
    fail_above: float | None = None

    @property
    def selectors(self) -> dict[str, str]:
        return {name: value for name in SELECTORS if (value := getattr(self, name)) is not None}

    @property
    def limits(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in LIMITS}

    @property
    def source(self) -> tuple[str, str]:
        """The table and the column that hold the figure."""
        columns = {"metrics": self.field or "value"} if self.metric in METRICS else {}
        if self.table == "optimism":
            columns = {"optimism": self.field or "corrected"}
        column = f"{self.metric}_{self.field}" if self.field else self.metric
        columns |= {
            name: column for name, table in TABLES.items() if column in table.marked("figure") and name != "metrics"
        }
        if self.metric == "cutoff" and self.field:
            columns["cutoffs"] = self.field
        for name, column in sorted(columns.items(), key=lambda pair: pair[0] != _MEANT_FIRST.get(self.metric)):
            table = TABLES[name]
            if (
                self.table in (None, name)
                and column in table.marked("figure")
                and self.selectors.keys() <= set(table.KEYS)
            ):
                return name, column
        figures = [*METRICS, *(figure for table in TABLES.values() for figure in table.marked("figure"))]
        if self.metric not in figures:
            raise Mistake(f"'{self.metric}' is no figure in the results. {suggest(self.metric, figures)}", "metric")
        wanted = ", ".join(name for name in (*self.selectors, "table", "field") if getattr(self, name))
        raise Mistake(f"no table in the results has '{self.metric}' with this {wanted}.", "metric")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _ = self.source
        limits = [limit for limit in self.limits.values() if limit is not None]
        if not limits:
            raise Mistake(f"a check needs at least one of {', '.join(LIMITS)}.")
        if limits != sorted(limits):
            raise Mistake(f"the limits must rise in the order {', '.join(LIMITS)}.")
        return self
