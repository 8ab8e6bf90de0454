"""The short tables that commands print on standard output."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reportgen.core.result import Result
from reportgen.render.facts.cutoffs import trade_off
from reportgen.render.facts.report import Report
from reportgen.render.labelling import labelled
from reportgen.render.vocabulary import words_of
from reportgen.support import formats

FINDINGS_SHOWN = 6


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 200, highlight=False, markup=False, emoji=False)


def say(text: str) -> None:
    _console().print(text, soft_wrap=True)


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]], numbers_from: int = 99) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for at, title in enumerate(titles):
        table.add_column(Text(title), justify="right" if at >= numbers_from else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    _console().print(table)


def print_findings(findings: Sequence[Mapping[str, Any]], most: int | None = None) -> None:
    for finding in findings[:most]:
        _console().print(f"{finding['status'].replace('_', ' ')}: {finding['seen']}", soft_wrap=not sys.stdout.isatty())
    if most and len(findings) > most:
        say(f"... and {len(findings) - most} more in the report.")


def print_splits(result: Result) -> None:
    columns = {"n": "Rows", "events": "Events", "pending": "Pending", "dropped": "Left out"}
    names = words_of(result)["split_label"]
    rows = ([names[size.split], *(formats.count(size[name]) for name in columns)] for size in result.tables["splits"])
    print_table(["Split", *columns.values()], rows, numbers_from=1)


def print_result(result: Result) -> None:
    """The first page's table, in the report's own words."""
    report = Report(labelled(result, words := words_of(result)))
    lead, rates, rows = words["measures"]["lead"], words["measures"]["rates"], []
    for model in report.models:
        area, at = report.corrected(model.model, lead), trade_off(report, model.model)
        interval = "" if area.lower is None else f"{formats.fixed(area.lower)} to {formats.fixed(area.upper)}"
        cutoff = f"{'log-odds ' * bool(at.cutoff.printed_as_log_odds)}{at.cutoff.printed}" if at else ""
        shares = (formats.percent(at.chosen.rate(name) if at else None) for name in rates)
        rows.append([model.model, formats.fixed(area.value), interval, at and at.cutoff.criterion, cutoff, *shares])
    correction = ", with the AUC corrected for optimism" * bool(result.tables["optimism"])
    say(f"{result.run['title']}, on the {words['rows'][report.split]}{correction}")
    names = words["figure"]
    print_table(["Model", names[lead], "95% interval", "Criterion", "Cutoff", *map(names.get, rates)], rows, 1)
    print_findings(result.concerns, FINDINGS_SHOWN)
    say(f"Verdict: {result.verdict}")


def print_runs(rows: Sequence[Mapping[str, Any]], first: str) -> None:
    print_table(
        [first.capitalize(), "Verdict", "Model", "AUC", "Folder"],
        (
            [
                row[first],
                row.get("verdict", "no report"),
                row.get("model"),
                formats.fixed(row.get("auc")),
                row["folder"],
            ]
            for row in rows
        ),
    )
