"""What the releases saved, and the templates that their users copied, keep working.

format-1-project.tar.xz was made by the last release of format 1. It holds loans.csv, some specs, and each one's run
under runs/. The run `house` carries every template of that release as its own, and house.qmd is what it printed.
"""

import email.policy
import json
import re
import shutil
import tarfile
from pathlib import Path

import docx
import pytest
from conftest import TESTS, command, needs, one
from pages import pdf_text, prose

import reportgen
from reportgen.commands.verify import verify
from reportgen.core.result import Result
from reportgen.render import page, quarto
from reportgen.render.document import Draft
from reportgen.store.saved import sha256

SAVED = TESTS / "saved_runs"
HOUSE = Path("runs/house")


@pytest.fixture(autouse=True)
def project(in_scratch_folder):
    with tarfile.open(SAVED / "format-1-project.tar.xz") as archive:
        archive.extractall(filter="data")
    shutil.copytree(SAVED / "format-1", "runs/production")


def stored(folder):
    return json.loads(Path(folder, "results.json").read_bytes())


def released_templates():
    return stored(HOUSE)["run"]["style"]["templates"]


def figures_in(text):
    return re.findall(r"\d+\.\d+", text)


def released_figures():
    """Those in the cells of the tables."""
    rows = [line for line in Path("house.qmd").read_text(encoding="utf-8").splitlines() if line.startswith("|")]
    found = set(figures_in(" ".join(rows).replace("\\", "")))
    assert len(found) > 200
    return found


@pytest.mark.parametrize("name", ["production", "house", "pending", "tied"])
def test_every_saved_value_is_kept(name):
    whole, opened = stored(f"runs/{name}"), reportgen.load(f"runs/{name}")
    assert (whole.pop("format"), whole.pop("verdict")) == (1, opened.verdict)
    assert all(opened.result.run[key] == value for key, value in whole.pop("run").items() if key != "spec")
    for table, rows in whole.items():
        assert len(opened.tables[table]) == len(rows)
        for saved, row in zip(rows, opened.result.tables[table], strict=True):
            assert {column: row[column] for column in saved} == saved, table
            assert set(saved) <= set(opened.tables[table].columns), table


def test_the_columns_that_format_1_lacked():
    run = reportgen.load(HOUSE)
    assert run.splits.weighted_n.tolist() == [180, 180] and run.splits.weighted_events.equals(run.splits.events)
    assert run.splits.clusters.isna().all()
    assert {*run.splits.pending, *run.grades.pending, *run.periods.pending, *run.segments.pending} == {0}
    assert run.calibration.effective_n.equals(run.calibration.n)
    assert run.calibration.share.tolist() == (run.calibration.n / 180).tolist()
    assert run.segments.event_rate.tolist() == (run.segments.events / run.segments.n).tolist()
    for table in (run.confusion, run.segments):
        assert table[["weighted_tp", "weighted_fp", "weighted_fn", "weighted_tn"]].isna().all(axis=None)
    assert run.cutoffs[["sensitivity_corrected", "specificity_corrected"]].isna().all(axis=None)
    assert run.findings.facts.isna().all() and run.optimism.empty
    assert {key: run.result.run[key] for key in ("design", "event", "as_of")} == {
        "design": {"method": "column", "reason": "declared", "reuses_rows": False, "is_one_sample": False},
        "event": "bad = yes",
        "as_of": None,
    }
    policy = run.result.policy
    assert (policy.material_psi, policy.material_auc_drop, policy.few_events, policy.enough_events) == (
        0.1,
        0.02,
        50,
        100,
    )


def test_a_format_from_the_future_is_refused():
    with pytest.raises(reportgen.InputError, match="format 99, which needs a newer reportgen"):
        Result.from_json(b'{"format": 99}')


def test_a_run_without_its_own_templates_renders():
    reportgen.render_run("runs/production", "html,pdf,summary,qmd,xlsx")
    text = pdf_text("runs/production/report.pdf")
    assert "Back-test" in text and "0.823" in text and "0.783" in text


