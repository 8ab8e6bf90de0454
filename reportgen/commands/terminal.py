"""The short tables that commands print on standard output."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reportgen.core.result import Result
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
    tables, advice = result.tables, result.tables["recommendation"][0]
    split, rows = advice["split"], []
    for area in (tables.corrected(model.model, "auc", split) for model in tables["models"]):
        keys = {"model": area["model"], "criterion": advice["criterion"]}
        cutoff, rates = tables.one("cutoffs", **keys) or {}, tables.one("confusion", **keys, split=split) or {}
        rows.append(
            [
                area["model"],
                formats.fixed(area["value"]),
                f"{formats.fixed(area['lower'])} to {formats.fixed(area['upper'])}"
                if area["lower"] is not None
                else "",
                "log-odds " * bool(cutoff.get("printed_as_log_odds")) + (cutoff.get("printed") or ""),
                *(formats.percent(rates.get(rate)) for rate in ("sensitivity", "specificity")),
            ]
        )
    correction = ", with the AUC corrected for optimism" * bool(tables["optimism"])
    say(f"{result.run['title']}, on the {words_of(result)['rows'][split]}{correction}")
    titles = ["Model", "AUC", "95% interval", f"{advice['criterion'] or 'No'} cutoff", "Sensitivity", "Specificity"]
    print_table(titles, rows, numbers_from=1)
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
