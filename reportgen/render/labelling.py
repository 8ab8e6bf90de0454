"""Put the spec's labels on a result's models, variables, levels and cutoffs."""

import re
from dataclasses import replace
from typing import Any, Self

from reportgen.core.result import Result
from reportgen.support import labels
from reportgen.tables import Tables
from reportgen.tables.row import Row

_MODELS = {"model", "against", "leader", "member", "contenders", "close", "undecided", "out"}
_VARIABLES = {"variable", "terms", "proxies"}
_LEVEL = re.compile(r"levels?|reference|bin|commonest|(end_)?grade|reversed_bins|\w+_(lowest|highest)")
_BAND = re.compile(r"([−\d.,e]+) (to|to under) ([−\d.,e]+)")


class Label(str):
    """It prints as the label and still compares as the name, so a template finds its rows by either way of asking."""

    name: str
    unit: str | None

    def __new__(cls, text: str, name: str, unit: str | None = None) -> Self:
        label = super().__new__(cls, text)
        label.name, label.unit = name, unit
        return label

    def __eq__(self, other: object) -> bool:
        return self.name == (other.name if isinstance(other, Label) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.name)


def _by_key(mapping: dict[str, Any]) -> dict[str, Any]:
    return {labels.key(name): value for name, value in mapping.items()}


class Labeller:
    def __init__(self, result: Result, words: dict[str, Any]) -> None:
        spec = result.run["spec"]
        self.models = {name: model["label"] for name, model in spec["models"].items() if model["label"]}
        self.variables = _by_key(spec["words"]["variables"])
        self.levels = {name: text for name, text in words["level"].items() if text != name}
        self.ranges = {
            english: words["grammar"][key]
            for english, key in (("to", "range"), ("to under", "range_under"))
            if words["grammar"][key] != f"{{}} {english} {{}}"
        }
        self.cutoffs = _readable_criteria(result, words) | _by_key(spec["words"]["cutoffs"])

    def __bool__(self) -> bool:
        return bool(self.models or self.variables or self.cutoffs or self.levels or self.ranges)

    def _label(self, name: str, key: str, variable: dict[str, Any]) -> str:
        if key in _VARIABLES and (own := self.variables.get(labels.key(name))):
            return Label(own["label"] or name, name, own["unit"])
        if key in _MODELS:
            text = self.models.get(name)
        elif key == "criterion":
            text = self.cutoffs.get(labels.key(name))
        else:
            text = self._level(name, variable) if _LEVEL.fullmatch(key) else None
        return Label(text, name) if text else name

    def _level(self, name: str, variable: dict[str, Any]) -> str | None:
        if own := variable and _by_key(variable["levels"]).get(labels.key(name)):
            return str(own)
        band = _BAND.fullmatch(name)
        return (
            self.ranges[band[2]].format(band[1], band[3]) if band and band[2] in self.ranges else self.levels.get(name)
        )

    def __call__(self, value: Any, key: str = "", variable: dict[str, Any] | None = None) -> Any:
        """A copy of a row, or of any part of one. A level takes its label from the variable that it stands beside."""
        if isinstance(value, str):
            return value if isinstance(value, Label) else self._label(value, key, variable or {})
        if isinstance(value, list):
            return [self(item, key, variable) for item in value]
        if not isinstance(value, dict):
            return value
        if named := value.get("variable"):
            variable = self.variables.get(labels.key(named.name if isinstance(named, Label) else named))
        copy = {name: self(item, name, variable) for name, item in value.items()}
        return value.from_saved(copy) if isinstance(value, Row) else copy


def _readable_criteria(result: Result, words: dict[str, Any]) -> dict[str, str]:
    """MCT(cost_fn=5) is a key, and no way to speak. Two that would get one name keep their values."""
    cutoffs = {cutoff.criterion: cutoff for cutoff in result.tables["cutoffs"] if "=" in cutoff.criterion}
    readable = {}
    for key, cutoff in cutoffs.items():
        values = "/".join(re.findall(r"=([^,)]+)", key))
        with_values = words["criterion"]["with_values"]
        pattern = words["criterion"].get(cutoff.name, with_values.format(key.partition("(")[0], "{}"))
        if "{}" not in pattern and sum(other.name == cutoff.name for other in cutoffs.values()) > 1:
            pattern = with_values.format(pattern, "{}")
        readable[labels.key(key)] = pattern.format(values)
    return readable


def labelled(result: Result, words: dict[str, Any]) -> Result:
    if not (label := Labeller(result, words)):
        return result
    return replace(result, tables=Tables({name: label(rows) for name, rows in result.tables.items()}))
