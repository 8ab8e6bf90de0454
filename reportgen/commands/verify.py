"""Check a saved run: its files against their hashes, and its results against a fresh computation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from reportgen.commands.redefinitions import pin_defaults, redefinitions
from reportgen.core.result import Result
from reportgen.errors import InputError
from reportgen.spec.load import SpecFile, parse_spec
from reportgen.store.saved import SavedRun, sha256
from reportgen.tables import TABLES
from reportgen.tables.data import Source
from reportgen.tables.review import Finding
from reportgen.tables.row import Row

TOLERANCE = 1e-7
NAMED_PER_TABLE = 3
# A recomputation has no earlier runs, and the sources are compared by their hashes.
NOT_RECOMPUTED = ("history", "changes", "run_checks", "register", "sources")
# Words may change between versions of the templates. The figures behind them are compared.
WORDED = ("message", "title", "seen", "why", "action")


@dataclass
class Verification:
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    redefined: dict[str, None] = field(default_factory=dict)
    """The definitions that have changed since the run, and that account for a difference."""

    def __str__(self) -> str:
        changes = [f"A definition has changed since the run: {text}" for text in self.redefined]
        ending = "Verified: the files, the data and the results are as recorded."
        if changes:
            ending = "Verified: the files are as recorded, and so are the results that those changes leave alone."
        return "\n".join([*self.differences, *changes, *self.notes, "NOT verified." if self.differences else ending])


def _same(saved: Any, fresh: Any) -> bool:
    if isinstance(saved, dict) and isinstance(fresh, dict):
        return all(_same(value, fresh.get(key)) for key, value in saved.items())
    if isinstance(saved, list) and isinstance(fresh, list):
        return len(saved) == len(fresh) and all(map(_same, saved, fresh))
    if isinstance(saved, float) and isinstance(fresh, int | float):
        return math.isclose(saved, fresh, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return bool(saved == fresh)


def _table_differences(name: str, saved: list[Row], fresh: list[Row]) -> Iterator[tuple[Row | None, str, str]]:
    """Each with its row and column, where it has them."""
    if len(saved) != len(fresh):
        yield None, "", f"Table {name} has {len(saved):,} rows, and {len(fresh):,} when recomputed."
        return
    for before, now in zip(saved, fresh, strict=True):
        where = ", ".join(str(before[key]) for key in before.KEYS if before[key] is not None)
        for column, value in before.items():
            if not _same(value, now.get(column)) and not (name == Finding.TABLE and column in WORDED):
                yield (
                    before,
                    column,
                    f"Table {name} ({where}): {column} is {value}, and {now.get(column)} when recomputed.",
                )


def _compare(saved: Result, fresh: Result, found: Verification) -> None:
    recorded = {source.role: source.sha256 for source in saved.tables.where(Source)}
    changed = redefinitions(saved, fresh)

    def report(table: str, row: Row | None, column: str, message: str, among: list[str]) -> None:
        if reason := next((change for change in changed if change.covers(table, row, column)), None):
            found.redefined[reason.text] = None
        else:
            among.append(message)

    for source in fresh.tables.where(Source):
        if source.sha256 != recorded.get(source.role):
            report(
                "sources", source, "sha256", f"The data in {source.name} has changed since the run.", found.differences
            )
    # That finding compares the run with the one before it, which a recomputation does not have.
    stalled = saved.tables.where(Finding, code="same_data")
    saved.tables[Finding.TABLE] = [row for row in saved.tables.where(Finding) if row not in stalled]
    warned = fresh.verdict == "pass" and any(row.status == "warn" for row in stalled)
    if saved.verdict != ("warn" if warned else fresh.verdict):
        report(
            "verdict",
            None,
            "",
            f"The verdict is {saved.verdict}, and {fresh.verdict} when recomputed.",
            found.differences,
        )
    for name in [name for name in TABLES if name not in NOT_RECOMPUTED]:
        own: list[str] = []
        for difference in _table_differences(name, saved.tables[name], fresh.tables[name]):
            report(name, *difference, own)
        found.differences += own[:NAMED_PER_TABLE]
        if len(own) > NAMED_PER_TABLE:
            found.differences.append(f"Table {name} differs in {len(own) - NAMED_PER_TABLE:,} more values.")


def _spec_as_run(result: Result, folder: Path) -> SpecFile:
    """The saved spec, with each pattern and as-of date pinned to what the run took."""
    run = result.run
    spec_file = parse_spec(run["spec_text"], run["name"], folder, "The run's spec", run["overrides"])
    for source in result.tables.where(Source):
        if source.pattern:
            setattr(spec_file.spec.data, "path" if source.role == "all" else source.role, source.name)
        if as_of := source.as_of or run["as_of"]:
            spec_file.spec.data.as_of = date.fromisoformat(as_of)
    return spec_file


def verify(folder: Path, spec_folder: Path | None = None) -> Verification:
    from reportgen.analysis import analyse

    saved, found = SavedRun.open(folder), Verification()
    for name, state in saved.differing_files().items():
        found.differences.append(
            f"{name} {'is missing' if state == 'missing' else 'has changed since it was written'}."
        )
    try:
        result = saved.result(trusting=True)
        if sha256(result.run["spec_text"].encode()) != result.run["spec_sha256"]:
            found.differences.append("The spec in results.json does not match its hash.")
        if result.tables.one("sources", format="DataFrame") or result.tables.one("models", kind="estimator"):
            raise InputError("it took a DataFrame or an estimator from Python, which a run does not keep.")
        spec_file = _spec_as_run(result, spec_folder or saved.spec_folder)
        found.notes += pin_defaults(result, spec_file.spec)
        fresh, _ = analyse(spec_file, None, result.run["style"], [])
    except InputError as error:
        found.differences.append(f"The results cannot be recomputed: {error}")
        return found
    _compare(result, fresh, found)
    for name, version in result.run["versions"].items():
        if version != fresh.run["versions"].get(name, version):
            found.notes.append(f"The run used {name} {version}, and this is {fresh.run['versions'].get(name)}.")
    return found
