"""The checks that a spec declares."""

from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.checks.review import Review
from reportgen.core.dataset import Dataset
from reportgen.errors import SpecError, suggest
from reportgen.spec.checks import LATEST, CheckSpec, breach
from reportgen.spec.fields import SPLITS
from reportgen.spec.policy import POOLED_LEVEL
from reportgen.spec.schema import Spec
from reportgen.spec.terms import term_name
from reportgen.support import labels
from reportgen.tables import TABLES
from reportgen.tables.cutoffs import Calls, Cutoff
from reportgen.tables.data import Split
from reportgen.tables.groups import Segment
from reportgen.tables.models import Model
from reportgen.tables.ranking import OUTCOME_FREE_METRICS
from reportgen.tables.review import Check, Finding, Status

Figures = dict[str, Any]
"""A row of any table."""

# A pending figure decides a check only where no other figure can.
_SEVERITY: tuple[Status, ...] = ("pending", "pass", "warn", "not_evaluated", "fail")
OF_CHALLENGERS = ("comparisons", "swaps", "paired_rates", "nested")
# A name that no split has is a mistake in the spec. One of these may just be absent from the split checked.
_MAY_BE_ABSENT = ("level", "grade", "end_grade", "period")


def status_by(value: float, limits: Mapping[str, float | None]) -> Status:
    past = breach(value, limits)
    return "pass" if not past else "fail" if past.startswith("fail") else "warn"


def _needs_outcomes(check: CheckSpec) -> bool:
    table, column = check.source
    return check.metric not in OUTCOME_FREE_METRICS and column not in TABLES[table].marked("needs no outcome")


def _status(row: Figures, check: CheckSpec, size: Split | None) -> Status:
    value, waits = row.get(check.source[1]), row.get("pending", size and size.pending)
    if waits and _needs_outcomes(check):
        n, events = (row["n"], row["events"] or 0) if "pending" in row else (size.n, size.events) if size else (0, 0)
        if not n or (value is None and min(events, n - events) < 2):
            return "pending"
    return "not_evaluated" if value is None else status_by(value, check.limits)


def _can_have(split: str, review: Review) -> bool:
    spec, method = review.spec, review.design.method
    if method == "files":
        return split in spec.data.split_files or (split == "test" and bool(spec.data.query))
    if method == "date":
        return {"validation": spec.split.validation_from, "test": spec.split.test_from}.get(split, True) is not None
    return method == "column" or (method == "random" and spec.split.fractions[SPLITS.index(split)] > 0)


def _undefined_rows(check: CheckSpec, wanted: dict[str, str], review: Review) -> list[Figures]:
    """Stand-ins for the rows that a table lacks only because this run's data leaves them undefined."""
    (table, column), tables = check.source, review.tables
    keys, size = dict.fromkeys(TABLES[table].KEYS) | wanted, tables.one(Split, split=wanted.get("split"))
    if size and ((table == "gains" and not size.rarer) or ("model" in keys and not size.n + (size.pending or 0))):
        return [keys | {"model": model.model} for model in tables.where(Model)]
    if table != "cutoffs" and "criterion" in keys and (table != "segments" or column in Calls.COLUMNS):
        lacking = tables.where(Cutoff, cutoff=None) if table == "confusion" or tables["segments"] else []
        return [keys | {"model": row.model, "criterion": row.criterion} for row in lacking]
    return []


def _nothing_to_test(check: CheckSpec, wanted: dict[str, str], review: Review) -> SpecError:
    named = "".join(f", {name} {value}" for name, value in wanted.items())
    advice = ""
    if review.design.reason != "declared" and review.design.method != "random":
        advice = " The default design sets no train rows apart: if the check needs them, declare a split."
    return SpecError(f"the results hold no {check.metric}{named}, so this check tests nothing.{advice}", "metric")


