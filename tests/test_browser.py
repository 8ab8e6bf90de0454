import shutil
from pathlib import Path

import pandas as pd
import pdfplumber
import pytest
from conftest import ROOT, SCORE, book, needs, one, spec
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

import reportgen
from reportgen.cli import app

pytestmark = needs("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PHONE = {"width": 390, "height": 800}
CONFIDENTIAL = 'Internal "R&D" </style> \\ café'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return reportgen.run(
        ROOT / "reports/hmda.yaml",
        reports=tmp_path_factory.mktemp("reports"),
        formats="html",
        overrides=["report.predictions=true"],
        parallel=False,
    )


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    """Costs, a prevalence, checks, a long name and a score in points."""
    frame = book().assign(points=lambda rows: (700 - 300 * rows.pd).round())
    models = SCORE | {
        "application_scorecard_2026": {"kind": "logit", "formula": "bad ~ a + b"},
        "bureau": {"kind": "score", "column": "points", "direction": "lower"},
    }
    source = spec(
        models=models,
        champion="vendor",
        cutoffs={"criteria": [{"name": "MCT", "cost_fn": 20, "cost_fp": 2}], "prevalence": 0.05, "resamples": 20},
        checks=[{"metric": "auc", "warn_below": 0.95, "fail_below": 0.6}, {"metric": "psi", "warn_above": 0.1}],
        report={"confidentiality": CONFIDENTIAL},
    )
    return reportgen.run(source, frame, reports=tmp_path_factory.mktemp("reports"), formats="html", parallel=False)


@pytest.fixture
def visit(run):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)

        def visit(run=run, file=None, **options):
            page, trouble = browser.new_page(**options), []
            page.on("pageerror", trouble.append)
            page.on(
                "request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url)
            )
            page.goto(Path(file or run.folder / "report.html").resolve().as_uri())
            assert not trouble
            return page

        yield visit
        browser.close()


def shown(page):
    return page.evaluate(
        "Object.fromEntries([...document.querySelectorAll('[data-show]')].map(e => [e.dataset.show, e.textContent]))"
    )


def test_the_explorer_is_exact_at_every_stop_by_keyboard(visit, run):
    page, rows = visit(), pd.read_csv(run.folder / "predictions.csv")
    assert shown(page)["cutoff"] == "0.11339"
    page.select_option("[name=model]", "qda")
    page.select_option("[name=split]", "train")
    page.fill("[name=miss]", "7")
    page.press("[name=stop]", "Home")
    train, criteria, costs = rows[rows.split == "train"], "", []
    for _ in range(int(page.get_attribute("[name=stop]", "max")) + 1):
        now = shown(page)
        column = train.log_odds_qda if now["cutoff"].startswith("log-odds") else train.score_qda
        called = column >= float(now["cutoff"].split()[-1])
        tp, fp = train.event[called].sum(), (1 - train.event[called]).sum()
        costs.append(7 * (265 - tp) + fp)
        assert [now["tp"], now["fp"], now["cost"]] == [f"{tp:,}", f"{fp:,}", f"{costs[-1]:,}"]
        criteria += now["criteria"]
        page.keyboard.press("ArrowRight")
    assert all(name in criteria for name in ("Youden", "MaxEfficiency", "closest-point", "0.5"))
    page.click("#explorer button")
    assert shown(page)["cost"] == f"{min(costs):,}"


@needs("quarto")
def test_the_explorer_works_in_quartos_page_too(visit, compute):
    page = visit(compute(ROOT / "reports/hmda.yaml", formats="html", engine="quarto"))
    assert page.is_visible("#explorer") and shown(page)["cost"] == "33"
    assert page.is_visible("#TOC a[href='#explorer']")


def test_the_page_is_whole_without_scripts_and_fits_a_phone(visit):
    page = visit(java_script_enabled=False, viewport={"width": 360, "height": 700})
    assert page.is_hidden("#explorer") and page.is_hidden("nav a[href='#explorer']") and page.is_visible("#tbl-ladder")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")


def notice(page):
    return page.inner_text("#explorer [role=status]").strip()


def test_the_explorer_is_in_the_contents_and_is_as_it_was_left_after_back_and_forward(visit):
    page = visit()
    page.click("nav a[href='#explorer']")
    page.select_option("[name=model]", "qda")
    page.select_option("[name=split]", "train")
    page.fill("[name=miss]", "7")
    page.press("[name=stop]", "ArrowRight")
    left = shown(page)
    Path("other.html").write_text("Another page")
    page.goto(Path("other.html").resolve().as_uri())
    for _ in range(2):
        page.go_back()
        assert [page.input_value(f"[name={name}]") for name in ("model", "split", "miss")] == ["qda", "train", "7"]
        assert shown(page) == left
        page.go_forward()


def test_a_typed_cutoff_says_where_it_lands_and_outlasts_a_change_of_model(visit, run):
    page, test = visit(), pd.read_csv(run.folder / "predictions.csv").query("split == 'test'")
    page.fill("[name=cutoff]", "0.3")
    for model in ("lda", "qda", "logit"):
        page.select_option("[name=model]", model)
        caught = test.event[test[f"score_{model}"] >= 0.3].sum()
        assert (shown(page)["cutoff"], shown(page)["tp"], notice(page)) == ("0.3", str(caught), "")
    page.fill("[name=cutoff]", "0.30001")
    assert notice(page) == "This model has no stop at 0.30001. The figures are for the nearest stop, 0.3."
    page.fill("[name=cutoff]", "30")
    assert (notice(page), shown(page)["cutoff"]) == ("Type a cutoff between 0 and 1.", "0.3")


