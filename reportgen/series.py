"""The runs of one spec, and the pages that list them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.spec.load import SpecFile
from reportgen.store.elsewhere import noted_folders
from reportgen.store.saved import SavedRun, read_each, runs_in
from reportgen.store.writing import replace_file
from reportgen.support.progress import log

if TYPE_CHECKING:
    from reportgen.checks.history import Earlier

REPORTS = Path("reports")


def _of_spec(spec_file: SpecFile, runs: Sequence[SavedRun]) -> list[SavedRun]:
    origin = spec_file.origin
    return [
        run
        for run in runs
        if run.manifest["name"] == origin.name and (run.spec_folder == origin.folder or not run.spec_folder.exists())
    ]


def series_of(spec_file: SpecFile, out: Path | None = None, reports: Path = REPORTS) -> list[SavedRun]:
    """The runs that a new one is compared with: in the spec's own folder under reports, or in and beside `out`."""
    folders = [reports / spec_file.origin.name] if out is None else [out, out.resolve().parent]
    return _of_spec(spec_file, runs_in(*folders))


def every_run_of(spec_file: SpecFile, reports: Path = REPORTS) -> list[SavedRun]:
    """With those that went to a folder of the user's choice."""
    series = reports / spec_file.origin.name
    return _of_spec(spec_file, runs_in(series, *noted_folders(series)))


def relink_histories(out: Path, series: Path) -> None:
    """A run that was replaced has moved under earlier/, and the pages that list it must follow."""
    from reportgen.render.index import MARK, OWN_PREFIX, relinked

    out = out.resolve()
    for folder in {series, out, *out.parents[:2]}:
        for page in (folder / "index.html", folder / f"{OWN_PREFIX}index.html"):
            try:
                if page.is_file() and MARK.encode() in (old := page.read_bytes()):
                    new = relinked(old, folder, {run.manifest["saved"]: run.folder for run in runs_in(out)})
                    if new != old:
                        replace_file(page, new)
            except (OSError, ReportgenError):
                log.warning("%s cannot be updated, so an old row may open this run. Run reportgen history.", page)


def earlier_runs(series: Sequence[SavedRun]) -> "Earlier":
    from reportgen.checks.history import RUNS_IN_TREND, EarlierRun

    earlier: list[EarlierRun] = []
    newest_first = reversed(series[1 - RUNS_IN_TREND :])
    for kept in read_each(newest_first, lambda _, result: EarlierRun.of(result, is_latest=not earlier)):
        earlier.insert(0, kept)
    return earlier
