"""Compare a run with the earlier runs of its spec."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from reportgen.core.findings import Evidence
from reportgen.core.result import Result, Row, Tables

RUNS_IN_TREND = 24
# A workbook that is exported again has another hash, and all of these the same.
_OF_THE_DATA = ("splits", "dropped", "variables", "metrics", "grades", "segments", "periods", "stability")


@dataclass(frozen=True)
class EarlierRun:
    """What history needs of a run. Its whole result can be large."""

    created: str
    verdict: str
    spec: Row
    versions: Row
    headlines: list[Row]
    tables: Tables
    """Only the sources and the cutoffs."""
    figures_hash: str | None
    """Only of the latest run, since it takes time."""

    @classmethod
    def of(cls, result: Result, is_latest: bool) -> Self:
        return cls(
            created=result.run["created"],
            verdict=result.verdict,
            spec=result.run["spec"],
            versions=result.run["versions"],
            headlines=list(headline_rows(result)),
            tables=Tables({name: result.tables[name] for name in ("sources", "cutoffs")}),
            figures_hash=_figures_hash(result.tables) if is_latest else None,
        )


Earlier = Sequence[EarlierRun]
"""Oldest first."""


def _figures_hash(tables: Tables) -> str:
    return hashlib.sha256(json.dumps([tables[name] for name in _OF_THE_DATA], sort_keys=True).encode()).hexdigest()


def _hashes(tables: Tables) -> dict[str, str]:
    return {source["role"]: source["sha256"] for source in tables["sources"]}


def _is_feed(tables: Tables) -> bool:
    return any(source.get("pattern") or source["format"].startswith("SQL") for source in tables["sources"])


def find_stalled_feed(run: Row, evidence: Evidence, earlier: Earlier) -> None:
    """A warning where the spec takes a feed; a note where someone has only changed the spec or run a fixed file."""
    if not earlier:
        return
    last, tables = earlier[-1], evidence.tables
    same_files = _hashes(last.tables) == _hashes(tables)
    if same_files or (last.spec == run["spec"] and last.figures_hash == _figures_hash(tables)):
        stalled = _is_feed(tables) and all(key == "data.as_of" for key, *_ in _differences(last.spec, run["spec"]))
        evidence.find("same_data", "warn" if stalled else "note", created=last.created)


def headline_rows(result: Result) -> Iterator[Row]:
    """Each model's main figures on the run's last split, even where they are undefined there."""
    tables, size = result.tables, result.tables["splits"][-1]
    split = size["split"]
    source = tables["sources"][-1]
    for model in tables["models"]:
        keys = {"model": model["model"], "split": split}
        area, level = (tables.one("metrics", **keys, metric=name) or {} for name in ("auc", "observed_expected"))
        yield {
            "created": result.run["created"],
            "data": source.get("as_of") or size["last_date"] or (source["name"] if source.get("pattern") else None),
            "verdict": result.verdict,
            **keys,
            "n": size["n"],
            "event_rate": size["event_rate"],
            "auc": area["value"],
            "auc_lower": area["lower"],
            "auc_upper": area["upper"],
            "observed_expected": level.get("value"),
            "psi": (tables.one("stability", **keys) or {}).get("psi"),
        }


def headline_row(result: Result) -> Row:
    """One line for a whole run, about the model that its report dwells on."""
    model = result.tables["recommendation"][0]["model"]
    row = next(row for row in headline_rows(result) if row["model"] == model)
    return row | {"title": result.run["title"], "findings": list(dict.fromkeys(f["title"] for f in result.concerns))}


def _differences(before: Any, after: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(before.get(key), after.get(key), f"{path}.{key}".lstrip("."))
    elif before != after and not (before is None and after in ([], {}, False)):
        yield path, before, after


def _as_text(value: Any) -> str | None:
    """As a spec would write it, without the keys that are not set."""
    if isinstance(value, dict):
        pairs = (f"{key}: {_as_text(item)}" for key, item in value.items() if item not in (None, [], {}))
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(str(_as_text(item)) for item in value)}]"
    return None if value is None else str(value)


def _changes(last: EarlierRun, result: Result) -> Iterator[Row]:
    def change(topic: str, name: str, before: Any, after: Any, model: str | None = None) -> Row:
        return {"topic": topic, "name": name, "model": model, "before": before, "after": after}

    if last.verdict != result.verdict:
        yield change("verdict", "verdict", last.verdict, result.verdict)
    for key, before, after in _differences(last.spec, result.run["spec"]):
        yield change("spec", key, _as_text(before), _as_text(after))
    sources = [{s["role"]: f"{s['name']} ({s['sha256'][:8]})" for s in run.tables["sources"]} for run in (last, result)]
    for role, before, after in _differences(sources[0], sources[1]):
        yield change("data", role, before, after)
    for name, before, after in _differences(last.versions, result.run["versions"]):
        yield change("software", name, before, after)
    earlier = {(row["model"], row["split"]): row for row in last.headlines}
    for row in headline_rows(result):
        before = earlier.get((row["model"], row["split"]), {})
        for name in ("auc", "observed_expected", "psi"):
            if None not in (before.get(name), row[name]) and abs(before[name] - row[name]) > 1e-9:
                yield change("figure", name, before[name], row[name], row["model"])
    for row in result.tables["cutoffs"]:
        before = last.tables.one("cutoffs", model=row["model"], criterion=row["criterion"]) or {}
        if None not in (before.get("cutoff"), row["cutoff"]) and abs(before["cutoff"] - row["cutoff"]) > 1e-9:
            yield change("cutoff", row["criterion"], before["cutoff"], row["cutoff"], row["model"])


def add_history(result: Result, earlier: Earlier) -> None:
    if earlier:
        result.tables["changes"] = list(_changes(earlier[-1], result))
        runs = enumerate([*(run.headlines for run in earlier), list(headline_rows(result))], 1)
        result.tables["history"] = [{"run": number} | row for number, rows in runs for row in rows]
