"""One run from end to end: spec, result, files, mail. Every front door calls this."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from reportgen.core.result import Result
from reportgen.errors import DeliveryError, InputError, ReportgenError, SpecError, mailable_reason, suggest
from reportgen.render.plan import Plan
from reportgen.render.renderer import Renderer
from reportgen.render.style import load_style, overriding_templates
from reportgen.series import REPORTS, earlier_runs, relink_histories, series_of
from reportgen.spec.load import SpecFile, SpecSource, load_spec, salvage_email
from reportgen.spec.output import FORMATS, Engine, ReportSpec
from reportgen.store.elsewhere import note_folder
from reportgen.store.saved import EARLIER, RESULTS, SavedRun
from reportgen.store.writing import add_files, refuse_foreign_files, save_run
from reportgen.support.progress import log
from reportgen.support.threads import NO_FORK, ONE_AT_A_TIME
from reportgen.tables import TABLES

if TYPE_CHECKING:
    import pandas as pd


PREDICTIONS = "predictions.csv"

Folder = str | PathLike[str]
Formats = str | Sequence[str] | None


@dataclass
class Run:
    """A finished run. Each table of results.json is an attribute, as a DataFrame."""

    result: Result
    folder: Path
    delivery_error: str | None = None

    @property
    def verdict(self) -> str:
        return self.result.verdict

    @property
    def exit_code(self) -> int:
        return DeliveryError.exit_code if self.delivery_error else 3 if self.verdict == "fail" else 0

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        return {name: self.result.frame(name) for name in TABLES}

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if name not in TABLES:
            raise AttributeError(f"A run has no '{name}'. {suggest(name, TABLES)}")
        return self.result.frame(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *TABLES]

    def __repr__(self) -> str:
        return f"<Run {self.result.run['title']!r}: {self.verdict}, in {self.folder}>"

    def _repr_html_(self) -> str:
        page = Renderer(Plan(["html"]), self.result.templates).files(self.result)["report.html"].decode()
        style = "width:100%;height:48em;border:1px solid #ccc"
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def _plan(formats: Formats, engine: str | None, report: ReportSpec) -> Plan:
    names = formats.split(",") if isinstance(formats, str) else report.formats if formats is None else formats
    chosen = [name.strip().lower() for name in names]
    for kind, given, valid in (("format", chosen, FORMATS), ("engine", [engine or report.engine], get_args(Engine))):
        for name in set(given) - set(valid):
            raise InputError(f"'{name}' is not a known {kind}. {suggest(name, valid)}")
    return Plan(chosen, engine or report.engine)


def _write(spec_file: SpecFile, data: Any, out: Path | None, reports: Path, plan: Plan, parallel: bool) -> Run:
    origin = spec_file.origin
    with origin.locating():
        style = load_style(spec_file.spec, origin.folder)
    if out:
        refuse_foreign_files(out, plan.file_names + [PREDICTIONS] * spec_file.spec.report.predictions)
    with NO_FORK:
        renderer = Renderer(plan, style.get("templates", {}), parallel)
        from reportgen.analysis import analyse

    renderer.raise_early_fault()
    result, predictions = analyse(spec_file, data, style, earlier_runs(series_of(spec_file, out, reports)), parallel)
    files = renderer.files(result)
    if predictions is not None:
        files[PREDICTIONS] = predictions.to_csv(index=False).encode()
    about = {
        "name": origin.name,
        "title": spec_file.title,
        "saved": datetime.now(UTC).isoformat(timespec="microseconds"),
    }
    folder = save_run(files, about, origin.folder, reports / origin.name, out)
    if out:
        note_folder(reports / origin.name, out)
        if (out / EARLIER).is_dir():
            relink_histories(out, reports / origin.name)
    log.info("Wrote %s", folder)
    return Run(result, folder)


def run(
    spec: SpecSource,
    data: "pd.DataFrame | None" = None,
    *,
    out: Folder | None = None,
    formats: Formats = None,
    engine: str | None = None,
    overrides: Sequence[str] = (),
    send: bool = False,
    dry_run: bool = False,
    reports: Folder = REPORTS,
    parallel: bool = True,
) -> Run:
    """Run a spec, given as a path or a mapping, and write its folder.

    `data` replaces the spec's source. The folder is `out`, or else a new one under `reports`. A spec or data
    that cannot be used raises InputError. A failed check or delivery does not raise: see `Run.exit_code`.
    """
    try:
        spec_file = load_spec(spec, overrides)
        if (send or dry_run) and not spec_file.spec.email:
            with spec_file.origin.locating():
                raise SpecError("to send the report, the spec needs this key, with to, from and host.", "email")
        plan = _plan(formats, engine, spec_file.spec.report)
        with ONE_AT_A_TIME:
            finished = _write(spec_file, data, None if out is None else Path(out), Path(reports), plan, parallel)
    except (Exception, SystemExit) as error:
        if send and not dry_run:
            report_failure(spec, overrides, mailable_reason(error))
        raise
    if send or dry_run:
        try:
            send_run(finished.folder, dry_run=dry_run)
        except ReportgenError as error:
            finished.delivery_error = str(error)
    return finished


def report_failure(spec: SpecSource, overrides: Sequence[str], reason: str) -> None:
    from reportgen.delivery.sending import mail_failure

    if salvaged := salvage_email(spec, overrides):
        mail_failure(*salvaged, reason)


def check(spec: SpecSource, overrides: Sequence[str] = ()) -> Result:
    """Check a spec and its data without fitting. The result has the splits, and the findings so far."""
    spec_file = load_spec(spec, overrides)
    with spec_file.origin.locating():
        load_style(spec_file.spec, spec_file.origin.folder)
    from reportgen.analysis import inspect

    return inspect(spec_file)


def load(folder: Folder) -> Run:
    """Open a saved run."""
    return Run(SavedRun.open(Path(folder)).result(), Path(folder))


def render_run(
    folder: Folder, formats: Formats = None, *, engine: str | None = None, templates: Folder | None = None
) -> list[Path]:
    """Make formats from a saved run, in its folder. The data is not needed."""
    saved = SavedRun.open(Path(folder))
    result = saved.result()
    plan = _plan(formats, engine, ReportSpec.model_validate(result.run["spec"]["report"]))
    overrides = result.templates if templates is None else overriding_templates(Path(templates))
    with ONE_AT_A_TIME:
        with NO_FORK:
            renderer = Renderer(plan, overrides, with_helper=bool(plan.by_quarto))
        files = renderer.files(result)
    # The saved result stays as it was written, in its own format.
    del files[RESULTS]
    add_files(saved, files)
    return [saved.folder / name for name in files]


def send_run(folder: Folder, *, dry_run: bool = False) -> None:
    """Mail a saved run to the recipients in its spec. Raises DeliveryError unless all of them get it."""
    from reportgen.delivery.sending import mail_run

    mail_run(SavedRun.open(Path(folder)), dry_run)
