"""The rows of a run history, and names that tell specs apart."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from reportgen.checks.history import headline_row
from reportgen.core.result import Result
from reportgen.store.saved import SavedRun, read_each
from reportgen.tables import Tables
from reportgen.tables.review import PastRun


def distinct_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Each path's name, with as many of its folders as set it apart from the others."""
    unique = set(paths)

    def name(path: Path) -> str:
        others = [other.parts for other in unique if other.name == path.name and other != path]
        endings = (path.parts[-length:] for length in range(1, len(path.parts) + 1))
        return Path(*next(end for end in endings if all(other[-len(end) :] != end for other in others))).as_posix()

    return {path: name(path) for path in unique}


def history_rows(runs: Sequence[SavedRun]) -> list[dict[str, Any]]:
    """A row names its spec where the runs are of several. Each spec's last row has all their figures, as `trend`."""
    specs = {run.folder: run.spec_folder / run.manifest["name"] for run in runs}
    names, latest = distinct_names(specs.values()), dict[str | None, Result]()

    def row(run: SavedRun, result: Result) -> dict[str, Any]:
        spec = names[specs[run.folder]] if len(names) > 1 else None
        kept = Tables({name: result.tables[name] for name in ("splits", "models", "checks")})
        latest[spec] = Result(result.verdict, result.run, kept)
        return headline_row(result) | {"folder": run.folder, "saved": run.manifest["saved"], "spec": spec}

    rows = list(read_each(runs, row))
    for spec, result in latest.items():
        own = [row for row in rows if row["spec"] == spec]
        past = ({name: row[name] for name in PastRun.COLUMNS} | {"run": at} for at, row in enumerate(own, 1))
        result.tables.add(*map(PastRun.from_saved, past))
        own[-1]["trend"] = result
    return rows
