"""The command. Each one imports what it needs when it is called, so that --help is quick."""

import gc
import json
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from reportgen.errors import InputError, ReportgenError
from reportgen.support import progress
from reportgen.support.tuning import tune_process

app = typer.Typer(
    help="Validation reports for binary classifiers, from a short spec.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
templates_app = typer.Typer(help="Work with the report's templates.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(templates_app, name="templates")

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="A YAML spec.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a saved run.")]
Formats = Annotated[str | None, typer.Option("--format", help="Any of html,pdf,summary,qmd,docx,xlsx,equation,json.")]
Engine = Annotated[str | None, typer.Option(help="weasyprint or quarto.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key of the spec.")]
Send = Annotated[bool, typer.Option("--send", help="Mail the summary as the spec's email key says.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Write the mail as message.eml, and send nothing.")]
Reports = Annotated[Path, typer.Option(help="Where each spec's runs are kept.")]


def _complain(message: str) -> None:
    print(progress.stamped(f"Error: {message}"), file=sys.stderr)


def _run_and_show(spec: Path, **options: Any) -> int:
    from reportgen.render.helper import start_helper

    if options.get("formats") != "json" and (os.cpu_count() or 1) > 1:
        start_helper()
    from reportgen import pipeline
    from reportgen.commands import terminal

    with progress.shown():
        finished = pipeline.run(spec, **options)
    terminal.print_result(finished.result)
    main_file = next(filter(Path.exists, (finished.folder / name for name in ("report.html", "report.pdf"))), None)
    terminal.say(f"Report: {main_file or finished.folder}")
    if finished.delivery_error:
        _complain(finished.delivery_error)
    return finished.exit_code


