"""The report's sentences, in the situations that readers meet."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SCORE, book, one, spec
from pages import prose

from reportgen.stats.criteria import CRITERIA

TWO = {"weak": {"kind": "logit", "formula": "~ region"}, "strong": {"kind": "logit", "formula": "~ a + b"}}
ALL_CRITERIA = [{"name": c.name, "value": 0.2} if c.name == "FlagRate" else c.name for c in CRITERIA]


def test_hmda(compute):
    run = compute(ROOT / "reports/hmda.yaml", formats="html", overrides=["report.predictions=true"])
    text = prose(run)
    for sentence in (
        "The test rows cannot tell the three models apart: the largest AUC gap is 0.028 (p = 0.48)",
        "Recommended model: logit.",
        "from 0.5 to 0.11339 (Youden) catches 7 more of the 20 test cases with deny = yes (sensitivity 25% to 60%) "
        "and raises 24 more false alarms (specificity 99% to 83%): 3.4 for each extra case caught.",
        "Youden treats one miss as 7.4 false alarms; MaxEfficiency treats a miss and a false alarm as equal.",
        "Youden and closest-point agree on 0.053178.",
    ):
        assert sentence in text
    rows = pd.read_csv(run.folder / "predictions.csv")
    for cutoff in run.result.tables["cutoffs"]:
        called = rows[rows[f"score_{cutoff['model']}"] >= float(cutoff["printed"])]
        for split, part in called.groupby("split"):
            matrix = one(run, "confusion", model=cutoff["model"], criterion=cutoff["criterion"], split=split)
            assert (matrix["tp"], matrix["fp"]) == (part.event.sum(), len(part) - part.event.sum())


def on_test(value):
    frame = book()
    return frame.assign(bad=frame.bad.mask(frame.split == "test", value))


SITUATIONS = {
    "clear winner": (
        spec(models=TWO),
        book(3000),
        "Recommended model: strong. On the test rows, strong has the highest AUC",
        "rows cannot tell",
    ),
    "twins": (
        spec(models={"a": TWO["strong"], "b": TWO["strong"]}),
        book(),
        "cannot tell the two models apart",
        "has the highest AUC",
    ),
    "single model": (spec(), book(), "On the test rows, logit has an AUC of", "Recommended model"),
    "criteria agree": (
        spec(models=SCORE, cutoffs={"criteria": ["ROC01", "closest-point"]}),
        book(),
        "Both criteria arrive at the same cutoff",
        "Lowering",
    ),
    "no signal": (spec(models=TWO), book(signal=0), "No model is recommended", "Recommended"),
    "no holdout": (spec(models=TWO, split="none"), book(), "No recommendation: the figures come from", "Recommended"),
    "failed check": (
        spec(checks=[{"metric": "auc", "fail_below": 0.99}]),
        book(),
        "No recommendation: a declared check fails for logit.",
        "Recommended",
    ),
    "no test events": (spec(models=TWO), on_test("no"), "None of the 200 test rows has bad = yes", "Recommended"),
    "only events": (
        spec(models=SCORE),
        book().assign(split="test").query("bad == 'yes'"),
        "hold only events",
        "Recommended",
    ),
    "no train rows": (
        spec(models=SCORE, segments=["region"]),
        book().assign(split="test"),
        "drift cannot be measured",
        "no material drift",
    ),
    "constant score": (spec(models=SCORE), book().assign(pd=0.2), "These rows do not support vendor", "Recommended"),
    "perfect score": (
        spec(models=SCORE),
        book().assign(pd=lambda f: 1.0 * (f.bad == "yes")),
        "has an AUC of 1.000",
        "unstable:",
    ),
    "lower is riskier": (
        spec(models={"card": {"kind": "score", "column": "points", "direction": "lower", "grade": "region"}}),
        book().assign(points=lambda f: (700 - 300 * f.pd).round()),
        "Raising the cutoff of card",
        "Lowering",
    ),
    "imbalance": (
        spec(models={"logit": {"formula": "~ a", "imbalance": "weights"}}),
        book(),
        "should not be read as risks",
        "Std. error",
    ),
    "leak": (
        spec(models=["logit", "lda"]),
        book().assign(pd=lambda f: (f.bad == "yes") + f.a / 9),
        "possible leakage",
        "Recommended",
    ),
    "all criteria": (
        spec(cutoffs={"criteria": ALL_CRITERIA, "resamples": 50}, decision={"gain": 1, "loss": 3}),
        book(),
        "Share ≤ 0.2 takes the cutoff with",
        "{value}",
    ),
}


@pytest.mark.parametrize("name", SITUATIONS)
def test_situations(name, compute):
    declared, frame, said, unsaid = SITUATIONS[name]
    text = prose(compute(declared, frame, formats="html"))
    assert said in text and unsaid not in text
    text = text.split("Reproducing this report Item")[0]
    assert not re.findall(r".{20}(?:\bnan\b|\bNone[.,;)]| [,.;] |\.\.|\(\)|(?i:complian)|\{|\|).{10}", text)


@pytest.mark.parametrize("framework", ["sr-26-2", "ecb-pd", "eu-ai-act", "tripod-ai"])
def test_the_cross_reference_counts_only_what_is_there(framework, compute):
    def table(**keys):
        document = {"framework": framework, "limitations": "Small sample."} | keys
        return prose(compute(spec(document=document), book(), formats="html")).split("Still missing")[1]

    assert "AUC" in table()
    assert table() != table(purpose="Screening.")


def test_sections_can_be_picked_ordered_and_written_in(compute):
    declared = spec(
        report={"sections": ["cutoffs", "data"]}, document={"text": {"data": "From the *ledger*.\n\n1. Audited."}}
    )
    text = prose(compute(declared, book(), formats="html"))
    assert text.index("1 Cutoffs A row") < text.index("2 Data From the author From the *ledger*. 1. Audited.")
    assert "Sign-off" not in text


def test_no_output_holds_rows(compute):
    frame = book(20_000).assign(name=[f"Borrower {i}" for i in range(20_000)])
    run = compute(spec(models=["logit"]), frame, formats="html,pdf,xlsx")
    assert sorted(path.name for path in run.folder.iterdir()) == [
        "manifest.json",
        "report.html",
        "report.pdf",
        "report.xlsx",
        "results.json",
    ]
    assert "Borrower" not in (run.folder / "results.json").read_text(encoding="utf-8")
    assert np.max([len(rows) for rows in run.result.tables.values()]) < 1000
    assert (run.folder / "report.html").stat().st_size < 1.5e6 and (run.folder / "report.pdf").stat().st_size < 1e6


def test_the_price_of_a_move_follows_the_declared_prevalence(compute):
    run = compute(spec(models=SCORE, cutoffs={"criteria": [0.2, 0.5], "prevalence": 0.02}), book(), formats="html")
    loose, strict = (one(run, "confusion", criterion=name, split="test") for name in ("0.2", "0.5"))
    price = (
        0.98 * (strict["specificity"] - loose["specificity"]) / (0.02 * (loose["sensitivity"] - strict["sensitivity"]))
    )
    assert f"At that prevalence, the move pays if a miss costs more than {price:.0f} false alarms" in prose(run)
