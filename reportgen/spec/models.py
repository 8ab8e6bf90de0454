"""The `models` key."""

from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from reportgen.errors import suggest
from reportgen.spec.equation import Coefficients
from reportgen.spec.fields import ByName, Mistake, OneOrMany, Section, Share, Text, Texts
from reportgen.spec.formula import Formula, parse_formula
from reportgen.spec.words import Name
from reportgen.support import labels
from reportgen.support.supplied import FittedStatsmodels, is_fitted


class Kind(NamedTuple):
    keys: tuple[str, ...]
    complexity: int
    """Orders kinds from the simplest, for the recommendation."""
    memorises: bool = False
    """Its scores on its own train rows are too flattering to choose a cutoff on."""


_FITTED = ("formula", "imbalance")
_TUNED = (*_FITTED, "params")
_OF_GRADES = ("grade", "master_scale", "end_grade", "correlation")
KINDS = {
    "score": Kind(("column", "probability", "probability_column", "direction", *_OF_GRADES), 0),
    "equation": Kind(("intercept", "coefficients", "fill"), 0),
    "scorecard": Kind(("formula", "points", "special_codes"), 1),
    "logit": Kind((*_FITTED, "stepwise"), 1),
    "lda": Kind(_FITTED, 1),
    "qda": Kind(_FITTED, 2),
    "gam": Kind(_FITTED, 2),
    "ridge": Kind(_TUNED, 1),
    "lasso": Kind(_TUNED, 1),
    "elastic_net": Kind(_TUNED, 1),
    "tree": Kind(_TUNED, 3, True),
    "random_forest": Kind(_TUNED, 4, True),
    "gradient_boosting": Kind(_TUNED, 4, True),
    "svm": Kind(_TUNED, 4, True),
    "neural_network": Kind(_TUNED, 4, True),
    "estimator": Kind((*_FITTED, "estimator"), 4, True),
    "stack": Kind(("of",), 5, True),
}
_SPELLINGS = {labels.squash(kind): kind for kind in KINDS} | {
    "forest": "random_forest",
    "boosting": "gradient_boosting",
    "network": "neural_network",
}


_WHAT_TO_PASS = (
    "an estimator is given from Python. Pass a scikit-learn classifier or pipeline, such as LogisticRegression(), "
    "LGBMClassifier() or XGBClassifier(), or what fit() returns for a statsmodels logit, probit or binomial GLM. "
    "For any other model, put its scores in a column and use kind: score."
)


def _as_classifier(given: Any) -> Any:
    if FittedStatsmodels.suits(given):
        return FittedStatsmodels(given)
    scores = hasattr(given, "predict_proba") or hasattr(given, "decision_function")
    if isinstance(given, type) or not (scores and hasattr(given, "fit")):
        raise Mistake(_WHAT_TO_PASS)
    return given


class PointsSpec(Section):
    base: float = Field(600, ge=-1e6, le=1e6, description="The score at which the odds hold.")
    odds: float = Field(50, gt=0, description="Non-events to one event, at the base score.")
    double: float = Field(20, ge=5, le=1e4, description="The points that double the odds.")


