"""The checks that a spec declares."""

from reportgen.core.dataset import POOLED_LEVEL, Dataset
from reportgen.core.findings import Evidence, Status
from reportgen.core.result import TABLES, Row, Tables
from reportgen.errors import SpecError, suggest
from reportgen.spec.checks import CheckSpec
from reportgen.spec.fields import SPLITS
from reportgen.spec.schema import Spec
from reportgen.spec.terms import term_name
from reportgen.support import labels

_SEVERITY: tuple[Status, ...] = ("pass", "warn", "not_evaluated", "fail")
# A name that no split has is a mistake in the spec. One of these may just be absent from the split checked.
_MAY_BE_ABSENT = ("level", "grade", "period")


def _status(value: float | None, check: CheckSpec) -> Status:
    if value is None:
        return "not_evaluated"
    limits: tuple[tuple[Status, float | None, float | None], ...] = (
        ("fail", check.fail_below, check.fail_above),
        ("warn", check.warn_below, check.warn_above),
    )
    for status, below, above in limits:
        if (below is not None and value < below) or (above is not None and value > above):
            return status
    return "pass"


def _split(check: CheckSpec, spec: Spec, tables: Tables) -> str:
    """An empty test split must fail its checks, not hand them to the train rows."""
    present = [row["split"] for row in (*tables["splits"], *tables["dropped"]) if row["split"]]
    fallback = max(present, key=SPLITS.index)
    return check.split or ("test" if spec.split.test_from else fallback)


def _can_have(split: str, spec: Spec) -> bool:
    if spec.data.split_files:
        return split in spec.data.split_files or (split == "test" and bool(spec.data.query))
    if spec.split.date_column:
        return {"validation": spec.split.validation_from, "test": spec.split.test_from}.get(split, True) is not None
    return bool(spec.split.column) or spec.split.fractions[SPLITS.index(split)] > 0


def _undefined_rows(check: CheckSpec, wanted: dict[str, str], tables: Tables) -> list[Row]:
    """Stand-ins for the rows that a table lacks only because this run's data leaves them undefined."""
    (table, column), size = check.source, tables.one("splits", split=wanted.get("split"))
    keys = dict.fromkeys(TABLES[table].keys) | wanted
    if table == "gains" and size and size["events"] in (0, size["n"]):
        return [keys | {"model": model["model"]} for model in tables["models"]]
    if table != "cutoffs" and "criterion" in keys and not column.startswith(("auc", "observed_expected")):
        lacking = tables.where("cutoffs", cutoff=None) if table == "confusion" or tables["segments"] else []
        return [keys | {"model": row["model"], "criterion": row["criterion"]} for row in lacking]
    return []


def _matching(check: CheckSpec, wanted: dict[str, str], spec: Spec, tables: Tables) -> list[Row]:
    """The rows that a check names. None are left where the run could not compute them."""
    table, _ = check.source
    rows = tables.where(table, metric=check.metric) if table == "metrics" else tables[table]
    fitted = [model["model"] for model in tables["models"]]
    lost = any(name in wanted and not labels.find(wanted[name], fitted) for name in ("model", "against"))
    if "split" in wanted and not tables.one("splits", split=wanted["split"]):
        if not _can_have(wanted["split"], spec):
            raise SpecError(f"this spec has no {wanted['split']} rows.", "split")
        lost = True
    rows = everything = rows + _undefined_rows(check, wanted, tables)
    for name, value in wanted.items():
        known = list(dict.fromkeys(str(row[name]) for row in everything if row[name] is not None))
        found = labels.find(value, known)
        may_be_pooled = name == "level" and POOLED_LEVEL in known
        if known and not (found or lost or may_be_pooled) and name not in ("model", "split", "against", "criterion"):
            raise SpecError(f"'{value}' is no {name} in the {table} table. {suggest(value, known)}", name)
        rows = [row for row in rows if found and labels.key(str(row[name])) == labels.key(found)]
    if not rows and not lost and not wanted.keys() & _MAY_BE_ABSENT:
        named = "".join(f", {name} {value}" for name, value in wanted.items())
        raise SpecError(f"the results hold no {check.metric}{named}, so this check tests nothing.", "metric")
    return rows


def _margin(value: float | None, check: CheckSpec) -> float:
    """How far a value is inside its limits; negative outside."""
    if value is None:
        return 0
    return min(
        value - limit if name.endswith("below") else limit - value
        for name, limit in check.limits.items()
        if limit is not None
    )


def _add_check(number: int, check: CheckSpec, spec: Spec, evidence: Evidence) -> None:
    """One outcome for each model: the worst of the rows that the check names."""
    tables, (table, column) = evidence.tables, check.source
    keys = [key for key in TABLES[table].keys if key != "metric"]
    wanted = check.selectors | ({"split": _split(check, spec, tables)} if "split" in keys else {})
    by_model: dict[str | None, list[Row]] = {}
    for row in _matching(check, wanted, spec, tables):
        by_model.setdefault(row.get("model"), []).append(row)
    if not by_model:
        by_model[labels.find(wanted.get("model", ""), spec.models)] = []
    elif "model" not in wanted and None not in by_model:
        by_model |= {finding.model: [] for finding in evidence.findings if finding.code == "not_fitted"}
    for model, named in by_model.items():
        rows = [row for row in named if "level" in wanted or not row.get("too_small")]
        statuses = [_status(row.get(column), check) for row in rows]
        status: Status = max(statuses, key=_SEVERITY.index) if statuses else "not_evaluated"
        at_worst = [row for row, own in zip(rows, statuses, strict=True) if own == status]
        worst = min(at_worst, key=lambda row: _margin(row.get(column), check), default={})
        where = {key: worst.get(key, wanted.get(key)) for key in keys if key != "model"}
        outcome: Row = {
            "check": number,
            "model": model,
            "name": check.name,
            "metric": check.metric,
            "field": check.field,
        }
        outcome |= {"table": table, "where": {key: value for key, value in where.items() if value is not None}}
        outcome |= {"value": worst.get(column), "status": status, "rows": len(rows), "rows_at_status": len(at_worst)}
        tables.add("checks", **outcome, too_small=len(named) - len(rows), **check.limits)
        evidence.find("check", status, model, where.get("variable"), row=tables["checks"][-1])


def add_declared_checks(spec: Spec, evidence: Evidence) -> None:
    for index, check in enumerate(spec.checks):
        try:
            _add_check(index + 1, check, spec, evidence)
        except SpecError as error:
            raise SpecError(str(error), "checks", index, *error.path, for_mail=error.for_mail) from None


def refuse_unknown_variables(spec: Spec, dataset: Dataset) -> None:
    terms = (term_name(term) for of_model in dataset.terms.values() for term in of_model)
    names = list(dict.fromkeys([*dataset.observed, *terms, *spec.models, "(Intercept)"]))
    for index, check in enumerate(spec.checks):
        if check.variable and check.source[0] != "smooths" and not labels.find(check.variable, names):
            message = f"this run has no variable '{check.variable}'. {suggest(check.variable, names)}"
            raise SpecError(message, "checks", index, "variable")
