"""The `words` key: the reader's own terms, and labels for what the data names."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from reportgen.spec.fields import ByName, Mistake, Section, Text


def _short(text: str) -> str:
    if not 0 < len(text.strip()) <= 80 or {"{", "}"} & set(text):
        raise Mistake("write 1 to 80 characters, without braces.")
    return text.strip()


Name = Annotated[Text, AfterValidator(_short)]
Names = ByName[Name]
Noun = Annotated[
    list[Name],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given], list[str] | str),
    Field(min_length=1, max_length=2, description="A noun or, if it takes more than an s, [singular, plural]."),
]


class VariableWords(Section):
    label: Name | None = None
    unit: Name | None = None
    levels: Names = Field({}, description="A label for each value.")

    @classmethod
    def expand(cls, given: Any) -> Any:
        return {"label": given} if isinstance(given, str) else given


class WordsSpec(Section):
    preset: Literal["general", "credit", "clinical"] = "general"
    event: Noun | None = None
    non_event: Noun | None = None
    case: Noun | None = None
    miss: Noun | None = None
    false_alarm: Noun | None = None
    positive: Name | None = Field(None, description="What a case that is called positive is, such as referred.")
    negative: Name | None = None
    train: Name | None = None
    validation: Name | None = None
    test: Name | None = None
    variables: ByName[VariableWords] = {}
    cutoffs: Names = Field({}, description="A label for each criterion.")

    @classmethod
    def expand(cls, given: Any) -> Any:
        return {"preset": given} if isinstance(given, str) else given