def _matching(check: CheckSpec, wanted: dict[str, str], review: Review) -> list[Figures]:
    """The rows that a check names. None are left where the run could not compute them."""
    (table, _), tables = check.source, review.tables
    rows = tables.where(table, metric=check.metric) if "metric" in TABLES[table].KEYS else tables[table]
    fitted = [model.model for model in tables.where(Model)]
    lost = any(name in wanted and not labels.find(wanted[name], fitted) for name in ("model", "against"))
    if "split" in wanted and not tables.one(Split, split=wanted["split"]):
        if not _can_have(wanted["split"], review):
            raise SpecError(f"this spec has no {wanted['split']} rows.", "split")
        lost = True
    rows = everything = rows + _undefined_rows(check, wanted, review)
    for name, value in wanted.items():
        known = list(dict.fromkeys(str(row[name]) for row in everything if row[name] is not None))
        found, may_be_pooled = labels.find(value, known), name == "level" and POOLED_LEVEL in known
        if known and not (found or lost or may_be_pooled) and name not in ("model", "split", "against", "criterion"):
            raise SpecError(f"'{value}' is no {name} in the {table} table. {suggest(value, known)}", name)
        rows = [row for row in rows if found and labels.key(str(row[name])) == labels.key(found)]
    if not rows and not lost and not wanted.keys() & _MAY_BE_ABSENT:
        raise _nothing_to_test(check, wanted, review)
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


def _is_too_small(row: Figures, check: CheckSpec, size: Split | None, review: Review) -> bool:
    """A group is judged on its outcomes if it has enough of each, and on its calls if it has enough rows."""
    if not row.get("too_small") or check.level:
        return False
    if _needs_outcomes(check):
        return not (size and size.awaits_outcomes)
    return bool(row["level"] == POOLED_LEVEL or row["n"] + row["pending"] < review.policy.group_rows)


def _outcome(
    number: int, check: CheckSpec, model: str | None, named: list[Figures], wanted: dict[str, str], review: Review
) -> Check:
    (table, column), size = check.source, review.tables.one(Split, split=wanted.get("split"))
    # A group has a row for each criterion, and only its calls differ between them.
    same_by_criterion = table == "segments" and column not in Calls.COLUMNS
    keys = [key for key in TABLES[table].KEYS if key not in ("metric", "model", *["criterion"] * same_by_criterion)]
    named = list({tuple(row[key] for key in keys): row for row in named}.values())
    small = {(row["variable"], row["level"]) for row in named if _is_too_small(row, check, size, review)}
    rows = [row for row in named if (row.get("variable"), row.get("level")) not in small]
    statuses = [_status(row, check, size) for row in rows]
    status: Status = max(statuses, key=_SEVERITY.index) if statuses else "not_evaluated"
    at_worst = [row for row, own in zip(rows, statuses, strict=True) if own == status]
    worst = min(at_worst, key=lambda row: _margin(row.get(column), check), default={})
    where = {key: worst.get(key, wanted.get(key)) for key in keys if status != "pending" or key in wanted}
    return Check(
        check=number,
        model=model,
        name=check.name,
        metric=check.metric,
        field=check.field,
        table=table,
        where={key: value for key, value in where.items() if value is not None},
        value=None if status == "pending" else worst.get(column),
        status=status,
        rows=len(rows) - statuses.count("pending") * (status != "pending"),
        rows_at_status=len(at_worst),
        too_small=len(small),
        **check.limits,
    )


def _corrected(row: Figures, check: CheckSpec, review: Review) -> Figures:
    """In a bootstrap design, a check holds a model to its corrected figure."""
    if check.source[0] == "confusion" and review.design.resamples:
        cutoff = review.tables.the(Cutoff, model=row["model"], criterion=row["criterion"])
        return row | {
            rate + end: min(max(corrected + (row[rate + end] - row[rate]), 0), 1)
            for rate in ("sensitivity", "specificity")
            if (corrected := cutoff[f"{rate}_corrected"]) is not None
            for end in ("", "_lower", "_upper")
        }
    if check.source[0] != "metrics" or check.field == "p_value" or not review.design.resamples:
        return row
    return review.tables.corrected(row["model"], check.metric, row["split"])


