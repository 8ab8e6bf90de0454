"""A row of a results table, and the types that its columns are declared with."""

import math
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, dataclass_transform

from reportgen.errors import suggest

Number = float | None
"""None where it is undefined."""
Figure = Annotated[Number, "figure"]
"""A number that a declared check may test."""
Count = Annotated[float, "figure"]
"""Whole, unless it is weighted or a mean over the repeats of a cross-validation."""
OutcomeFree = Annotated[Number, "figure", "needs no outcome"]

FILLED_IN: Any = None
"""The default of a column that a later step sets, such as the model that a topic's rows are about."""
ABSENT: Any = object()
"""The default of a column that only some rows have."""

_PLAIN = {str, int, bool, type(None)}


def plain(value: Any) -> Any:
    """As strict JSON holds it: Python's own types, and None for what is undefined."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


class UnknownName(LookupError):
    """A table or a column that is declared nowhere."""


@dataclass_transform(kw_only_default=True, eq_default=False)
class Row(dict[str, Any]):
    """Subclass it to declare a table: the annotations are its columns, and the docstring is its line in the manual.

    A row is also a dict, which is how JSON, templates and DataFrames take it.
    """

    TABLE: ClassVar[str]
    KEYS: ClassVar[list[str]]
    COLUMNS: ClassVar[dict[str, Any]] = {}
    DEFAULTS: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls, table: str = "", keys: str = "") -> None:
        cls.TABLE, cls.KEYS, own = table, keys.split(), vars(cls).get("__annotations__", {})
        columns = cls.COLUMNS | own
        cls.COLUMNS = {name: columns[name] for name in (*cls.KEYS, *columns)}
        defaults = cls.DEFAULTS | {name: vars(cls).get(name) for name in own}
        cls.DEFAULTS = {name: defaults[name] for name in cls.COLUMNS if defaults.get(name, ABSENT) is not ABSENT}
        for name in own.keys() & vars(cls).keys():
            delattr(cls, name)

    def __init__(self, **values: Any) -> None:
        self.require(values)
        super().__init__(self.DEFAULTS, **plain(values))

    @classmethod
    def from_saved(cls, values: dict[str, Any]) -> Self:
        row = cls.__new__(cls)
        row.update(cls.DEFAULTS, **values)
        return row

    @classmethod
    def require(cls, names: Iterable[str]) -> None:
        for name in set(names) - cls.COLUMNS.keys():
            raise UnknownName(f"The table '{cls.TABLE}' has no column '{name}'. {suggest(name, cls.COLUMNS)}")

    @classmethod
    @cache
    def marked(cls, mark: str) -> tuple[str, ...]:
        return tuple(name for name, kind in cls.COLUMNS.items() if mark in getattr(kind, "__metadata__", ()))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            try:
                return self[name]
            except KeyError:
                raise AttributeError(name) from None

        def __setattr__(self, name, value):
            self.require({name})
            self[name] = plain(value)
