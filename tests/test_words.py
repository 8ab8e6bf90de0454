"""The reader's own words, the first page, the validator's voice, and the way from a finding to its evidence."""

import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SCORE, book, needs, one, spec
from pages import page_count, pdf_text, prose

import reportgen
from reportgen.support import formats

FIRST_PAGE = {"report": {"sections": ["summary"]}}
QUICK = {"cutoffs": {"resamples": 50}}


def troubled(rows=2400):
    frame = book(rows, 3).assign(day=pd.Timestamp("2026-12-01") + pd.to_timedelta(np.arange(rows) % 28, "D"))
    frame["grade"] = pd.cut(frame.pd, [0, 0.1, 0.3, 1], labels=list("ABC")).astype(str)
    return frame.assign(pd=frame.pd / np.where(frame.region == "south", 3, 1.3))


def monitored(**keys):
    models = {"vendor": SCORE["vendor"] | {"grade": "grade", "cutoff": 0.2, "label": "Retail PD"}}
    checks = [
        {"metric": "auc", "fail_below": 0.6},
        {"metric": "observed_expected", "warn_above": 1.1},
        {"name": "Fair treatment", "metric": "clear_ratio", "criterion": "current", "fail_below": 0.99},
    ]
    return spec({"date": "day"}, models=models, segments=["region"], checks=checks, **QUICK) | keys


def body(run):
    return prose(run).partition("Reproducing this report Item")[0]


def test_a_credit_report_speaks_of_loans_and_defaults(compute):
    text = body(compute(monitored(words="credit"), troubled(), formats="html"))
    assert all(words in text for words in ("Gini", "Approval rate", "Bad rate", "development loans", "are approved at"))
    assert (
        re.findall(r"\b(?:rows?|train|called \w+tive|non-events?|false alarms|Average precision|Net benefit)\b", text)
        == []
    )


def test_a_clinical_report_speaks_of_patients(compute):
    source = {
        "data": {"target": "bad", "positive": "yes"},
        "models": SCORE,
        "words": {"preset": "clinical", "event": "sepsis"},
    }
    text = body(compute(source | QUICK, book(500).assign(pd=lambda rows: rows.pd / 3), formats="html"))
    assert all(
        words in text for words in ("PPV", "NPV", "study patients with sepsis", "false positives", "to advise patients")
    )
    assert re.findall(r"\b(?:rows?|train|Gini|KS|Gains|pricing|provisions|false alarms)\b", text) == []


def test_one_given_sample_is_never_called_train(compute):
    assert "train" not in body(compute(spec(models=SCORE, split="none", **QUICK), book(), formats="html"))


def test_each_term_can_be_set_and_stays_text(compute):
    words = {"case": "claim", "event": ["<b>fraud</b>", "frauds"], "positive": "referred", "negative": "paid"}
    words |= {"false_alarm": "idle referral", "miss": "paid fraud", "test": "2026 *live*"}
    text = body(compute(spec(words=words, **QUICK), book(), formats="html"))
    said = (
        "A claim is referred at or above",
        "2026 *live* frauds",
        "A <b>fraud</b> that is paid is a paid fraud",
        "an idle referral",
    )
    assert [words for words in said if words not in text] == []


