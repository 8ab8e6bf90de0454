"""Run folders, history and verification."""

import html
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import pytest
from conftest import COMMAND, SCORE, book, codes, command, one, spec
from typer.testing import CliRunner

import reportgen
from reportgen.cli import app
from reportgen.commands.verify import verify
from reportgen.store.saved import runs_in, sha256

SPEC = """
data: {train: train.csv, test: feed/*.csv, target: bad, positive: yes}
models: {logit: {formula: bad ~ a + b}}
"""


@pytest.fixture(autouse=True)
def project(in_scratch_folder):
    Path("feed").mkdir()
    Path("monthly.yaml").write_text(SPEC)
    book().to_csv("train.csv", index=False)
    deliver("2026-01", 1)


def deliver(name, seed):
    book(300, seed).to_csv(f"feed/{name}.csv", index=False)


def run(**options):
    return reportgen.run("monthly.yaml", **{"formats": "json", "parallel": False} | options)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_newest_file_is_taken_and_a_stalled_feed_is_named():
    deliver("2026-10", 2)
    deliver("2026-9", 3)
    assert one(run(), "sources", role="test")["name"] == "feed/2026-10.csv"
    shutil.copy("feed/2026-10.csv", "feed/2026-11.csv")
    assert one(run(), "findings", code="same_data")["status"] == "warn"
    deliver("latest", 4)
    os.utime("feed/latest.csv", (2e9, 2e9))
    fresh = run(overrides=["seed=3"])
    assert "same_data" not in codes(fresh) and one(fresh, "sources", role="test")["name"] == "feed/latest.csv"
    assert {("spec", "seed"), ("data", "test"), ("figure", "auc")} <= set(
        zip(fresh.changes.topic, fresh.changes.name, strict=True)
    )
    assert fresh.history.run.tolist() == [1, 2, 3]


def test_another_spec_of_the_same_name_is_no_history():
    run()
    shutil.copytree(".", "../other", ignore=shutil.ignore_patterns("reports"), dirs_exist_ok=True)
    assert reportgen.run("../other/monthly.yaml", formats="json").history.empty


def test_the_history_of_a_spec_lists_its_runs_in_other_folders():
    run(out="trial"), run(out="trial"), run(out="gone")
    shutil.rmtree("gone")
    assert run().history.empty
    assert CliRunner().invoke(app, ["history", "monthly.yaml"]).exit_code == 0
    index = html.unescape(Path("reports/monthly/index.html").read_text(encoding="utf-8"))
    assert (index.count("<a href"), index.count("../../trial/"), index.count("../../trial/earlier/")) == (3, 2, 1)


def test_untitled_mappings_share_a_history_only_with_their_like():
    def runs_so_far(source):
        finished = reportgen.run(source, book(), formats="json", parallel=False)
        assert finished.result.run["title"] == "report"
        return finished.history.run.tolist()

    assert runs_so_far(spec(models=SCORE)) == runs_so_far(spec()) == []
    assert runs_so_far(spec({"positive": "no"})) == []
    assert runs_so_far(spec(models=SCORE, seed=3)) == [1, 2]


def test_history_names_and_skips_a_damaged_run():
    first, second, third = run(), run(), run()
    (first.folder / "results.json").write_text("{")
    (second.folder / "manifest.json").unlink()
    done = command("history", "monthly.yaml")
    assert done.returncode == 0 and str(first.folder) in done.stderr and str(second.folder) in done.stderr
    index = Path("reports/monthly/index.html").read_text(encoding="utf-8")
    assert index.count("<a href") == 1 and third.folder.name in index
    assert run().history.run.tolist() == [1, 2]


def test_out_keeps_earlier_runs_and_the_users_files():
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    with pytest.raises(reportgen.InputError, match="would be lost"):
        run(out="out", formats="html")
    first = (run(out="out", formats="xlsx").folder / "results.json").read_bytes()
    deliver("2026-02", 2)
    assert run(out="out").history.run.tolist() == [1, 2]
    assert Path("out/report.html").read_text() == "mine" and not Path("out/report.xlsx").exists()
    (earlier,) = Path("out/earlier").iterdir()
    assert (earlier / "results.json").read_bytes() == first and verify(earlier).differences == []


def test_rendering_again_keeps_an_edited_report():
    folder = run(formats="html").folder
    (folder / "report.html").write_text("my edits")
    reportgen.render_run(folder, "html")
    assert [path.read_text() for path in folder.glob("earlier/*/report.html")] == ["my edits"]
    assert verify(folder).differences == []


