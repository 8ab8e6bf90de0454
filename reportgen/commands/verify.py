"""Check a saved run: its files against their hashes, and its results against a fresh computation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from reportgen.core.result import COMPARED_WITH_EARLIER_RUNS, TABLES, Result, Row
from reportgen.errors import InputError
from reportgen.spec.load import SpecFile, parse_spec
from reportgen.store.saved import SavedRun, sha256

TOLERANCE = 1e-7
NAMED_PER_TABLE = 3
# Words may change between versions of the templates. The figures behind them are compared.
WORDED = ("message", "title", "seen", "why", "action")


@dataclass
class Verification:
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _same(saved: Any, fresh: Any) -> bool:
    if isinstance(saved, float) and isinstance(fresh, int | float):
        return math.isclose(saved, fresh, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return bool(saved == fresh)


def _table_differences(name: str, saved: list[Row], fresh: list[Row]) -> Iterator[str]:
    if len(saved) != len(fresh):
        yield f"SourceTable {name} has {len(saved):,} rows, and {len(fresh):,} when recomputed."
        return
    for before, now in zip(saved, fresh, strict=True):
        where = ", ".join(str(before[key]) for key in TABLES[name].keys or ["code"] if before.get(key) is not None)
        for column, value in before.items():
            if not _same(value, now.get(column)) and not (name == "findings" and column in WORDED):
                yield f"SourceTable {name} ({where}): {column} is {value}, and {now.get(column)} when recomputed."


def _result_differences(saved: Result, fresh: Result) -> Iterator[str]:
    recorded = {source["role"]: source for source in saved.tables["sources"]}
    for source in fresh.tables["sources"]:
        if source["sha256"] != recorded.get(source["role"], {}).get("sha256"):
            yield f"The data in {source['name']} has changed since the run."
    # That finding compares the run with the one before it, which a recomputation does not have.
    stalled = saved.tables.where("findings", code="same_data")
    saved.tables["findings"] = [row for row in saved.tables["findings"] if row not in stalled]
    warned = fresh.verdict == "pass" and any(row["status"] == "warn" for row in stalled)
    if saved.verdict != ("warn" if warned else fresh.verdict):
        yield f"The verdict is {saved.verdict}, and {fresh.verdict} when recomputed."
    for name in TABLES:
        if name not in (*COMPARED_WITH_EARLIER_RUNS, "sources"):
            found = list(_table_differences(name, saved.tables[name], fresh.tables[name]))
            yield from found[:NAMED_PER_TABLE]
            if len(found) > NAMED_PER_TABLE:
                yield f"SourceTable {name} differs in {len(found) - NAMED_PER_TABLE:,} more values."


def _spec_as_run(result: Result, folder: Path) -> SpecFile:
    """The saved spec, with each pattern and as-of date pinned to what the run took."""
    run = result.run
    spec_file = parse_spec(run["spec_text"], run["name"], folder, "The run's spec", run["overrides"])
    for source in result.tables["sources"]:
        if source.get("pattern"):
            setattr(spec_file.spec.data, "path" if source["role"] == "all" else source["role"], source["name"])
        if source.get("as_of"):
            spec_file.spec.data.as_of = date.fromisoformat(source["as_of"])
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
        fresh, _ = analyse(_spec_as_run(result, spec_folder or saved.spec_folder), None, result.run["style"], [])
    except InputError as error:
        found.differences.append(f"The results cannot be recomputed: {error}")
        return found
    found.differences += _result_differences(result, fresh)
    for name, version in result.run["versions"].items():
        if version != fresh.run["versions"].get(name):
            found.notes.append(f"The run used {name} {version}, and this is {fresh.run['versions'].get(name)}.")
    return found