def test_no_cutoff_is_cheaper_than_the_cheapest_stop(visit, run):
    page, rows = visit(), pd.read_csv(run.folder / "predictions.csv")
    for split, part in rows.groupby("split"):
        page.select_option("[name=split]", split)
        called = part.groupby("score_logit").event.agg(["sum", "size"])[::-1].cumsum()
        for miss in (1, 3, 10, 40):
            page.fill("[name=miss]", str(miss))
            page.click("#explorer button")
            costs = miss * (part.event.sum() - called["sum"]) + called["size"] - called["sum"]
            assert shown(page)["cost"] == f"{costs.min():,}"


def test_the_explorer_takes_the_declared_costs_and_prevalence_and_no_negative_cost(visit, declared):
    page, calls = visit(declared), one(declared, "confusion", model="vendor", split="test")
    assert [page.input_value(f"[name={name}]") for name in ("miss", "alarm")] == ["20", "2"]
    now = shown(page)
    assert (now["precision"], now["npv"]) == (f"{calls.precision:.1%}", f"{calls.npv:.1%}")
    cost = 200 * (20 * 0.05 * (1 - calls.sensitivity) + 2 * 0.95 * (1 - calls.specificity))
    assert float(now["cost"]) == pytest.approx(cost, abs=0.005)
    page.fill("[name=miss]", "-5")
    assert shown(page)["cost"] == "–" and "below 0" in notice(page) and page.is_disabled("#explorer button")


def test_a_score_in_points_starts_at_its_own_cutoff_and_stops_at_round_numbers(visit, declared):
    page = visit(declared)
    page.select_option("[name=model]", "bureau")
    assert shown(page)["cutoff"] == one(declared, "cutoffs", model="bureau").printed
    for points in range(500, 690, 10):
        page.fill("[name=cutoff]", str(points))
        assert page.inner_text("[for=explorer-stop]").startswith(f"Called positive at or below {points}")


def test_the_curve_takes_the_colour_of_the_text_in_forced_colours(visit):
    page = visit(forced_colors="active", color_scheme="dark")
    style = "(selector) => getComputedStyle(document.querySelector(selector))"
    assert page.evaluate(f"({style})('#explorer polyline').stroke") == page.evaluate(f"({style})('body').color")


def test_a_phone_shows_the_key_tables_whole_and_keeps_row_labels_while_swiping(visit, declared):
    page = visit(declared, viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for name in ("headline", "limits", "checks"):
        assert page.eval_on_selector(f"#tbl-{name} .scroll", "box => box.scrollWidth - box.clientWidth") == 0, name
    swiped = page.eval_on_selector_all(
        ".scroll",
        """boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).map(box => {
            const labels = box.querySelector("th:nth-child(2):not(.number) + .number") ? 2 : 1;
            const cell = box.querySelector(`td:nth-child(${labels})`), before = cell.getBoundingClientRect().right;
            box.scrollLeft = box.scrollWidth;
            return [before, cell.getBoundingClientRect().right];
        })""",
    )
    assert len(swiped) >= 2
    assert all(abs(before - after) < 1 and after < 0.6 * PHONE["width"] for before, after in swiped), swiped


@pytest.mark.parametrize("paper", ["A4", "A5"])
def test_a_print_has_the_confidentiality_line_on_each_page_and_ends_none_with_a_heading(visit, declared, paper):
    page = visit(declared)
    headings = {"".join(text.split()) for text in page.locator("h2, h3, h4").all_text_contents()}
    page.pdf(path="printed.pdf", format=paper)
    with pdfplumber.open("printed.pdf") as pdf:
        sheets = [sorted(sheet.extract_text_lines(), key=lambda line: line["top"]) for sheet in pdf.pages]
    sheets = [[line["text"] for line in lines] for lines in sheets]
    assert len(sheets) > 3 and all(CONFIDENTIAL in lines[-1] for lines in sheets)
    assert [lines[-2] for lines in sheets if "".join(lines[-2].split()) in headings] == []


def test_an_old_row_of_a_history_opens_its_own_report_after_a_rerun(visit):
    book().to_csv("loans.csv", index=False)
    Path("loans.yaml").write_text(
        "data: {path: loans.csv, target: bad, positive: yes}\n"
        "models: {vendor: {kind: score, column: pd}}\n"
        "report: {sections: [data]}\n"
    )
    options = {"out": "runs/latest", "formats": "html", "parallel": False}
    reportgen.run("loans.yaml", overrides=["title=First"], **options)
    for where in ("loans.yaml", "runs", "runs/latest"):
        assert CliRunner().invoke(app, ["history", where]).exit_code == 0
    reportgen.run("loans.yaml", overrides=["title=Second"], **options)
    for folder in ("reports/loans", "runs", "runs/latest"):
        page = visit(file=f"{folder}/index.html", viewport=PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        page.click("td a")
        assert page.inner_text("h1") == "First"


def test_the_explorer_goes_to_the_most_profitable_cutoff(visit, compute):
    frame = book()
    page = visit(compute(spec(models=SCORE, decision={"gain": 2, "loss": 5}), frame, "html"))
    page.click("button[name=richest]")
    test = frame.query("split == 'test'").sort_values("pd")
    assert shown(page)["profit"] == str(test.bad.map({"no": 2, "yes": -5}).cumsum().max())
