"""The definitions that have changed since a run was saved, and the figures that each can move."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reportgen.core.migration import FORMAT
from reportgen.core.result import Result
from reportgen.spec.policy import POOLED_LEVEL
from reportgen.spec.schema import Spec
from reportgen.tables.data import Dropped, Source, Split, Variable
from reportgen.tables.ranking import Metric
from reportgen.tables.row import Row

Covers = Callable[[str, Row | None, str], bool]
"""From a table, a row and a column. The last two are empty where the number of rows differs."""


@dataclass(frozen=True)
class Redefinition:
    text: str
    covers: Covers


def pin_defaults(saved: Result, spec: Spec) -> None:
    """Format 1 always split 60/20/20 where the spec said nothing."""
    if saved.run["split_by"] == "random" and saved.saved_format == 1 and not spec.split.methods:
        spec.split.train, spec.split.validation, spec.split.test = spec.split.fractions


def _tables(*names: str) -> Covers:
    return lambda table, row, column: table in names


def _every_figure(table: str, row: Row | None, column: str) -> bool:
    return table != "sources"


def _auc_interval(table: str, row: Row | None, column: str) -> bool:
    of_metric = table == "metrics" and row is not None and row["metric"] in ("auc", "gini")
    return column in ("auc_lower", "auc_upper") or (of_metric and column in ("lower", "upper"))


def _since_format_1(saved: Result, fresh: Result) -> Iterator[Redefinition]:
    spec, before, now = saved.run["spec"], saved.tables, fresh.tables
    if re.search(r"(?i)order\s+by", spec["data"]["query"] or ""):
        yield Redefinition(
            "a query's rows are always sorted.",
            lambda table, row, column: table != "sources" or bool(row and row["format"].startswith("SQL")),
        )
    whole_run = {
        "rows without an outcome are pending, where they were dropped.": any(size.pending for size in now.where(Split)),
        "split.group sets the clusters.": spec["split"]["group"],
        "a declared prevalence weights net benefit and calibration.": spec["cutoffs"]["prevalence"],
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
    yield from (Redefinition(text, _every_figure) for text, applies in whole_run.items() if applies)
    yield Redefinition("the AUC's interval is formed on the log-odds scale.", _auc_interval)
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
    covered = ("findings", "checks", "recommendation", *["verdict"] * (judged[0] != judged[1]))
    yield Redefinition("some findings and checks follow other rules.", _tables(*covered))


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
    fresh.tables[Metric.TABLE] = [row for row in fresh.tables.where(Metric) if row.metric != "mean_score"]
    for cutoff in fresh.tables["cutoffs"]:
        cutoff.sensitivity_corrected = cutoff.specificity_corrected = None
    for finding in fresh.tables["findings"]:
        finding.facts = None
    return list(_since_format_1(saved, fresh))
