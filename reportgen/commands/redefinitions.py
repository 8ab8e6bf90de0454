"""The definitions that have changed since a run was saved, and the figures that each can move."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reportgen.core.migration import FORMAT
from reportgen.core.result import Result
from reportgen.spec.policy import POOLED_LEVEL
from reportgen.spec.schema import Spec
from reportgen.tables import TABLES
from reportgen.tables.data import Dropped, Source, Split, Variable
from reportgen.tables.ranking import PROBABILITY_METRICS, Metric
from reportgen.tables.review import Check
from reportgen.tables.row import Row

Covers = Callable[[str, Row | None, str], bool]
"""From a table, a row and a column. The last two are empty where the number of rows differs."""

_PLAIN_METRICS = (
    *("auc", "gini", "ks", "average_precision"),
    *("brier", "log_loss", "observed_expected", "calibration_intercept", "calibration_slope"),
)
_PLAIN_COLUMNS = {
    "splits": ("n", "events", "event_rate"),
    "cutoffs": ("cutoff", "cutoff_log_odds"),
    "confusion": ("tp", "fp", "fn", "tn", "sensitivity", "specificity", "precision", "npv", "accuracy"),
    "coefficients": ("estimate", "odds_ratio"),
}
_FORMAT_1_METRICS = (
    *_PLAIN_METRICS,
    *("auc_drop_p", "auc_drop_two_sample_p", "spiegelhalter_z", "hosmer_lemeshow", "grade_concentration"),
)


@dataclass(frozen=True)
class Redefinition:
    text: str
    covers: Covers


def pin_defaults(saved: Result, spec: Spec) -> list[str]:
    """Format 1 always split 60/20/20 where the spec said nothing. Gives a note on each default that is pinned."""
    if saved.run["split_by"] != "random" or saved.saved_format != 1 or spec.split.methods:
        return []
    spec.split.train, spec.split.validation, spec.split.test = spec.split.fractions
    return ["The default design has changed since the run. It was recomputed as it was made, split 60/20/20."]


def _tables(*names: str) -> Covers:
    return lambda table, row, column: table in names


def _every_figure(table: str, row: Row | None, column: str) -> bool:
    return table != "sources"


def _auc_interval(table: str, row: Row | None, column: str) -> bool:
    of_metric = table == "metrics" and row is not None and row["metric"] in ("auc", "gini")
    return column in ("auc_lower", "auc_upper") or (of_metric and column in ("lower", "upper"))


def _interval_of_no_ratio(table: str, row: Row | None, column: str) -> bool:
    return table == "segment_gaps" and row is not None and row.get(column.rpartition("_")[0]) == 0


def _cutoff_interval(table: str, row: Row | None, column: str) -> bool:
    return table == "cutoffs" and column.startswith(("lower", "upper", "least_", "most_"))


def _calibration_line(table: str, row: Row | None, column: str) -> bool:
    return table == "metrics" and row is not None and row["metric"] in ("calibration_slope", "calibration_intercept")


def _net_benefit_or_calibration(table: str, row: Row | None, column: str) -> bool:
    if table == "metrics":
        return row is not None and row["metric"] in PROBABILITY_METRICS
    return table in ("decision_curve", "calibration") or column.startswith(
        ("net_benefit", "cost_ratio", "observed_expected", "predicted", "jeffreys_p", "binomial_p")
        + ("event_rate",) * (table != "splits")
    )


def _all_but_plain_estimates(table: str, row: Row | None, column: str) -> bool:
    """For a change that leaves the same cases with the same scores."""
    if table == "metrics" and row is not None and column == "value":
        return row["metric"] not in _PLAIN_METRICS
    return table not in ("sources", "roc", "gains") and column not in _PLAIN_COLUMNS.get(table, ())


def _of_rows(saved: Result, fresh: Result) -> Iterator[Redefinition]:
    spec = saved.run["spec"]
    before, now = ([(s.split, s.n, s.events) for s in result.tables.where(Split)] for result in (saved, fresh))
    if any(size.pending for size in fresh.tables.where(Split)):
        same_cases = before == now and saved.run["split_by"] != "random"
        text = "rows without an outcome are pending, where they were dropped."
        yield Redefinition(text, _all_but_plain_estimates) if same_cases else _of_whole_run(text)
    if spec["split"]["group"]:
        # Clusters enter the selection, the penalty or the covariance of every other kind.
        same_fits = all(m["kind"] in ("score", "logit") and not m["stepwise"] for m in spec["models"].values())
        text = "split.group sets the clusters."
        yield Redefinition(text, _all_but_plain_estimates) if before == now and same_fits else _of_whole_run(text)


def _of_whole_run(text: str) -> Redefinition:
    return Redefinition(f"{text} It can move every figure, so none is confirmed.", _every_figure)


def _of_checks(change: Redefinition) -> Redefinition:
    """A check moves only with the figure that it tests."""

    def covers(table: str, row: Row | None, column: str) -> bool:
        if not isinstance(row, Check):
            return change.covers(table, row, column)
        tested = TABLES[row.table].from_saved(row.where | {"metric": row.metric})
        figure = row.field or ("value" if row.table == "metrics" else row.metric)
        return any(change.covers(row.table, tested, name) for name in (figure, f"{row.metric}_{figure}"))

    return Redefinition(change.text, covers)


def _since_format_1(saved: Result, fresh: Result) -> Iterator[Redefinition]:
    spec, before, now = saved.run["spec"], saved.tables, fresh.tables
    if re.search(r"(?i)order\s+by", spec["data"]["query"] or ""):
        yield Redefinition(
            "a query's rows are always sorted.",
            lambda table, row, column: table != "sources" or bool(row and row["format"].startswith("SQL")),
        )
    whole_run = {
        "a percent sign makes a probability a hundredth.": any(
            source.percent_probabilities for source in now.where(Source)
        ),
        "a column that names people is no predictor.": len(now.where(Variable)) < len(before.where(Variable)),
        "totals, headers and notes are no cases.": any(source.footer_rows for source in now.where(Source))
        or any(row.reason in ("totals", "header") for row in now.where(Dropped)),
        "a smooth of over 2,000 values has evenly spaced knots.": now["smooths"] and now.the(Split).n > 2000,
        "the last split is the one that counts, even without both outcomes.": saved.run["headline_split"]
        != fresh.run["headline_split"],
    }
    yield from (_of_whole_run(text) for text, applies in whole_run.items() if applies)
    yield Redefinition("the AUC's interval is formed on the log-odds scale.", _auc_interval)
    if any(0 in (row.flag_ratio, row.clear_ratio) for row in now["segment_gaps"]):
        yield Redefinition("a ratio of 0 has an interval.", _interval_of_no_ratio)
    yield Redefinition("a cutoff's interval reaches half way to the next case.", _cutoff_interval)
    text = "the stops along the cutoffs include round numbers and the corners of the ROC curve's hull."
    yield Redefinition(text, _tables("cutoff_curves", "criterion_curves"))
    yield Redefinition("the tests share one error budget.", lambda table, row, column: column == "drift")
    if any(row.type == "category" and (row.levels or 0) > 1 for row in now.where(Variable)):
        text = "a row is left out of its own category's event rate."
        yield Redefinition(text, lambda table, row, column: column == "auc" and bool(row and row.get("levels")))
    if now.one("findings", code="separation"):
        yield Redefinition("rows of a separated level enter no calibration slope.", _calibration_line)
    if spec["cutoffs"]["prevalence"]:
        yield Redefinition("a declared prevalence weights net benefit and calibration.", _net_benefit_or_calibration)
    yield from _of_rows(saved, fresh)
    if any(row["level"] == POOLED_LEVEL for row in now["segments"]):
        yield Redefinition("small groups are pooled.", _tables("segments", "segment_gaps"))
    rebinned = {row["variable"] for row in now["stability_bins"]} - _same_bins(saved, fresh)
    if rebinned:
        text = "a tied value has a PSI bin of its own, and small bins are pooled."
        yield Redefinition(
            text,
            lambda table, row, column: (
                table == "stability_bins" or (table == "stability" and bool(row and row["variable"] in rebinned))
            ),
        )
    if _levels(saved) != _levels(fresh):
        yield Redefinition("a tied value is a segment of its own.", _tables("segments", "segment_gaps"))
    judged = [
        [(row.code, row.status) for row in tables["findings"] if row.code != "same_data"] for tables in (before, now)
    ]
    # Only a check fails a run.
    unmet = any(check.is_unmet for check in before.where(Check))
    follows = judged[0] != judged[1] and unmet == (saved.verdict == "fail")
    yield Redefinition(
        "some findings, and the choice of a model, follow other rules.",
        _tables("findings", "recommendation", *["verdict"] * follows),
    )


def _same_bins(saved: Result, fresh: Result) -> set[str | None]:
    def bins(result: Result) -> dict[str | None, list[str]]:
        found: dict[str | None, list[str]] = {}
        for row in result.tables["stability_bins"]:
            found.setdefault(row["variable"], []).append(row["bin"])
        return found

    before, now = bins(saved), bins(fresh)
    return {variable for variable in now if before.get(variable) == now[variable]}


def _levels(result: Result) -> set[tuple[str, str]]:
    return {(row["variable"], row["level"]) for row in result.tables["segments"]}


def redefinitions(saved: Result, fresh: Result) -> list[Redefinition]:
    """Also takes out of `fresh` what the saved format did not hold."""
    if saved.saved_format == FORMAT:
        return []
    fresh.tables[Metric.TABLE] = [row for row in fresh.tables.where(Metric) if row.metric in _FORMAT_1_METRICS]
    smoothed = {model.model for model in fresh.tables.where("models", kind="gam")}
    for table in ("smooths", "smooth_curves"):
        fresh.tables[table] = [row for row in fresh.tables[table] if row.model in smoothed]
    for row in fresh.tables.where(Metric, metric="observed_expected"):
        row.p_value = None
    changes = [_of_checks(change) for change in _since_format_1(saved, fresh)]
    for table, kind in TABLES.items():
        held = saved.saved_columns.get(table)
        fresh.tables[table] = [] if held is None else fresh.tables[table]
        for row in fresh.tables[table]:
            row.update({column: kind.DEFAULTS.get(column) for column in row.keys() - (held or row.keys())})
    return changes
