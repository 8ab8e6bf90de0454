"""The keys that ask for further analyses: `stability`, `partial_auc`, `robustness` and `segments`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from reportgen.spec.fields import Fraction, Mistake, Section, Text, Texts
from reportgen.support import labels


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
