"""The whole spec, and the rules that join its parts."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from reportgen.errors import suggest
from reportgen.spec.analyses import PartialAucSpec, RobustnessSpec, SegmentSpec, StabilitySpec
from reportgen.spec.checks import CheckSpec
from reportgen.spec.cutoffs import CURRENT, MATCHED, MAX_PROFIT, CutoffsSpec, DecisionSpec
from reportgen.spec.data import DataSpec
from reportgen.spec.fields import Mistake, OneOrMany, Section, Text, Texts
from reportgen.spec.models import ModelSpec
from reportgen.spec.output import DocumentSpec, EmailSpec, Part, ReportSpec
from reportgen.spec.policy import PolicySpec
from reportgen.spec.split import SplitSpec
from reportgen.spec.words import WordsSpec
from reportgen.support import labels

MAX_MODELS = 50
DEFAULT_MODELS = ("logit", "lda", "qda")


def named_models(models: Any) -> Any:
    """A list of kinds, or a name without a kind, stands for the model of that kind."""
    if isinstance(models, list) and all(isinstance(kind, str) for kind in models):
        models = dict.fromkeys(models)
    if not isinstance(models, dict):
        return models
    return {
        str(name): {"kind": str(name)} | (model or {})
        if model is None or (isinstance(model, dict) and "estimator" not in model)
        else model
        for name, model in models.items()
    }


def named_segments(segments: Any) -> Any:
    """A name, or a list of names, stands for those columns with nothing declared."""
    if not isinstance(segments, dict):
        names = segments if isinstance(segments, list | tuple) else [segments]
        if not all(isinstance(name, str | int | float) for name in names):
            raise Mistake("write a list of columns, or each column with its keys, as in {sex: {protected: true}}.")
        segments = dict.fromkeys(names)
    return {str(name): segment or {} for name, segment in segments.items()}


class Spec(Section):
    title: Text | None = Field(None, max_length=300)
    seed: int = Field(0, ge=0, lt=2**32, description="Fixes splits, folds, resamples and learners.")
    data: DataSpec
    split: Annotated[SplitSpec, BeforeValidator(lambda given: given, SplitSpec | Literal["none"])] = Field(
        default_factory=SplitSpec
    )
    models: Annotated[dict[str, ModelSpec], BeforeValidator(named_models, dict[str, ModelSpec] | list[str])] = Field(
        list(DEFAULT_MODELS), validate_default=True, min_length=1, max_length=MAX_MODELS
    )
    cutoffs: CutoffsSpec = Field(default_factory=CutoffsSpec)
    decision: DecisionSpec | None = None
    partial_auc: PartialAucSpec | None = None
    champion: Text | None = Field(None, description="The model under validation. The others are challengers.")
    segments: Annotated[dict[str, SegmentSpec], BeforeValidator(named_segments, dict[str, SegmentSpec] | Texts)] = (
        Field({}, description="Columns whose groups are compared.")
    )
    stability: StabilitySpec = Field(default_factory=StabilitySpec)
    robustness: Annotated[RobustnessSpec | None, BeforeValidator(lambda given: None if given is False else given)] = (
        None
    )
    checks: Annotated[list[CheckSpec], OneOrMany] = []
    policy: PolicySpec = Field(default_factory=PolicySpec)
    words: Annotated[WordsSpec, BeforeValidator(lambda given: given, WordsSpec | str)] = Field(
        default_factory=WordsSpec
    )
    document: DocumentSpec = Field(default_factory=DocumentSpec)
    report: ReportSpec = Field(default_factory=ReportSpec)
    email: EmailSpec | None = None

    @property
    def date_column(self) -> str | None:
        return self.split.date_column or self.data.date_column

    @property
    def cluster_column(self) -> str | None:
        return self.data.cluster or self.split.group

    @property
    def fits_models(self) -> bool:
        return any(model.is_trained_here for model in self.models.values())

    @property
    def chooses_cutoffs(self) -> bool:
        return any(request.fixed is None for request in self.cutoffs.requests(probability=False))

    @property
    def champion_name(self) -> str | None:
        """As `models` spells it."""
        return labels.find(self.champion, self.models) if self.champion else None

    @property
    def is_for_credit(self) -> bool:
        """Whether it speaks a bank's words, or gives any input that only a bank has."""
        rated = any(model.master_scale or model.kind == "scorecard" for model in self.models.values())
        return self.words.preset == "credit" or rated or bool(self.decision or self.data.exposure)

    @property
    def champion_cutoff(self) -> float | None:
        return self.models[self.champion_name].cutoff if self.champion_name else None

    @property
    def cutoff_labels(self) -> list[str]:
        requests = (request for model in self.models.values() for request in self.cutoffs.requests(True, model.cutoff))
        matched = [MATCHED] * (self.is_for_credit and self.champion_cutoff is not None)
        return [*dict.fromkeys(request.label for request in requests), *matched]

    def asks_for(self, part: Part, table: str) -> bool:
        return part in self.report.include or any(check.source[0] == table for check in self.checks)

    def members(self, stack: str) -> list[str]:
        named = [labels.find(member, self.models) or member for member in self.models[stack].of]
        return named or [name for name, model in self.models.items() if model.kind != "stack"]

    @model_validator(mode="after")
    def _profit_has_its_stakes(self) -> Self:
        if self.decision:
            self.cutoffs.take_stakes(self.decision)
        elif any(request.name == MAX_PROFIT for request in self.cutoffs.criteria or ()):
            raise Mistake("MaxProfit needs the stakes, as in decision: {gain: 0.2, loss: 0.5}.", "cutoffs", "criteria")
        return self

    @model_validator(mode="after")
    def _clinical_parts(self) -> Self:
        if self.words.preset == "clinical" and "include" not in self.report.model_fields_set:
            self.report.include = list(get_args(Part))
        if "equation" in self.report.include and "formats" not in self.report.model_fields_set:
            self.report.formats = [*self.report.formats, "equation"]
        return self

    @model_validator(mode="after")
    def _imputes_for_plain_logits(self) -> Self:
        logits = {name: model for name, model in self.models.items() if model.kind == "logit"}
        if self.data.missing == "multiple" and not logits:
            raise Mistake("multiple imputation is for a logit. Write impute for other models.", "data", "missing")
        for name, model in logits.items() if self.data.missing == "multiple" else ():
            if model.stepwise or model.imbalance:
                raise Mistake("multiple imputation takes neither stepwise nor imbalance.", "models", name)
        return self

    @model_validator(mode="after")
    def _counts_will_do(self) -> Self:
        needs_rows = {
            **{f"the model {name}, which is no score": model.kind != "score" for name, model in self.models.items()},
            **{f"data.{key}": getattr(self.data, key) for key in ("count", "cluster", "exposure")},
            "split.group": self.split.group,
            "a split at random": self.split.methods
            and not (self.split.column or self.split.date_column or self.split.train == 1),
            "report.predictions": self.report.predictions,
        }
        for what in filter(needs_rows.get, needs_rows) if self.data.aggregate else ():
            raise Mistake(f"counts cannot serve {what}. Leave out one or the other.", "data", "aggregate")
        return self

    @model_validator(mode="after")
    def _split_suits_data(self) -> Self:
        split = self.split
        if self.data.split_files and split.methods:
            raise Mistake("the files under data already are the splits: leave split out.", "split")
        if split.date_column and labels.key(split.date_column) != labels.key(
            self.data.date_column or split.date_column
        ):
            raise Mistake("split.date and data.date must name the same column.", "split", "date")
        if self.data.outcome_window and not self.date_column:
            raise Mistake("an outcome window needs a date column: name it under data.date.", "data", "outcome_window")
        if (split.cross_validation or split.bootstrap) and self.cutoffs.choose_on == "validation":
            raise Mistake("this split has no validation rows.", "cutoffs", "choose_on")
        if self.stability.period and not self.date_column:
            raise Mistake("periods need a date column: name it under data.date.", "stability", "period")
        return self

    @model_validator(mode="after")
    def _models_agree(self) -> Self:
        for name, model in self.models.items():
            if labels.find(name, self.models) != name or not 0 < len(name.strip()) <= 60:
                raise Mistake("each model needs a name of its own, of at most 60 characters.", "models", name)
            response, target = model.parsed.response, self.data.target or self.data.events or ""
            if response and labels.key(response) != labels.key(target):
                message = f"the formula explains '{response}', but the target is '{target}'."
                raise Mistake(message, "models", name, "formula")
            if self.data.weight and model.imbalance in ("undersample", "oversample"):
                raise Mistake(
                    "weighted rows cannot be balanced by sampling. Write weights.", "models", name, "imbalance"
                )
            if model.kind == "stack":
                others = [other for other, spec in self.models.items() if spec.kind != "stack"]
                for member in (member for member in model.of if not labels.find(member, others)):
                    raise Mistake(f"'{member}' cannot be stacked. {suggest(member, others)}", "models", name, "of")
                if len(set(self.members(name))) < 2:
                    raise Mistake("a stack needs at least two other models.", "models", name)
        return self

    @model_validator(mode="after")
    def _roles_are_known(self) -> Self:
        named: dict[tuple[str | int, ...], str | None] = {("champion",): self.champion}
        named |= {("policy", "accept", at, "model"): entry.model for at, entry in enumerate(self.policy.accept)}
        shown = [labels.key(model.label or name) for name, model in self.models.items()]
        for name in (name for name, label in zip(self.models, shown, strict=True) if shown.count(label) > 1):
            raise Mistake("each model needs a label of its own.", "models", name, "label")
        criteria = [*self.cutoff_labels, CURRENT, MATCHED]
        for name in (name for name in self.words.cutoffs if not labels.find(name, criteria)):
            raise Mistake(f"'{name}' is no cutoff in this spec. {suggest(name, criteria)}", "words", "cutoffs", name)
        for path, wanted in named.items():
            if wanted and not labels.find(wanted, self.models):
                raise Mistake(f"'{wanted}' is no model in this spec. {suggest(wanted, self.models)}", *path)
        checked = [labels.find(check.model or self.champion or "", self.models) for check in self.checks]
        if self.policy.verdict_from == "checks" and not any(
            not self.champion or name == self.champion_name for name in checked
        ):
            raise Mistake(
                "the verdict cannot come from checks, since the spec declares none for its model.",
                "policy",
                "verdict_from",
            )
        return self

    @model_validator(mode="after")
    def _can_be_scored_again(self) -> Self:
        if self.robustness and all(model.kind == "score" for model in self.models.values()):
            message = "a score column cannot be scored again. Give the model as an equation or an estimator."
            raise Mistake(message, "robustness")
        return self

    @model_validator(mode="after")
    def _cutoffs_suit_models(self) -> Self:
        if all(model.gives_probability for model in self.models.values()):
            for index, request in enumerate(self.cutoffs.criteria or []):
                if request.fixed is not None and not 0 < request.fixed < 1:
                    message = f"a fixed cutoff is a probability between 0 and 1, not {request.label}."
                    raise Mistake(message, "cutoffs", "criteria", index)
        return self

    @model_validator(mode="after")
    def _checks_name_models(self) -> Self:
        criteria = self.cutoff_labels
        for index, check in enumerate(self.checks):
            for name, valid in (("model", self.models), ("against", self.models), ("criterion", criteria)):
                wanted = getattr(check, name)
                if wanted and not labels.find(wanted, valid):
                    raise Mistake(f"'{wanted}' is not in this spec. {suggest(wanted, valid)}", "checks", index, name)
        return self