@pytest.mark.parametrize("out", [[], ["--out", "shared"]])
def test_runs_started_together_do_not_collide(out):
    started = [
        subprocess.Popen(
            [*COMMAND, "run", "monthly.yaml", "--format", "json", *out],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for _ in range(3)
    ]
    assert [process.wait() for process in started] == [0, 0, 0]
    assert [saved.differing_files() for saved in runs_in(Path("shared" if out else "reports/monthly"))] == [{}] * 3


@pytest.mark.parametrize("stage", ["Reading", "Fitting", "Choosing", "Rendering"])
def test_a_run_killed_at_any_stage_leaves_the_earlier_ones_whole(stage):
    run(out="out")
    before = contents(".")
    with subprocess.Popen(
        [*COMMAND, "run", "monthly.yaml", "--out", "out"], stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if stage in line)
        process.kill()
        assert "Traceback" not in process.stderr.read()
    assert contents(".") == before


# Dies without any clean-up at the given write, rename or removal. A fork for each saves the imports.
KILLED_WHILE_SAVING = """
import os, shutil, sys, itertools, reportgen, reportgen.analysis
from pathlib import Path
from reportgen.store.saved import SavedRun, runs_in
out = sys.argv[1] or None
folder = Path(out or "reports/monthly")
def run():
    return reportgen.run("monthly.yaml", formats="xlsx", out=out, parallel=False)
def killed_at(step):
    if not os.fork():
        left = iter(range(step))
        def die(event, arguments):
            if event in ("os.rename", "os.remove", "os.mkdir") or event == "open" and arguments[1] == "w":
                if next(left, None) is None:
                    os._exit(9)
        sys.addaudithook(die)
        run()
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    assert status in (0, 9), step
    return status == 9
first = run().result.to_json()
shutil.copytree(folder, ".start")
for step in itertools.count():
    shutil.rmtree(folder)
    shutil.copytree(".start", folder)
    # The second kill meets what the first has left.
    for again in (False, True):
        killed = killed_at(step)
        runs = runs_in(folder)
        assert [saved.differing_files() for saved in runs] == [{}] * len(runs), step
        assert runs[0].contents()["results.json"] == first, step
        if not (killed or again):
            sys.exit(step < 4)
    assert run().history.run.tolist() == list(range(1, len(runs) + 2)), step
    copies = [SavedRun.open(path) for path in folder.glob("earlier/*" if out else "2*")]
    assert [saved.differing_files() for saved in copies] == [{}] * (len(runs) + (not out)), step
    assert not out or set(os.listdir(out)) == {"earlier", "manifest.json", "report.xlsx", "results.json"}, step
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("out", ["", "out"])
def test_a_run_killed_while_saving_leaves_the_earlier_one_whole(out):
    done = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, out], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("whole", [0, 1, 2])
def test_the_whole_copy_of_a_run_is_preferred(whole):
    folder = run(out="out", formats="xlsx").folder
    copies = [shutil.copytree(folder, f"copy{at}") for at in range(2)]
    (folder / "earlier").mkdir()
    copies = [folder, *(Path(copy).rename(folder / "earlier" / copy) for copy in copies)]
    for copy in copies[:whole] + copies[whole + 1 :]:
        (copy / "report.xlsx").unlink()
    assert [saved.folder for saved in runs_in(folder)] == [copies[whole].resolve()]


@pytest.mark.parametrize("blocked", ["report.html", "report.xlsx"])
@pytest.mark.parametrize("formats", ["json", "html,xlsx"])
def test_a_file_that_cannot_be_replaced_leaves_the_folder_as_it_was(blocked, formats):
    path = run(out="out", formats="html,xlsx").folder / blocked
    path.unlink()
    path.mkdir()
    (path / "mine.txt").write_text("mine")
    before = contents("out"), set(Path("out").rglob("*"))
    with pytest.raises(reportgen.ReportgenError, match=f"{blocked} cannot be changed") as raised:
        run(out=Path("out").resolve(), formats=formats)
    assert raised.value.for_mail.startswith(blocked)
    assert (contents("out"), set(Path("out").rglob("*"))) == before


def test_a_fault_after_some_files_have_moved_in_takes_them_out_again():
    folder = run(out="out", formats="html").folder
    (folder / "report.html").write_text("my edits")
    (folder / "assets").write_text("not a folder")
    before = contents("out"), set(folder.rglob("*"))
    for write in (lambda: run(out="out", formats="html,qmd"), lambda: reportgen.render_run(folder, "html,qmd")):
        with pytest.raises(reportgen.ReportgenError, match=r"assets.* cannot be changed"):
            write()
        assert (contents("out"), set(folder.rglob("*"))) == before


# Each user has a group of their own, and both are in the folder's. The first run loads all that the others need.
TWO_USERS = """
import os, reportgen
def run(out):
    return reportgen.run("monthly.yaml", formats="qmd", out=out, parallel=False)
run("warm"), run("warm")
os.umask(0o022)
os.mkdir("shared")
os.chown("shared", 0, 60000)
os.chmod("shared", 0o775)
for user in (60001, 60002, 60001, 60002):
    if not os.fork():
        os.setgroups([60000]), os.setgid(user), os.setuid(user)
        run("shared")
        os._exit(0)
    assert os.wait()[1] == 0, user
"""


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="needs root, to act as two users")
def test_two_users_take_turns_in_a_shared_folder():
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree(".", name, dirs_exist_ok=True)
        Path(name).chmod(0o755)
        done = subprocess.run([sys.executable, "-c", TWO_USERS], cwd=name, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stderr
        assert [saved.differing_files() for saved in runs_in(Path(name, "shared"))] == [{}] * 4


def peak_memory(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_history_holds_one_large_run_at_a_time():
    def list_runs():
        assert CliRunner().invoke(app, ["history", "monthly.yaml"]).exit_code == 0

    folder = run().folder
    list_runs()
    results, manifest = (json.loads((folder / name).read_bytes()) for name in ("results.json", "manifest.json"))
    large = json.dumps(results | {"segments": [{"level": f"level {at}", "n": at} for at in range(30_000)]}).encode()
    manifest["files"]["results.json"] = sha256(large)
    for at in range(6):
        (copy := folder.with_name(f"large{at}")).mkdir()
        (copy / "results.json").write_bytes(large)
        (copy / "manifest.json").write_text(json.dumps(manifest | {"saved": f"2001-01-0{at + 1}"}))
    one_run = peak_memory(lambda: reportgen.load(copy))
    assert peak_memory(list_runs) < 1.5 * one_run
    assert peak_memory(run) < 1.5 * one_run
    assert run().history.run.tolist() == list(range(1, 10))


def test_the_same_figures_in_another_file_are_a_stalled_feed():
    run()
    Path("feed/2026-02.csv").write_bytes(Path("feed/2026-01.csv").read_bytes() + b"\n")
    assert one(run(), "findings", code="same_data")["status"] == "warn"


def test_verify_names_what_differs():
    folder = run(formats="html").folder
    deliver("2026-02", 2)
    assert command("verify", folder).returncode == 0
    with (folder / "report.html").open("a") as report:
        report.write(" ")
    assert verify(folder).differences == ["report.html has changed since it was written."]
    text = Path("feed/2026-01.csv").read_text()
    Path("feed/2026-01.csv").write_text(text.replace(",no,", ",yes,", 1))
    done = command("verify", folder)
    assert (
        done.returncode == 3
        and "The data in feed/2026-01.csv has changed" in done.stdout
        and "Table splits (test): events" in done.stdout
    )


def test_verify_catches_an_edited_figure_even_with_a_mended_hash():
    folder = run().folder
    results, manifest = (json.loads((folder / name).read_bytes()) for name in ("results.json", "manifest.json"))
    results["metrics"][0]["value"] += 0.001
    (folder / "results.json").write_text(json.dumps(results))
    manifest["files"]["results.json"] = sha256((folder / "results.json").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (difference,) = verify(folder).differences
    assert difference.startswith("Table metrics (logit, train, auc): value")


def test_a_day_first_name_is_not_read_as_year_first():
    Path("feed/2026-01.csv").unlink()
    for name, time in (("s_31-01-2026_0930", 1e9), ("s_28-02-2026_0815", 2e9)):
        deliver(name, 1)
        os.utime(f"feed/{name}.csv", (time, time))
    assert "28-02" in one(run(), "sources", role="test")["name"]


def test_a_month_without_events_has_no_auc_in_the_history():
    run()
    book(300).assign(bad="no").to_csv("feed/2026-02.csv", index=False)
    last = one(run(formats="html"), "history", run=2)
    assert (last["split"], last["n"], last["auc"]) == ("test", 300, None)


def test_reports_rendered_on_threads_match_those_rendered_alone():
    folders = [run(formats="html", out=f"runs/{at}").folder for at in range(4)]
    alone = [(folder / "report.html").read_bytes() for folder in folders]
    settings = dict(matplotlib.rcParams.copy())
    with ThreadPoolExecutor(len(folders)) as threads:
        list(threads.map(lambda folder: reportgen.render_run(folder, "html"), folders))
    assert [(folder / "report.html").read_bytes() for folder in folders] == alone
    assert dict(matplotlib.rcParams.copy()) == settings
