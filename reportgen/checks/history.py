"""Compare a run with the earlier runs of its spec."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from reportgen.checks.limits import identities, limit_changes
from reportgen.checks.register import register
from reportgen.core.findings import Evidence
from reportgen.core.result import Result
from reportgen.support.name_dates import day_in
from reportgen.tables import Tables
from reportgen.tables.cutoffs import Cutoff
from reportgen.tables.data import Source, Split
from reportgen.tables.models import Model
from reportgen.tables.monitoring import RunCheck
from reportgen.tables.review import Change, Check, PastRun, Recommendation
from reportgen.tables.stability import Stability

RUNS_IN_TREND = 24
# A workbook that is exported again has another hash, and all of these the same.
_OF_THE_DATA = ("splits", "dropped", "variables", "metrics", "grades", "segments", "periods", "stability")


@dataclass(frozen=True)
class EarlierRun:
    """What history needs of a run. Its whole result can be large."""

    created: str
    verdict: str
    spec: dict[str, Any]
    versions: dict[str, str]
    headlines: list[PastRun]
    tables: Tables
    """Only the sources, the cutoffs, the checks and the register."""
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
            tables=Tables({name: result.tables[name] for name in ("sources", "cutoffs", "checks", "register")}),
            figures_hash=_figures_hash(result.tables) if is_latest else None,
        )


Earlier = Sequence[EarlierRun]
"""Oldest first."""


def _figures_hash(tables: Tables) -> str:
    return hashlib.sha256(json.dumps([tables[name] for name in _OF_THE_DATA], sort_keys=True).encode()).hexdigest()


def _hashes(tables: Tables) -> dict[str, str]:
    return {source.role: source.sha256 for source in tables.where(Source)}


def _is_feed(tables: Tables) -> bool:
    return any(source.pattern or source.format.startswith("SQL") for source in tables.where(Source))


def find_stalled_feed(run: dict[str, Any], evidence: Evidence, earlier: Earlier) -> None:
    """A warning where the spec takes a feed; a note where someone has only changed the spec or run a fixed file."""
    if not earlier:
        return
    last, tables = earlier[-1], evidence.tables
    same_files = _hashes(last.tables) == _hashes(tables)
    if same_files or (last.spec == run["spec"] and last.figures_hash == _figures_hash(tables)):
        stalled = _is_feed(tables) and all(key == "data.as_of" for key, *_ in _differences(last.spec, run["spec"]))
        evidence.find("same_data", "warn" if stalled else "note", created=last.created)


def _date_of(size: Split, source: Source) -> str | None:
    """The data's own date: its last, or the one that it was asked for, or the one in a delivered file's name."""
    in_name = day_in(source.name) if source.pattern else None
    return (size.last_date or source.as_of or in_name or "")[:10] or None


def headline_rows(result: Result) -> Iterator[PastRun]:
    """Each model's main figures on the split that counts, even where they are undefined there."""
    tables, split = result.tables, result.run["headline_split"]
    size, source = tables.the(Split, split=split), tables.where(Source)[-1]
    for model in tables.where(Model):
        area, drift = tables.corrected(model.model, "auc", split), tables.one(Stability, model=model.model, split=split)
        yield PastRun(
            created=result.run["created"],
            data=source.as_of or size.last_date or (source.name if source.pattern else None),
            date=_date_of(size, source),
            verdict=result.verdict,
            model=model.model,
            split=split,
            n=size.n,
            event_rate=size.event_rate,
            auc=area.value,
            auc_lower=area.lower,
            auc_upper=area.upper,
            observed_expected=tables.metric(model.model, "observed_expected", split).value,
            psi=drift.psi if drift else None,
        )


def headline_row(result: Result) -> dict[str, Any]:
    """One line for a whole run, about the model that its report dwells on."""
    row = next(row for row in headline_rows(result) if row.model == result.tables.the(Recommendation).model)
    worst_first = sorted(result.concerns, key=lambda f: (f.counts_as != "fail", f.model not in (None, row.model)))
    findings = [{"status": f.counts_as, "title": f.title, "model": f.model, "seen": f.seen} for f in worst_first]
    changes = [change for change in result.tables.where(Change) if change.topic in ("limit", "check", "spec", "data")]
    return row | {"title": result.run["title"], "findings": findings, "changes": changes}


def _differences(before: Any, after: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(before.get(key), after.get(key), f"{path}.{key}".lstrip("."))
    elif before != after and not (before is None and (after is False or after in ([], {}))):
        yield path, before, after


def _as_text(value: Any) -> str | None:
    """As a spec would write it, without the keys that are not set."""
    if isinstance(value, dict):
        pairs = (f"{key}: {_as_text(item)}" for key, item in value.items() if item not in (None, [], {}))
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(str(_as_text(item)) for item in value)}]"
    return None if value is None else str(value)


def _moved(before: float | None, after: float | None) -> bool:
    return before is not None and after is not None and abs(before - after) > 1e-9


def _changes(last: EarlierRun, result: Result) -> Iterator[Change]:
    if last.verdict != result.verdict:
        yield Change(topic="verdict", name="verdict", before=last.verdict, after=result.verdict)
    spec = result.run["spec"]
    yield from limit_changes(last.spec["checks"], spec["checks"], result.tables.where(Check))
    for key, before, after in _differences(last.spec | {"checks": None}, spec | {"checks": None}):
        yield Change(topic="spec", name=key, before=_as_text(before), after=_as_text(after))
    sources = [
        {s.role: f"{s.name} ({s.sha256[:8]})" for s in tables.where(Source)} for tables in (last.tables, result.tables)
    ]
    for role, before, after in _differences(sources[0], sources[1]):
        yield Change(topic="data", name=role, before=before, after=after)
    for name, before, after in _differences(last.versions, result.run["versions"]):
        yield Change(topic="software", name=name, before=before, after=after)
    earlier = {(row.model, row.split): row for row in last.headlines}
    for row in headline_rows(result):
        for name in ("auc", "observed_expected", "psi"):
            if (was := earlier.get((row.model, row.split))) and _moved(was[name], row[name]):
                yield Change(topic="figure", name=name, model=row.model, before=was[name], after=row[name])
    for cutoff in result.tables.where(Cutoff):
        old = last.tables.one(Cutoff, model=cutoff.model, criterion=cutoff.criterion)
        if old and _moved(old.cutoff, cutoff.cutoff):
            yield Change(
                topic="cutoff", name=cutoff.criterion, model=cutoff.model, before=old.cutoff, after=cutoff.cutoff
            )


def _run_checks(earlier: Earlier, result: Result) -> Iterator[RunCheck]:
    numbers = {identity: at for at, identity in enumerate(identities(result.run["spec"]["checks"]), 1)}
    for run, past in enumerate([*earlier, EarlierRun.of(result, is_latest=False)], 1):
        known, day = identities(past.spec["checks"]), past.headlines[0].date or past.created[:10]
        for row in past.tables.where(Check):
            if number := numbers.get(known[row.check - 1]):
                yield RunCheck(check=number, model=row.model, run=run, period=day, value=row.value, status=row.status)


def add_history(result: Result, earlier: Earlier) -> None:
    listed, today = result.run["spec"]["document"]["findings"], result.run["created"][:10]
    result.tables.add(*register(listed, earlier[-1].tables["register"] if earlier else [], today))
    if earlier:
        result.tables.add(*_changes(earlier[-1], result), *_run_checks(earlier, result))
        runs = enumerate([*(run.headlines for run in earlier), list(headline_rows(result))], 1)
        result.tables.add(*(PastRun.from_saved(row | {"run": number}) for number, rows in runs for row in rows))