def _create(path: Path, data: bytes) -> None:
    if path.exists() and path.read_bytes() != data:
        raise InputError(f"{path} already exists, and is left as it is. Move it, or choose another place.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _write_index(kind: str, rows: list[dict[str, Any]], page: Path) -> None:
    from reportgen.commands import terminal
    from reportgen.render.index import MARK, OWN_PREFIX, index_page
    from reportgen.store.writing import replace_file

    terminal.print_runs(rows, "spec" if kind == "batch" else "created")
    if page.exists() and MARK.encode() not in page.read_bytes():
        page = page.with_stem(OWN_PREFIX + page.stem)
    replace_file(page, index_page(kind, rows, page.parent))
    terminal.say(f"Page: {page}")


@app.command()
def run(
    spec: SpecArgument,
    out: Annotated[Path | None, typer.Option(help="The run's folder. Left out: reports/<spec>/<UTC time>.")] = None,
    formats: Formats = None,
    engine: Engine = None,
    overrides: Overrides = None,
    send: Send = False,
    dry_run: DryRun = False,
) -> None:
    """Compute a spec's results and write its report."""
    options = {"formats": formats, "engine": engine, "overrides": overrides or [], "send": send, "dry_run": dry_run}
    raise typer.Exit(_run_and_show(spec, out=out, **options))


@app.command()
def demo(folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("reportgen-demo")) -> None:
    """Run the Boston mortgage example, and say where its spec and report are."""
    from reportgen.support.resources import examples_folder

    for name in ("hmda.yaml", "data/hmda.csv"):
        if not (folder / name).exists():
            _create(folder / name, (examples_folder() / name).read_bytes())
    code = _run_and_show(folder / "hmda.yaml", reports=folder / "reports")
    print(f"Spec: {folder / 'hmda.yaml'}")
    raise typer.Exit(code)


@app.command()
def init(
    data: Annotated[Path, typer.Argument(help="A data file.")],
    target: Annotated[str, typer.Option(help="The outcome column.")],
    positive: Annotated[list[str], typer.Option(help="The outcome value that is the event. Repeat it for several.")],
    job: Annotated[Literal["compare", "validate", "monitor"], typer.Option(help="What the report is for.")] = "compare",
    score: Annotated[list[str] | None, typer.Option(help="A model's column. Left out: found by its name.")] = None,
    out: Annotated[Path | None, typer.Option(help="The spec to write. Left out: <data>.yaml, here.")] = None,
    overrides: Overrides = None,
) -> None:
    """Write a first spec for a data file. --set takes the reading keys, such as data.sheet."""
    from reportgen.commands.init import first_spec
    from reportgen.spec.load import load_spec

    out = out or Path(f"{data.name.split('.')[0]}.yaml")
    given = {"path": str(data), "target": target, "positive": positive if positive[1:] else positive[0]}
    with progress.shown():
        reading = load_spec({"data": given}, overrides or []).spec.data
        _create(out, first_spec(data, out, reading, job, score or ()).encode())
    print(f"Wrote {out}. Read it, then: reportgen run {out}")


@app.command()
def check(spec: SpecArgument, overrides: Overrides = None) -> None:
    """Check a spec and its data, without fitting."""
    from reportgen import pipeline
    from reportgen.commands import terminal

    result = pipeline.check(spec, overrides or [])
    terminal.print_splits(result)
    terminal.print_findings(result.tables["findings"])
    terminal.say("The spec and the data can be used.")


@app.command()
def render(
    folder: RunFolder,
    formats: Formats = None,
    engine: Engine = None,
    templates: Annotated[Path | None, typer.Option(help="Use this folder's templates, not the run's.")] = None,
) -> None:
    """Make any format from a saved run, without the data."""
    from reportgen import pipeline

    with progress.shown():
        paths = pipeline.render_run(folder, formats, engine=engine, templates=templates)
    print(*(path for path in paths if path.parent == folder), sep="\n")


@app.command()
def send(folder: RunFolder, dry_run: DryRun = False) -> None:
    """Mail a saved run."""
    from reportgen import pipeline

    with progress.shown():
        pipeline.send_run(folder, dry_run=dry_run)


@app.command("verify")
def verify_run(
    folder: RunFolder,
    spec_folder: Annotated[Path | None, typer.Option(help="Where the spec's paths start, if it has moved.")] = None,
) -> None:
    """Check a run's hashes, recompute its results, and name whatever differs."""
    from reportgen.commands.verify import verify

    with progress.shown():
        found = verify(folder, spec_folder)
    print(found)
    raise typer.Exit(3 if found.differences else 0)


@app.command()
def history(
    where: Annotated[Path, typer.Argument(metavar="SPEC_OR_FOLDER", help="A spec, or a folder of runs.")] = Path(
        "reports"
    ),
    reports: Reports = Path("reports"),
) -> None:
    """List earlier runs, and write an index page."""
    from reportgen.commands.listing import history_rows
    from reportgen.series import every_run_of
    from reportgen.spec.load import load_spec
    from reportgen.store.saved import runs_in, subfolders

    with progress.shown():
        if where.suffix.lower() in (".yaml", ".yml") and not where.is_dir():
            folder, runs = reports / where.stem, every_run_of(load_spec(where), reports)
        else:
            folder, runs = where, runs_in(where, *subfolders(where))
        rows = history_rows(runs)
    if not rows:
        raise InputError(f"There are no runs in {folder}.")
    _write_index("history", rows, folder / "index.html")


@app.command()
def batch(
    specs: Annotated[list[Path], typer.Argument(metavar="SPEC...", help="YAML specs.")],
    reports: Reports = Path("reports"),
    workers: Annotated[int | None, typer.Option(min=1, help="Processes on this machine. Left out: one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster instead.")] = None,
    wait: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="Give up on a cluster without workers.")] = 120,
    formats: Formats = None,
    overrides: Overrides = None,
    send: Send = False,
) -> None:
    """Run many specs, and write an overview page."""
    from reportgen.commands.batch import overview_rows, run_batch, worst_exit_code

    with progress.shown():
        outcomes = run_batch(
            specs, scheduler, workers, send, wait, reports=reports, formats=formats, overrides=overrides or []
        )
    _write_index("batch", overview_rows(outcomes), reports / "overview.html")
    raise typer.Exit(worst_exit_code(outcomes))


@app.command()
def criteria() -> None:
    """List the cutoff criteria."""
    from reportgen.commands import terminal
    from reportgen.stats.criteria import criteria_table

    terminal.print_table(["Name", "The cutoff with", "Parameters"], criteria_table())


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    from reportgen.spec.schema import Spec

    print(json.dumps(Spec.model_json_schema(), indent=2))


@templates_app.command()
def export(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Copy the templates to a folder, to edit them. Files that are there already are kept."""
    from reportgen.support.resources import packaged_templates

    new = {name: text for name, text in packaged_templates().items() if not (folder / name).exists()}
    for name, text in new.items():
        _create(folder / name, text.encode())
    print(f"Wrote {len(new)} templates to {folder}. Name that folder under report.templates.")


def main() -> None:
    tune_process()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except ReportgenError as error:
        _complain(str(error))
        sys.exit(error.exit_code)
    except (OSError, MemoryError) as error:
        _complain(str(error) or "There is not enough memory.")
        sys.exit(1)
    finally:
        # Spares the interpreter a last pass over every object.
        gc.freeze()