class ModelSpec(Section):
    kind: str = Field(json_schema_extra={"enum": [kind for kind in KINDS if kind != "estimator"]})
    label: Name | None = Field(None, description="What the report calls this model.")
    formula: Text | None = Field(None, description="In R's notation. Left out: every predictor.")
    stepwise: Literal["aic", "bic"] | None = None
    params: dict[str, Any] = Field({}, description="The learner's parameters.")
    imbalance: Literal["weights", "undersample", "oversample"] | None = None
    of: Texts = Field([], description="The models in a stack. Left out: all the others.")
    column: Text | None = Field(None, description="The column that holds an existing model's score.")
    probability: bool = Field(False, description="Whether the score is the probability of the event.")
    probability_column: Text | None = Field(None, description="The probability that goes with a score in points.")
    direction: Literal["higher", "lower"] = Field("higher", description="Which end of the score is the event.")
    grade: Text | None = Field(None, description="The column that holds the score's rating grade.")
    master_scale: ByName[Share] = Field({}, description="Each grade's probability.")
    end_grade: Text | None = Field(None, description="The column that holds the grade at the end of the period.")
    correlation: Share | None = Field(None, description="The asset correlation between cases.")
    points: PointsSpec | None = Field(None, description="A scorecard's scale.")
    special_codes: ByName[Annotated[list[float], OneOrMany]] = Field({}, description="Values with bins of their own.")
    intercept: float | None = Field(None, description="An equation's, on the log-odds scale.")
    coefficients: Coefficients = Field({}, description="By term: a number, or one for each category.")
    fill: ByName[float] = Field({}, description="The value that an equation takes for a missing number.")
    baseline_auc: Share | None = Field(None, description="The AUC to test a drop against.")
    cutoff: float | None = Field(None, description="The cutoff in use. It is this model's criterion `current`.")
    estimator: SkipJsonSchema[Any] = Field(None, exclude=True)

    @classmethod
    def expand(cls, given: Any) -> Any:
        if hasattr(given, "fit") or hasattr(given, "predict"):
            given = {"estimator": given}
        if isinstance(given, dict) and "estimator" in given:
            return {"kind": "estimator"} | given | {"estimator": _as_classifier(given["estimator"])}
        return {"kind": given} if isinstance(given, str) else given

    @property
    def parsed(self) -> Formula:
        return parse_formula(self.formula or "~ .")

    @cached_property
    def is_trained_here(self) -> bool:
        return not self.is_declared_whole and not is_fitted(self.estimator)

    @property
    def is_declared_whole(self) -> bool:
        """Whether the spec and the data alone give its scores."""
        return self.kind in ("score", "equation")

    @property
    def needs_single_cases(self) -> bool:
        """Whether a row that stands for several cases has to be written out."""
        return self.is_trained_here and (KINDS[self.kind].memorises or self.imbalance in ("undersample", "oversample"))

    @property
    def gives_probability(self) -> bool:
        return self.kind not in ("score", "scorecard") or self.probability or (self.kind == "score" and not self.column)

    def fills(self, column: str) -> bool:
        """Whether it has a rule of its own for this column's missing values."""
        levels = self.coefficients.get(labels.find(column, self.coefficients) or "")
        has_level = isinstance(levels, dict) and labels.find("missing", levels)
        return self.kind == "scorecard" or bool(labels.find(column, self.fill) or has_level)

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if labels.squash(kind) not in _SPELLINGS:
            raise Mistake(f"'{kind}' is not a kind of model. {suggest(kind, KINDS)}")
        return _SPELLINGS[labels.squash(kind)]

    @field_validator("stepwise", mode="before")
    @classmethod
    def _any_case(cls, stepwise: Any) -> Any:
        return stepwise.lower() if isinstance(stepwise, str) else stepwise

    @field_validator("formula")
    @classmethod
    def _parses(cls, formula: str) -> str:
        parse_formula(formula)
        return formula

    @model_validator(mode="after")
    def _keys_suit_kind(self) -> Self:
        allowed = KINDS[self.kind].keys
        for name in sorted(self.model_fields_set - {"kind", "baseline_auc", "cutoff", "label", *allowed}):
            raise Mistake(f"a {self.kind} model takes no '{name}'. It takes {', '.join(allowed)}.", name)
        for name in (name for name in _OF_GRADES[1:] if getattr(self, name) and not self.grade):
            raise Mistake("this needs 'grade', the column that holds the grades.", name)
        if self.master_scale and (self.probability or self.probability_column):
            raise Mistake("the master scale gives the probabilities: leave out the other.", "master_scale")
        if len(set(map(labels.key, self.master_scale))) < len(self.master_scale):
            raise Mistake("a grade is listed twice.", "master_scale")
        if self.correlation and not (self.master_scale or self.probability or self.probability_column):
            raise Mistake("a correlation needs probabilities to test.", "correlation")
        if self.kind == "scorecard" and any(node.kind in ("call", ":", "*", "^") for node in self.parsed.right.walk()):
            raise Mistake("a scorecard bins each column itself: list plain columns, joined by +.", "formula")
        if self.kind == "equation" and (self.intercept is None or not self.coefficients):
            raise Mistake("an equation needs its intercept and its coefficients, as in {age: 0.02, log(nodes): 0.6}.")
        if self.kind == "scorecard" and not self.points:
            self.points = PointsSpec()
        if self.kind == "score" and not (self.column or self.master_scale):
            raise Mistake("a score model needs 'column', the column that holds the score.")
        if self.kind == "score" and self.gives_probability and self.direction == "lower":
            raise Mistake("a probability of the event is always higher for events.", "direction")
        if self.probability and self.probability_column:
            raise Mistake("the score is a probability already: leave out one of the two.", "probability_column")
        if self.cutoff is not None and self.gives_probability and self.kind != "estimator" and not 0 < self.cutoff < 1:
            raise Mistake(f"this model's cutoff is a probability between 0 and 1, not {self.cutoff:g}.", "cutoff")
        if self.kind == "estimator" and self.estimator is None:
            raise Mistake(_WHAT_TO_PASS)
        if self.kind != "gam" and self.parsed.has_smooths:
            raise Mistake("s() needs kind: gam.", "formula")
        return self
