"""A run's linear models as a spec of `kind: equation`, which gives their scores without a fit."""

from typing import Any

from reportgen.core.result import Result
from reportgen.spec.data import READING_KEYS, DataSpec
from reportgen.spec.equation import INTERCEPT
from reportgen.spec.yaml_tree import as_yaml
from reportgen.tables.data import Source
from reportgen.tables.models import EquationTerm, Filling, Model

# The keys that say how to read the columns. Where the data is, and how it was sampled, belong to one study.
_MEANING = ("target", "positive", "negative", "indeterminate", "events", "count", "missing_values", *READING_KEYS)
_HEADING = "# Point data.path at the rows to score.\n"


def _model(result: Result, name: str) -> dict[str, Any]:
    coefficients: dict[str, Any] = {}
    for row in result.tables.where(EquationTerm, model=name):
        *path, last = row.term, *row.levels
        place = coefficients
        for key in path:
            place = place.setdefault(key, {})
        place[last] = float(row.coefficient)
    fill = {row.variable: float(row.value) for row in result.tables.where(Filling, model=name)}
    model = {"kind": "equation", "intercept": coefficients.pop(INTERCEPT), "coefficients": coefficients}
    return model | ({"fill": fill} if fill else {})


def equation_spec(result: Result) -> bytes | None:
    tables, given = result.tables, result.run["spec"]["data"]
    names = [row.model for row in tables.where(Model) if len(tables.where(EquationTerm, model=row.model)) > 1]
    if not names:
        return None
    data = {key: given[key] for key in _MEANING if given[key] != DataSpec.model_fields[key].default}
    data |= {"missing": "impute"} if given["missing"] == "impute" else {}
    spec = {
        "data": {"path": tables.where(Source)[-1].name} | data,
        "models": {name: _model(result, name) for name in names},
    }
    return (_HEADING + as_yaml(spec)).encode()
