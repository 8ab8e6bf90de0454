"""What every part of the spec shares."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema, model_validator

from reportgen.errors import SpecError, suggest

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None or isinstance(value, str | list | tuple | dict) else str(value)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _keys_as_text(given: Any) -> Any:
    return {_as_text(key): value for key, value in given.items()} if isinstance(given, dict) else given


Item = TypeVar("Item")
ByName = Annotated[dict[str, Item], BeforeValidator(_keys_as_text)]
Text = Annotated[str, BeforeValidator(_as_text), WithJsonSchema({"type": ["string", "number", "boolean"]})]
OneOrMany = BeforeValidator(_as_list)
Texts = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=list[Text] | Text)]
Share = Annotated[float, Field(gt=0, lt=1)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Mistake(ValueError):
    """Raised in a validator. `path` leads from the validated value to the key at fault."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path

    def at(self, *prefix: str | int) -> SpecError:
        return SpecError(str(self), *prefix, *self.path)


def refuse_repeats(names: Sequence[str], *path: str) -> None:
    for at in (at for at, name in enumerate(names) if name in names[:at]):
        raise Mistake(f"'{names[at]}' is listed twice.", *path, at)


def as_spec_error(errors: ValidationError, *prefix: str) -> SpecError:
    """The first of pydantic's errors, in our words."""
    error = errors.errors()[0]
    # Where a key takes either of two forms, pydantic puts the form's type in the path.
    steps = [step for step in error["loc"] if not re.match(r"(function-\w+|list|dict)\[", str(step))]
    path, given, context = (*prefix, *steps), error["input"], error.get("ctx", {})
    if isinstance(context.get("error"), Mistake):
        return context["error"].at(*path)
    if error["type"] == "missing":
        return SpecError("this key is required.", *path)
    if error["type"] == "literal_error":
        allowed = re.findall("'(.*?)'", context["expected"])
        return SpecError(f"'{given}' is not allowed. {suggest(str(given), allowed)}", *path)
    if error["type"] in ("model_type", "dict_type"):
        return SpecError("expected keys with values here, each written as key: value.", *path)
    rule = re.sub(r"^\w+ should", "it should", error["msg"]).split(", unable")[0].split(" after validation")[0]
    return SpecError(f"{rule}." if isinstance(given, list | dict) else f"{rule}, not '{str(given)[:60]}'.", *path)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        given = cls.expand({} if given is None else given)
        if not isinstance(given, dict):
            return given
        known = cls.keys_known()
        for name in given:
            if name not in known:
                raise Mistake(f"'{name}' is not a known key. {suggest(str(name), known)}", name)
        return {name: value for name, value in given.items() if value is not None}

    @classmethod
    def keys_known(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def expand(cls, given: Any) -> Any:
        """Turn a short form into the full one."""
        return given
