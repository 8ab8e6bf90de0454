"""Give a saved spec the keys that have been added since it was saved."""

from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def with_defaults(kind: Any, saved: Any) -> Any:
    """It is not validated again: a run opens even where today's rules would refuse its spec."""
    inner = get_args(kind)
    if get_origin(kind) is dict and isinstance(saved, dict):
        return {key: with_defaults(inner[1], item) for key, item in saved.items()}
    if get_origin(kind) is list and isinstance(saved, list):
        return [with_defaults(inner[0], item) for item in saved]
    if inner or not (isinstance(kind, type) and issubclass(kind, BaseModel) and isinstance(saved, dict)):
        return with_defaults(inner[0], saved) if inner else saved
    filled = dict(saved)
    for name, field in kind.model_fields.items():
        if (key := field.alias or name) in saved:
            filled[key] = with_defaults(field.annotation, saved[key])
        elif not field.exclude:
            filled[key] = to_jsonable_python(field.get_default(call_default_factory=True), by_alias=True)
    return filled