def test_the_released_templates_print_what_they_printed():
    assert len([name for name in released_templates() if name.startswith(("sections/", "macros/"))]) == 17
    before = (HOUSE / "results.json").read_bytes()
    reportgen.render_run(HOUSE, "html,pdf,summary,qmd")
    now, then = (path.read_text(encoding="utf-8") for path in (HOUSE / "report.qmd", Path("house.qmd")))
    assert now == re.sub(r"(?m)^email: .*", "# The mail settings are left out.", then)
    assert released_figures() <= set(figures_in(prose(reportgen.load(HOUSE))))
    printed = pdf_text(HOUSE / "report.pdf")
    assert [figure for figure in released_figures() if figure not in printed] == []
    assert (HOUSE / "results.json").read_bytes() == before


@needs("quarto", "rsvg-convert")
def test_the_released_templates_make_a_word_file():
    reportgen.render_run(HOUSE, "docx")
    body = docx.Document(HOUSE / "report.docx").element.body
    paragraphs = ("".join(paragraph.xpath(".//w:t/text()")) for paragraph in body.xpath(".//w:p"))
    assert released_figures() <= set(figures_in(" ".join(paragraphs)))


def test_the_released_templates_make_a_mail():
    reportgen.send_run(HOUSE, dry_run=True)
    message = email.message_from_bytes((HOUSE / "message.eml").read_bytes(), policy=email.policy.default)
    run = reportgen.load(HOUSE)
    area = one(run, "metrics", model=one(run, "recommendation")["model"], split="test", metric="auc")
    for kind in ("plain", "html"):
        body = message.get_body([kind]).get_content()
        assert all(f"{area[end]:.3f}" in body for end in ("value", "lower", "upper")), kind
    assert "summary.pdf" in [part.get_filename() for part in message.iter_attachments()]


@pytest.mark.parametrize("kept", ["sections/", "macros/", "macros/phrases", "macros/tables", "words", "page", "report"])
def test_some_released_templates_work_beside_the_packaged_ones(kept):
    result, draft = reportgen.load(HOUSE).result, Draft()
    result.run["style"]["templates"] = {name: text for name, text in result.templates.items() if name.startswith(kept)}
    page.compose_pages(result, draft, ["html", "summary"])
    quarto.compose_quarto(result, draft)
    area = f"{result.tables.metric(result.tables['recommendation'][0].model, 'auc', 'test').value:.3f}"
    assert all(area in text for text in (page.compose_mail(result, draft), draft.texts["html"], draft.texts["summary"]))


@pytest.mark.parametrize("name", ["house", "pending", "unsplit_logit", "unsplit_score"])
def test_a_new_run_with_the_released_templates(name, compute):
    for file, text in released_templates().items():
        Path("house", file).parent.mkdir(parents=True, exist_ok=True)
        Path("house", file).write_text(text, encoding="utf-8")
    run = compute(f"{name}.yaml", formats="html", overrides=["report.templates=house"])
    for area in run.metrics.query("metric == 'auc' and split == 'test'").itertuples():
        assert f"{area.value:.3f}" in prose(run) and f"{area.lower:.3f}" in prose(run)


DOCUMENTED = """
{% call p() %}{{ focus.model }} has {{ metric(focus.model, "auc", on="train").value|fixed(3) }}
on {{ size.n|plural("row") }}. {{ ref("tbl-sizes") }} {{ strong(event) }} {{ small(verdict) }}{% endcall %}

{% call table("sizes", "Rows by split.", "A note.") %}
| Split | Rows |
|:--|--:|
{% for s in rows("splits") %}
| {{ s.split }} | {{ s.n|count }} |
{% endfor %}
{% endcall %}

{{ figure("curve", "The ROC curve.", [(panel("roc", split=split, models=[focus.model]), "Alt text")], 1) }}

{% for name in [
  run.title, spec.seed, words.verdict, theme.accent, sections, splits, models, advice.model, leading(2), comparison,
  trade_off(focus.model), ladder(focus.model, split), findings, coefficients_of("logit"), means_twin("lda"),
  useful_thresholds("logit"), grade_inversions(rows("grades", split=split)), row("fits"), item, box, number, joined,
] %}{{ name|string and "" }}{% endfor %}
{{ [0.5|significant, 0.5|percent, 0.5|probability, 0.5|p_value, 0.5|p_equals, none|fixed]|listing }}
"""


