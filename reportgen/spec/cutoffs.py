"""The `cutoffs` key."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema, field_validator

from reportgen.errors import suggest
from reportgen.spec.fields import Mistake, OneOrMany, Section, Share, refuse_repeats
from reportgen.stats.criteria import CRITERIA, Criterion, find_criterion
from reportgen.support import labels

MAX_RESAMPLES = 100_000
MAX_CRITERIA = 200
CURRENT = "current"
MATCHED = "matched"
MAX_PROFIT = "MaxProfit"


@dataclass(frozen=True)
class CutoffRequest:
    """One entry of `criteria`: a criterion with its parameters, or a fixed cutoff."""

    label: str
    written: Any
    name: str | None = None
    parameters: tuple[tuple[str, float], ...] = ()
    fixed: float | None = None

    @property
    def criterion(self) -> Criterion | None:
        return find_criterion(self.name or "")

    @property
    def declares_costs(self) -> bool:
        has_values = isinstance(self.written, dict) and len(self.written) > 1
        return self.name == MAX_PROFIT or (self.name in ("MCT", "CB") and has_values)

    @property
    def chooses(self) -> str | None:
        shown = {name: labels.of_number(value) for name, value in self.parameters}
        return self.criterion.chooses.format(**shown) if self.criterion else None


def _number(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) and not isinstance(value, bool) else None
    except (TypeError, ValueError):
        return None


def _parameter(criterion: Criterion, name: str, value: Any) -> float:
    if value is None:
        raise Mistake(f"{criterion.name} needs a {name}: write {{name: {criterion.name}, {name}: 0.1}}.")
    number = _number(value)
    if number is None or number <= 0 or (criterion.shares and number > 1):
        raise Mistake(f"{name} must be a number above 0{' and at most 1' * criterion.shares}, not '{value}'.", name)
    return number


def _request(written: Any) -> CutoffRequest:
    if (fixed := _number(written)) is not None:
        return CutoffRequest(str(written), written, fixed=fixed)
    given = dict(written) if isinstance(written, dict) else {"name": written}
    if "name" not in given:
        raise Mistake("write a criterion with parameters as {name: MinValueSe, value: 0.9}.")
    spelling = str(given.pop("name"))
    if not (criterion := find_criterion(spelling)):
        raise Mistake(f"'{spelling}' is not a criterion. {suggest(spelling, (c.name for c in CRITERIA))}")
    if len(criterion.defaults) == 1 and list(given) == ["value"]:
        values = dict.fromkeys(criterion.defaults, given["value"])
    else:
        for name in given.keys() - criterion.defaults.keys():
            raise Mistake(f"'{name}' is no parameter of {criterion.name}. {suggest(name, criterion.defaults)}", name)
        values = criterion.defaults | given
    parameters = tuple((name, _parameter(criterion, name, value)) for name, value in values.items())
    suffix = f"({', '.join(f'{name}={value}' for name, value in given.items())})" if given else ""
    return CutoffRequest(spelling + suffix, written, criterion.name, parameters)


Request = Annotated[
    CutoffRequest,
    PlainValidator(_request),
    PlainSerializer(lambda request: request.written),
    WithJsonSchema({"type": ["string", "number", "object"], "examples": [c.name for c in CRITERIA]}),
]


class DecisionSpec(Section):
    gain: float = Field(gt=0, description="What an approved non-event earns, for each unit of exposure.")
    loss: float = Field(gt=0, description="What an approved event loses, for each unit of exposure.")


class CutoffsSpec(Section):
    criteria: Annotated[list[Request], OneOrMany] | None = Field(None, min_length=1, max_length=MAX_CRITERIA)
    choose_on: Literal["validation", "train", "cross_validation"] | None = None
    resamples: int = Field(1000, ge=0, le=MAX_RESAMPLES, description="Bootstrap resamples for each cutoff.")
    refit: bool = Field(False, description="Refit the model in every resample.")
    folds: int = Field(5, ge=2, le=100, description="Folds for cross-validation inside train.")
    prevalence: Share | None = Field(None, description="The event rate in the population, if not the sample's.")

    def requests(self, probability: bool, current: float | None = None) -> list[CutoffRequest]:
        """`current` is a model's own cutoff, which comes first."""
        own = [] if current is None else [CutoffRequest(CURRENT, labels.of_number(current), CURRENT, fixed=current)]
        defaults = ["Youden", "MaxEfficiency", "closest-point", *[0.5] * (probability and not own)]
        return own + (self.criteria or list(map(_request, defaults)))

    def take_stakes(self, decision: DecisionSpec) -> None:
        stakes = ("gain", decision.gain), ("loss", decision.loss)
        requests = self.criteria or [_request(MAX_PROFIT)]
        self.criteria = [replace(each, parameters=stakes) if each.name == MAX_PROFIT else each for each in requests]

    @field_validator("choose_on", mode="before")
    @classmethod
    def _never_test(cls, choose_on: Any) -> Any:
        if choose_on == "test":
            raise Mistake("test rows never choose a cutoff. Write validation, train or cross_validation.")
        return choose_on

    @field_validator("criteria")
    @classmethod
    def _no_repeats(cls, criteria: list[CutoffRequest]) -> list[CutoffRequest]:
        refuse_repeats([request.label for request in criteria])
        return criteria