def test_labels_replace_names_in_text_tables_and_figures_and_no_key_changes(compute):
    variables = {"a": {"label": "Debt ratio", "unit": "%"}, "region": {"label": "area", "levels": {"south": "Coast"}}}
    source = spec(
        models={"logit": {"formula": "~ a + b + region", "label": "House model"}, "lda": {"formula": "~ a"}},
        segments=["region"],
        cutoffs={"criteria": [{"name": "MCT", "cost_fn": 5}, "Youden"], "resamples": 50},
        words={"variables": variables, "cutoffs": {"youden": "Balanced"}},
    )
    run = compute(source, book(1500), formats="html,qmd")
    text, figures = body(run), "".join(path.read_text(encoding="utf-8") for path in run.folder.glob("figures/*.svg"))
    assert all(
        words in text
        for words in ("House model", "odds ratio per 1 %", "area: Coast", "By area", "Balanced", "Lowest cost")
    )
    assert re.findall(r"south|cost_fn|Youden|every row negative, which", text) == []
    assert "House model" in figures and "Balanced" in figures and ">logit<" not in figures
    assert one(run, "coefficients", model="logit", variable="region", level="south")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"words": {"variables": {"regoin": "Area"}}}, "Did you mean 'region'?"),
        ({"words": {"cutoffs": {"Yuoden": "Best"}}}, "Did you mean 'Youden'?"),
        ({"words": "banking"}, "general, credit, clinical"),
        ({"words": {"case": "{0}"}}, "without braces"),
        ({"models": {"logit": {"label": "lda"}, "lda": {}}}, "a label of its own"),
        ({"document": {"findings": [{"id": 1, "text": "a"}, {"id": 1, "text": "b"}]}}, "listed twice"),
    ],
)
def test_mistaken_words_are_refused(refusal, keys, words):
    assert words in refusal(spec(**keys), book())


def test_page_one_names_the_month_every_check_and_every_warning_worst_first(compute):
    run = compute(monitored(document={"opinion": "Fit with conditions."}), troubled(), formats="summary")
    text = pdf_text(run.folder / "summary.pdf").replace(" ", "")
    said = [
        "Fit with conditions.",
        "Automated verdict: fail",
        "December 2026",
        "Fair treatment",
        "Observed/expected",
        "Pass",
    ]
    places = [text.index(words.replace(" ", "")) for words in said]
    assert places == sorted(places)
    warned = {finding.title for finding in run.result.concerns if finding.code != "check"}
    assert len(warned) > 2 and all(f"{title}.".replace(" ", "") in text for title in warned)
    plain = prose(compute(spec(**FIRST_PAGE, **QUICK), book(), formats="html"))
    assert not any(words in plain for words in ("Automated", "opinion", "are those of", "The declared checks"))


def test_a_check_on_groups_says_who_is_treated_how(compute):
    frame = troubled()
    run, test = compute(monitored(words="credit"), frame), frame[frame.split == "test"]
    approved = (test.pd < 0.2).groupby(test.region).mean().sort_values()
    low, high = approved.iloc[[0, -1]]
    first, second = approved.index[[0, -1]]
    rates = f"{low:.0%} against {high:.0%}"
    expected = f"“{first}” are approved at {low / high:.3f} times the rate of “{second}” ({rates})"
    assert expected in one(run, "findings", code="check", status="fail")["seen"]


def test_the_register_is_carried_until_an_entry_is_closed():
    late = {"id": "V-1", "text": "Recalibrate.", "severity": "low", "due": "2020-01-31"}
    grave = {"id": "V-2", "text": "No override log.", "severity": "high", "owner": "Risk", "due": "2999-01-01"}
    seen = []
    for findings in ([late, grave], [grave], [late | {"status": "closed"}], []):
        source = spec(
            models=SCORE, title="Book", document={"findings": findings}, report={"sections": ["summary", "checks"]}
        )
        run = reportgen.run(source | QUICK, book(), formats="html", parallel=False)
        seen.append([(row.id, row.status, row.overdue, row.carried) for row in run.result.tables["register"]])
        assert ("V-1 (low, overdue): Recalibrate." in prose(run)) == (len(seen) < 3)
    assert seen == [
        [("V-2", "open", False, False), ("V-1", "open", True, False)],
        [("V-2", "open", False, False), ("V-1", "open", True, True)],
        [("V-2", "open", False, True), ("V-1", "closed", False, False)],
        [("V-2", "open", False, True)],
    ]


def test_every_finding_and_check_leads_to_its_evidence_and_back(compute):
    run = compute(monitored(), troubled(), formats="html")
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    findings = re.findall(r'(?s)<div class="finding.*?id="(finding-\d+)"(.*?)</div>', page)
    assert len(findings) > 3
    for number, text in findings:
        (table, *_) = re.findall(r'<a class="ref" href="#(tbl-[\w-]+)">Table \d+</a>', text)
        assert f'href="#{number}"' in re.search(rf'(?s)id="{table}".*?</figure>', page)[0]
    checks = re.search(r'(?s)id="tbl-checks".*?</figure>', page)[0]
    assert re.findall(r'href="#(tbl-[\w-]+)"', checks) == ["tbl-ranking", "tbl-calibration", "tbl-segment-1"]
    alone = compute(monitored(**FIRST_PAGE), troubled(), formats="html")
    assert not re.search('<a [^>]*href="#', (alone.folder / "report.html").read_text(encoding="utf-8"))


