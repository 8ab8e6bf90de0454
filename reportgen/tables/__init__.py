"""Every table of a result, each declared once as a subclass of `Row`."""

from collections.abc import Iterable
from typing import Any, TypeVar, overload

from reportgen.errors import suggest
from reportgen.tables import clinical, credit, cutoffs, data, groups, models, monitoring, ranking, review, stability
from reportgen.tables.row import Row, UnknownName

R = TypeVar("R", bound=Row)

# A check takes the first table that has its figure, so the general ones come first.
TABLES: dict[str, type[Row]] = {
    kind.TABLE: kind
    for module in (data, ranking, cutoffs, stability, groups, models, monitoring, credit, clinical, review)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Row) and kind is not Row and kind.TABLE
}


def kind_of(table: str) -> type[Row]:
    if table not in TABLES:
        raise UnknownName(f"There is no table '{table}'. {suggest(table, TABLES)}")
    return TABLES[table]


class Tables(dict[str, list[Any]]):
    """Rows by table name. Python asks for a table by its class, and templates by its name."""

    def __missing__(self, name: str) -> list[Any]:
        return self.setdefault(kind_of(name).TABLE, [])

    def add(self, *rows: Row) -> None:
        for row in rows:
            self[row.TABLE].append(row)

    def add_columns(self, kind: type[Row], /, **columns: Any) -> None:
        """Many rows at once: arrays give one value to each row, and anything else is shared."""
        arrays = {name: values.tolist() for name, values in columns.items() if getattr(values, "ndim", 0)}
        rows: Iterable[tuple[Any, ...]] = zip(*arrays.values(), strict=True)
        self.add(*(kind(**columns | dict(zip(arrays, row, strict=True))) for row in rows))

    @overload
    def where(self, table: type[R], /, **keys: Any) -> list[R]: ...
    @overload
    def where(self, table: str, /, **keys: Any) -> list[Any]: ...
    def where(self, table: type[Row] | str, /, **keys: Any) -> list[Any]:
        kind = kind_of(table) if isinstance(table, str) else table
        kind.require(keys)
        rows = self[kind.TABLE]
        for key, value in keys.items():
            rows = [row for row in rows if row.get(key) == value]
        return list(rows)

    @overload
    def one(self, table: type[R], /, **keys: Any) -> R | None: ...
    @overload
    def one(self, table: str, /, **keys: Any) -> Any: ...
    def one(self, table: Any, /, **keys: Any) -> Any:
        return next(iter(self.where(table, **keys)), None)

    def the(self, table: type[R], /, **keys: Any) -> R:
        """A row that is sure to be there."""
        return self.where(table, **keys)[0]

    def metric(self, model: str, name: str, split: str) -> ranking.Metric:
        """Without values, where there is no such row."""
        found = self.one(ranking.Metric, model=model, split=split, metric=name)
        return found or ranking.Metric(model=model, split=split, metric=name)

    def candidate_slopes(self, model: models.Model) -> float:
        """A selection has looked at every candidate, so they all count."""
        start = self.one(models.Step, model=model.model)
        return (start.parameters if start else model.parameters or 1) - 1

    def corrected(self, model: str, name: str, split: str) -> ranking.Metric:
        """A metric and its interval, less the optimism where the bootstrap has measured one."""
        row = self.metric(model, name, split)
        # The intercept that the bootstrap corrects is another: that of the line which gives the slope.
        found = (
            None
            if name == "calibration_intercept"
            else self.one(ranking.Optimism, model=model, metric=name.replace("gini", "auc"))
        )
        if not (found and found.optimism):
            return row
        moved = {
            end: row[end] - found.optimism * (2 if name == "gini" else 1)
            for end in ("value", "lower", "upper")
            if row[end] is not None
        }
        return ranking.Metric.from_saved(row | moved | {"p_value": None})