def test_the_documented_names_of_the_release():
    Path("own/sections").mkdir(parents=True)
    Path("own/sections/scope.md.j2").write_text(DOCUMENTED)
    assert reportgen.render_run(HOUSE, "html", engine="weasyprint", templates="own") == [HOUSE / "report.html"]
    run = reportgen.load(HOUSE)
    area = one(run, "metrics", model="vendor", split="train", metric="auc")["value"]
    assert f"vendor has {area:.3f} on 180 rows." in prose(run) and "train 180 test 180" in prose(run)
    assert (run.verdict, run.exit_code, run.delivery_error) == ("warn", 0, None)


def test_a_history_spans_the_formats():
    before = one(reportgen.load("runs/plain"), "metrics", split="test", metric="auc")
    run = reportgen.run("plain.yaml", out="runs/plain", formats="html", parallel=False)
    assert run.history.run.tolist() == [1, 2] and run.history.auc.tolist() == pytest.approx([before["value"]] * 2)
    assert run.history.auc_lower[0] == before["lower"] != run.history.auc_lower[1]
    assert set(run.changes.topic) <= {"software"} and one(run, "findings", code="same_data")["status"] == "note"
    (earlier,) = Path("runs/plain/earlier").iterdir()
    assert (stored(earlier)["format"], stored(run.folder)["format"]) == (1, 2)
    assert verify(earlier).differences == verify(run.folder).differences == []


CHANGES = {
    "plain": "the AUC's interval",
    "house": "the AUC's interval",
    "tied": "a PSI bin of its own",
    "pending": "are pending",
    "prevalence": "a declared prevalence",
    "grouped": "split.group sets the clusters",
    "percent": "a hundredth. It can move every figure, so none is confirmed",
    "unsplit_logit": "The default design has changed",
    "unsplit_score": "The default design has changed",
}


@pytest.mark.parametrize("name", CHANGES)
def test_verify_names_the_definition_that_changed(name):
    found = verify(Path("runs", name))
    assert found.differences == [] and CHANGES[name] in str(found)
    assert [other for other in CHANGES.values() if other in str(found)] == [
        other for other in CHANGES.values() if other == CHANGES[name] or ("AUC" in other and name != "percent")
    ]


def test_verify_passes_a_released_run_on_the_command_line():
    done = command("verify", "runs/plain")
    assert done.returncode == 0 and "A definition has changed" in done.stdout and "NOT" not in done.stdout


def forged(name, edit):
    """A run that is edited, with a hash to match."""
    folder = Path("runs", name)
    edit(results := stored(folder))
    (folder / "results.json").write_text(json.dumps(results))
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["files"]["results.json"] = sha256((folder / "results.json").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize("name", [name for name in CHANGES if name not in ("percent", "house")])
def test_verify_still_catches_an_altered_figure(name):
    def edit(results):
        results["metrics"][0]["value"] += 0.001
        results["confusion"][0]["tp"] += 1

    area, calls = verify(forged(name, edit)).differences
    assert "train, auc): value is" in area and "tp is" in calls


def test_verify_still_catches_a_failed_check_that_was_passed():
    def edit(results):
        results["checks"][0]["status"] = results["findings"][0]["status"] = results["verdict"] = "pass"

    (difference, *_) = verify(forged("plain", edit)).differences
    assert difference.startswith("Table checks") and "status is pass, and fail when recomputed" in difference