@needs("quarto")
def test_the_links_hold_in_word_and_in_quartos_pdf(compute):
    source = monitored(report={"sections": ["summary", "calibration", "checks"]})
    run = compute(source, troubled(), formats="docx,pdf", engine="quarto")
    xml = zipfile.ZipFile(run.folder / "report.docx").read("word/document.xml").decode()
    links, targets = (
        set(re.findall(pattern, xml)) for pattern in ('w:anchor="([^"]+)"', 'bookmarkStart[^>]* w:name="([^"]+)"')
    )
    assert {"finding-2", "tbl-calibration"} <= links <= targets
    assert "Evidenceforfinding" in pdf_text(run.folder / "report.pdf").replace(" ", "")


def test_the_grade_finding_leads_with_the_clearest_grade_and_is_said_twice_at_most(compute):
    run = compute(monitored(), troubled(), formats="html")
    worst = min(run.result.tables.where("grades", split="test"), key=lambda grade: grade.binomial_p)
    seen = one(run, "findings", code="grade_backtest")["seen"]
    assert re.match(rf"Grades? {worst.grade}\b", seen) and prose(run).count(seen) <= 2
    assert f"{worst.event_rate:.1%} against {worst.predicted:.1%}." in seen


def test_small_probabilities_print_apart_and_without_exponents():
    assert [formats.percent(share, 1) for share in (0.0005, 0.0014, 0.005, 0.0123)] == [
        "0.05%",
        "0.14%",
        "0.5%",
        "1.2%",
    ]
    assert formats.distinct_percents([0.01231, 0.01229]) == ["1.231%", "1.229%"]
    assert formats.probability(7.03e-19) == "<0.00001"


@needs("fc-list")
def test_the_demo_keeps_to_eleven_pages(compute):
    if not subprocess.run(["fc-list", "Noto Sans"], capture_output=True).stdout:
        pytest.skip("needs Noto Sans")
    assert page_count(compute(ROOT / "reports/hmda.yaml", formats="pdf").folder / "report.pdf") <= 11


def test_a_translation_needs_only_templates(compute):
    Path("deutsch").mkdir()
    Path("deutsch/words.toml").write_text(
        """
        [grammar]
        language = "de"
        list = "{} und {}"
        range = "{} bis {}"
        numbers = ["kein", "ein", "zwei", "drei"]
        months = ["Januar", "Februar", "März"]
        [level]
        missing = "fehlend"
        [chooses]
        Youden = "dem höchsten Youden-Index"
        """,
        encoding="utf-8",
    )
    frame = book().assign(day="2026-03-15", region=lambda f: f.region.mask(f.index < 60))
    models = {name: {"formula": "~ a + b"} for name in ("logit", "lda", "qda")}
    declared = spec({"date": "day"}, models=models, segments=["a", "region"], report={"templates": "deutsch"})
    run = compute(declared, frame, formats="html")
    text = prose(run)
    assert '<html lang="de">' in (run.folder / "report.html").read_text(encoding="utf-8")
    assert [
        word for word in ("März 2026", "drei", " und ", "fehlend", "höchsten Youden-Index") if word not in text
    ] == []
    assert re.search(r"\d% bis \d+%", text) and re.search(r"\.\d+ bis −?\d\.\d+ \d+ ", text)


def test_a_label_with_brackets_or_capitals_keeps_its_shape(compute):
    words = {"cutoffs": {"Youden": "Policy (2024)"}, "test": "OOT", "case": ["person", "people"]}
    frame = book()
    frame.loc[:59, "a"] = np.nan
    text = prose(compute(spec(words=words), frame, formats="html"))
    assert "(Policy, 2024)" in text and "20 OOT people" in text and "persons" not in text
