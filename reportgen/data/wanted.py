"""Which columns a spec needs, and for what."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from propcache import cached_property

from reportgen.data.readers.raw import refusal
from reportgen.errors import InputError, SpecError, suggest
from reportgen.spec.equation import term_formula
from reportgen.spec.fields import Mistake
from reportgen.spec.schema import Spec
from reportgen.spec.terms import MAX_TERMS, Term, columns_of, expand
from reportgen.support import labels
from reportgen.support.supplied import feature_names


def columns_in(terms: dict[str, list[Term]]) -> list[str]:
    return columns_of(term for of_model in terms.values() for term in of_model)


@dataclass
class WantedColumns:
    """Filled from the first source's header. Every name is as that source spells it."""

    spec: Spec
    source: str = ""
    header: dict[str, str] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)

    def select(self, header: list[str], source: str, may_lack_outcome: bool = False) -> list[str]:
        names = {labels.key(name): name for name in header}
        outcome = self.spec.data.target or self.spec.data.events or ""
        if not self.header:
            known = {labels.key(outcome): outcome} | names if may_lack_outcome else names
            self.header, self.source = known, source
            try:
                self.names = self._needed()
            except SpecError:
                self.header = {}
                raise
        for name in self.names:
            if labels.key(name) not in names and not (name == self.target and may_lack_outcome):
                message = f" has no column '{name}', which {self.source} has. {suggest(name, header)}"
                if name == self.target:
                    raise SpecError(source + message, "data", "target")
                raise refusal(source, message, "it lacks a column that the first source has")
        return [name for name in self.names if labels.key(name) in names]

    @property
    def landmark(self) -> str | None:
        """A column that shows where the header is, in a file without the outcome."""
        scores = (model.column for model in self.spec.models.values())
        return next(filter(None, (*scores, *(name for name in self.names if name != self.target))), None)

    def column(self, name: str, *path: str) -> str:
        if labels.key(name) not in self.header:
            raise SpecError(f"{self.source} has no column '{name}'. {suggest(name, self.header.values())}", *path)
        return self.header[labels.key(name)]

    def _columns(self, names: Sequence[str | None], *path: str) -> list[str]:
        return [self.column(name, *path) for name in names if name]

    def named_by(self, key: str) -> str | None:
        """The column that a key under `data` names."""
        return self.column(name, "data", key) if (name := getattr(self.spec.data, key)) else None

    @property
    def target(self) -> str:
        return self.column(self.spec.data.target or self.spec.data.events or "", "data", "target")

    @property
    def structure(self) -> list[str]:
        """The columns that say where a row belongs, and what it stands for."""
        split = self.spec.split
        return [
            *self._columns([split.column], "split", "column"),
            *self._columns([split.group], "split", "group"),
            *self._columns([self.spec.date_column], "split" if split.date_column else "data", "date"),
            *filter(None, map(self.named_by, ("count", "weight", "cluster", "exposure"))),
        ]

    def of_models(self, key: str) -> list[str]:
        named = ((name, getattr(model, key)) for name, model in self.spec.models.items())
        return [self.column(column, "models", name, key) for name, column in named if column]

    @property
    def probabilities(self) -> list[str]:
        scores = self._columns([model.column for model in self.spec.models.values() if model.probability])
        return scores + self.of_models("probability_column")

    @property
    def scores(self) -> list[str]:
        return self.of_models("column") + self.of_models("probability_column")

    @property
    def grades(self) -> list[str]:
        return self.of_models("grade") + self.of_models("end_grade")

    @property
    def scaled_grades(self) -> list[str]:
        """Those that give a probability through a master scale."""
        return self._columns([model.grade for model in self.spec.models.values() if model.master_scale])

    def _segmented(self, only_protected: bool = False) -> list[str]:
        segments = {name: by for name, by in self.spec.segments.items() if by.protected or not only_protected}
        return self._columns([column for name, by in segments.items() for column in by.cross or [name]], "segments")

    @property
    def watched(self) -> list[str]:
        return self._segmented() + self._columns(self.spec.stability.variables, "stability", "variables")

    @property
    def categories(self) -> list[str]:
        return self._columns(self.spec.data.categories, "data", "categories")

    @property
    def predictors(self) -> list[str]:
        excluded = self._columns(self.spec.data.exclude, "data", "exclude")
        protected = self._segmented(only_protected=True)
        taken = {self.target, *excluded, *protected, *self.structure, *self.scores, *self.grades}
        return [name for name in self.header.values() if name not in taken]

    @cached_property
    def modelled(self) -> list[str]:
        """The columns that the formulas use, with `.` as every predictor."""
        return columns_in(self.terms(self.predictors))

    def terms(self, predictors: Sequence[str]) -> dict[str, list[Term]]:
        return {
            name: self._terms(name, predictors)
            for name, model in self.spec.models.items()
            if model.kind not in ("score", "stack")
        }

    def _terms(self, name: str, predictors: Sequence[str]) -> list[Term]:
        model, path = self.spec.models[name], ("models", name, "formula")
        if model.kind == "equation":
            return [self._equation_term(name, term) for term in model.coefficients]
        if not model.is_trained_here:
            features = feature_names(model.estimator, self.header.values())
            predictors = self.predictors if features is None else self._columns(features, "models", name)
        if not model.formula and len(predictors) > MAX_TERMS:
            raise InputError(f"{self.source} has {len(predictors):,} predictors. The limit is {MAX_TERMS:,}.")
        try:
            terms = expand(model.parsed, predictors, lambda column: self.column(column, *path))
        except Mistake as mistake:
            raise mistake.at(*path) from None
        if self.target in columns_of(terms):
            raise SpecError(f"the target '{self.target}' cannot be a predictor.", *path)
        return terms

    def _equation_term(self, model: str, written: str) -> Term:
        path = ("models", model, "coefficients", written)
        try:
            term, *more = expand(term_formula(written), [], lambda column: self.column(column, *path)) or [()]
        except Mistake as mistake:
            raise mistake.at(*path) from None
        if more or not term or self.target in columns_of([term]):
            raise SpecError("write one term of the predictors, such as age, log(age) or age:sex.", *path)
        return term

    def _needed(self) -> list[str]:
        _ = self.categories, self._columns(list(self.spec.data.missing_by_column), "data", "missing_values")
        crossings = [name for name, by in self.spec.segments.items() if by.cross]
        for name in (name for name in crossings if labels.key(name) in self.header):
            raise SpecError("a crossing needs a name that no column has.", "segments", name)
        self._columns(
            [name for name in self.spec.words.variables if not labels.find(name, crossings)], "words", "variables"
        )
        for name, model in self.spec.models.items():
            self._columns(list(model.special_codes), "models", name, "special_codes")
            self._columns(list(model.fill), "models", name, "fill")
        for name in self.spec.robustness.signs if self.spec.robustness else ():
            if self.column(name, "robustness", "signs") not in self.modelled:
                raise SpecError(f"no model uses '{name}'.", "robustness", "signs", name)
        used = {*self.modelled, self.target, *self.structure}
        used |= {*self.scores, *self.grades, *self.watched}
        return [name for name in self.header.values() if name in used]