def _groups_compared(check: Check, review: Review) -> list[dict[str, Any]] | None:
    """For a gap or a ratio: the group that it speaks of and the one that it is set against, each with its rate."""
    if check.table not in ("segment_gaps", "segment_contrasts") or check.value is None or check.field:
        return None
    row = review.tables.one(check.table, model=check.model, **check.where)
    rate = check.metric.removesuffix("_gap") if check.metric.endswith("_gap") else "flag_rate"
    ends = [f"{rate}_highest", f"{rate}_lowest"][:: -1 if check.metric == "flag_ratio" else 1]
    levels = [row[end] for end in (("level", "reference") if check.table == "segment_contrasts" else ends)]
    groups = (review.tables.the(Segment, model=check.model, **check.where | {"level": level}) for level in levels)
    return [{"level": g.level, "rate": g.rate("clear_rate" if check.metric == "clear_ratio" else rate)} for g in groups]


def _latest(check: CheckSpec, wanted: dict[str, str], review: Review) -> str:
    """The last period that has the figure. Where none has, the last one."""
    table, column = check.source
    rows = review.tables.where(table, split=wanted["split"])
    if not rows:
        raise SpecError(
            "there are no periods to take the latest of. They need data.date, and a PSI needs two.", "period"
        )
    # A period that still waits for some outcomes would be judged on those that came early.
    needs_outcomes = _needs_outcomes(check)
    ready = [row for row in rows if not needs_outcomes or (row.n and not row.pending)]
    return str(max(row.period for row in ready or [row for row in rows if row[column] is not None] or rows))


def outcomes(number: int, check: CheckSpec, review: Review) -> Iterator[Check]:
    """One for each model: that of the worst of the rows that the check names."""
    wanted = ({"split": review.split} if "split" in TABLES[check.source[0]].KEYS else {}) | check.selectors
    if check.period == LATEST:
        wanted["period"] = _latest(check, wanted, review)
    by_model: dict[str | None, list[Figures]] = {}
    for row in _matching(check, wanted, review):
        by_model.setdefault(row.get("model"), []).append(_corrected(row, check, review))
    if not by_model:
        by_model[labels.find(wanted.get("model", ""), review.spec.models)] = []
    elif "model" not in wanted and None not in by_model:
        by_model |= {finding.model: [] for finding in review.tables.where(Finding, code="not_fitted")}
    # The verdict is about a champion, so a challenger is checked only by name, or in its comparison.
    if (champion := review.spec.champion_name) and "model" not in wanted and check.source[0] not in OF_CHALLENGERS:
        by_model = {model: named for model, named in by_model.items() if model in (champion, None)} or {champion: []}
    return (_outcome(number, check, model, named, wanted, review) for model, named in by_model.items())


def _add_check(number: int, check: CheckSpec, review: Review) -> None:
    for row in outcomes(number, check, review):
        review.evidence.add(row)
        facts = {"row": row, "breach": breach(row.value, check.limits), "groups": _groups_compared(row, review)}
        review.evidence.find("check", row.status, row.model, row.where.get("variable"), **facts)


def add_declared_checks(review: Review) -> None:
    for index, check in enumerate(review.spec.checks):
        try:
            _add_check(index + 1, check, review)
        except SpecError as error:
            raise SpecError(str(error), "checks", index, *error.path, for_mail=error.for_mail) from None


def refuse_unknown_variables(spec: Spec, dataset: Dataset) -> None:
    terms = (term_name(term) for of_model in dataset.terms.values() for term in of_model)
    names = list(dict.fromkeys([*dataset.columns, *spec.segments, *terms, *spec.models, "(Intercept)"]))
    for index, check in enumerate(spec.checks):
        if check.variable and check.source[0] != "smooths" and not labels.find(check.variable, names):
            message = f"this run has no variable '{check.variable}'. {suggest(check.variable, names)}"
            raise SpecError(message, "checks", index, "variable")
