"""The `policy` key: every threshold that a judgement rests on, and the findings that the institution accepts."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from reportgen.errors import suggest
from reportgen.spec.fields import Fraction, Mistake, OneOrMany, Section, Share, Text
from reportgen.support import labels
from reportgen.tables.review import CODES

# A group of fewer rows could point to a person, so it is pooled with others like it and never named.
FEWEST_NAMED = 10
POOLED_LEVEL = "(small groups)"

Below1 = Annotated[float, Field(gt=0, le=1)]
Above1 = Annotated[float, Field(ge=1)]
Count = Annotated[int, Field(ge=0)]


class Policy(Section):
    """A run keeps its own copy, which its documents quote."""

    error_budget: Share = Field(0.04, description="The chance that a sound model gets any warning from a test.")
    alpha: Share = Field(0.05, description="The level of the tests between models.")

    leaking_auc: Below1 = Field(0.95, description="The AUC of one predictor alone that suggests leakage.")
    material_lead: Fraction = Field(0.005, description="A smaller lead in AUC does not decide the recommendation.")
    small_loss: Fraction = Field(0.01, description="The most AUC that simplicity or calibration may cost.")
    material_auc_drop: Fraction = Field(0.02, description="A fall in AUC that matters.")
    large_auc_gap: Fraction = Field(0.05, description="The gap in AUC that shows overfitting, or a recent fall.")
    useful_auc: Below1 = Field(0.75, description="With few events, an interval up to here leaves the ranking open.")

    lowest_level: Below1 = Field(0.9, description="The lowest acceptable observed over expected.")
    highest_level: Above1 = Field(1.1, description="The highest acceptable observed over expected.")
    lowest_group_level: Below1 = Field(0.8, description="The lowest acceptable observed over expected in a segment.")
    highest_group_level: Above1 = Field(1.25, description="The highest acceptable observed over expected in a segment.")
    lowest_slope: Below1 = Field(0.8, description="The lowest acceptable calibration slope.")
    highest_slope: Above1 = Field(1.25, description="The highest acceptable calibration slope.")
    material_decile_gap: Fraction = Field(
        0.2, description="The deciles' mean miss, as a share of the rarer outcome's rate."
    )

    material_psi: float = Field(0.1, ge=0, description="A PSI that matters.")
    material_rate_gap: Fraction = Field(
        0.1, description="A gap in sensitivity or specificity between groups that matters."
    )
    lowest_clear_ratio: Below1 = Field(0.8, description="The lowest ratio of two protected groups' negative calls.")
    unstable_span: Fraction = Field(0.2, description="The sensitivity that an unstable cutoff's interval spans.")
    inflated_variance: Above1 = Field(5, description="The GVIF that shows collinearity.")
    material_share_of_rows: Fraction = Field(0.05, description="Of rows that are left out, new in kind, or separated.")

    prudence: Share = Field(0.9, description="The confidence of a low-default grade's upper bound.")

    few_events: Count = Field(50, description="Fewer cases of an outcome give a warning.")
    enough_events: Count = Field(100, description="Fewer give a note, and cross-validation by default.")
    few_clusters: Count = Field(30, description="Fewer clusters give a warning.")
    events_per_parameter: Count = Field(10, description="The cases of the rarer outcome that each coefficient needs.")
    group_events: int = Field(10, ge=1, description="The cases of an outcome that a group's rate needs.")
    group_rows: int = Field(30, ge=1, description="The rows that a group's share called positive needs.")

    def departures(self) -> dict[str, list[Any]]:
        """The default and the value of each threshold that is not the default."""
        fields = Policy.model_fields.items()
        return {name: [f.default, getattr(self, name)] for name, f in fields if getattr(self, name) != f.default}


class Acceptance(Section):
    finding: Text = Field(description="The finding's code.")
    model: Text | None = None
    variable: Text | None = None
    reason: Text = Field(min_length=1, max_length=2000)

    @field_validator("finding")
    @classmethod
    def _is_built_in(cls, code: str) -> str:
        if code == "check":
            raise Mistake("a declared check cannot be accepted: change its limits.")
        if code not in CODES:
            raise Mistake(f"'{code}' is no finding. {suggest(code, CODES)}")
        return code

    def covers(self, code: str, model: str | None, variable: str | None) -> bool:
        pairs = ((self.model, model), (self.variable, variable))
        return self.finding == code and all(
            wanted is None or labels.key(wanted) == labels.key(found or "") for wanted, found in pairs
        )


class PolicySpec(Policy):
    accept: Annotated[list[Acceptance], OneOrMany] = Field([], description="Findings that are known, with the reason.")
    verdict_from: Literal["all", "checks"] = Field(
        "all", description="With checks, only declared checks set the colour."
    )

    @model_validator(mode="after")
    def _counts_rise(self) -> Self:
        if self.few_events > self.enough_events:
            raise Mistake(f"few_events cannot be above enough_events, which is {self.enough_events}.", "few_events")
        return self

    def thresholds(self) -> dict[str, Any]:
        return self.model_dump(include=set(Policy.model_fields))
