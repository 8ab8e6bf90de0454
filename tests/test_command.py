import json
import re
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from conftest import INPUTS, ROOT, SCORE, auc, book, command, spec

import reportgen
from reportgen.stats.criteria import CRITERIA


def test_demo():
    done = command("demo")
    assert done.returncode == 0
    assert all(re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ \w", line) for line in done.stderr.splitlines())
    report, spec_path = (Path(re.search(rf"{name}: (.*)", done.stdout)[1]) for name in ("Report", "Spec"))
    assert spec_path.exists() and "0.11339" in done.stdout
    assert {path.name for path in report.parent.iterdir()} == {
        "report.html",
        "report.pdf",
        "summary.pdf",
        "results.json",
        "manifest.json",
    }


@pytest.mark.parametrize(("name", "code"), [("failed_check", 3), ("misspelt_key", 2), ("stray_text", 2)])
def test_exit_codes(name, code):
    done = command("run", INPUTS / f"{name}.yaml", "--format", "json")
    assert done.returncode == code and "Traceback" not in done.stderr
    assert Path("reports").exists() == (code == 3)


def test_a_mistake_in_the_spec_loads_no_heavy_library():
    script = """
import sys, reportgen.cli
try:
    reportgen.cli.main()
except SystemExit:
    print({"pandas", "scipy", "matplotlib"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "run", INPUTS / "misspelt_key.yaml"], capture_output=True, text=True
    )
    assert done.stdout.strip() == "set()"


def test_init_writes_a_spec_that_runs():
    frame = book(300).drop(columns="pd")
    frame["Loan ID"], frame["ref"] = np.arange(300) * 7 + 10_000, [f"L-{i}" for i in range(300)]
    frame["opened"] = pd.date_range("2025-01-01", periods=300).strftime("%d/%m/%Y")
    frame["notes"] = [f"called on day {i} about the loan" for i in range(300)]
    frame["status: now"], frame["amount"] = frame.bad.map({"yes": "written off", "no": "paid"}), ["1o0", *range(299)]
    frame.loc[::5, "a"] = np.nan
    frame.to_csv("my loans.csv", index=False)
    assert command("init", "my loans.csv", "--target", "BAD", "--positive", "yes").returncode == 0
    text = Path("my loans.yaml").read_text(encoding="utf-8")
    for line in (
        "Loan ID  # it names",
        "ref  # it names",
        "opened  # dates",
        "notes  # free text",
        '"status: now"  # it nearly',
        "'1o0' is not",
        "impute",
    ):
        assert line in text
    run = reportgen.run("my loans.yaml", formats="json")
    assert run.variables.variable.tolist() == ["a", "b", "region"] and run.splits.n.tolist() == [200, 100]
    Path("my loans.yaml").write_text("mine")
    assert command("init", "my loans.csv", "--target", "bad", "--positive", "yes").returncode == 2
    assert Path("my loans.yaml").read_text() == "mine"


def first_spec(frame):
    frame.to_csv("loans.csv", index=False)
    done = command("init", "loans.csv", "--target", "bad", "--positive", "yes")
    assert done.returncode == 0, done.stderr
    return reportgen.run("loans.yaml", formats="json", parallel=False)


@pytest.mark.parametrize(
    "label", [lambda number: f"C-{number}", lambda number: 5000 + 7 * number], ids=["text", "number"]
)
def test_init_takes_a_repeating_identifier_for_the_cluster(label):
    run = first_spec(book().drop(columns="pd").assign(customer_id=[label(row // 6) for row in range(600)]))
    assert run.result.run["spec"]["data"]["cluster"] == "customer_id"
    assert run.splits.clusters.tolist() == [100, 100] and run.variables.variable.tolist() == ["a", "b", "region"]


def test_init_takes_no_category_and_no_row_number_for_a_cluster():
    rows = np.arange(600)
    frame = (
        book().drop(columns="pd").assign(trade=[f"trade {row // 24}" for row in rows], term=rows // 15, loan_id=rows)
    )
    run = first_spec(frame)
    assert run.result.run["spec"]["data"]["cluster"] is None
    assert run.variables.variable.tolist() == ["a", "b", "region", "trade", "term"]


def test_init_does_not_take_the_counts_of_a_grade_table_for_outcomes():
    Path("grades.csv").write_text("grade,pd,loans,defaults\nA,0.002,900,1\nB,0.01,700,8\nC,0.05,300,17\nD,0.2,90,20\n")
    done = command("init", "grades.csv", "--target", "defaults", "--positive", "1")
    assert done.returncode == 2 and "data.events" in done.stderr and not Path("grades.yaml").exists()


def test_check_schema_and_criteria():
    done = command("check", INPUTS / "leak.yaml", "--set", "models.logit.formula=bad ~ status")
    assert done.returncode == 0 and "status alone ranks" in done.stdout and not Path("reports").exists()
    schema = json.loads(command("schema").stdout)
    assert schema["required"] == ["data"]
    assert {"target", "positive", "events"} <= set(schema["$defs"]["DataSpec"]["properties"])
    assert [line.split()[0] for line in command("criteria").stdout.splitlines()[2:]] == [c.name for c in CRITERIA]


def test_a_run_without_findings_can_be_queried(compute):
    run = compute(spec(models=SCORE, cutoffs={"criteria": [0.3]}), book(3000, seed=1))
    assert run.result.tables["findings"] == []
    assert run.findings.query("status == 'warn'").message.tolist() == []


def test_the_python_result():
    run = reportgen.run(spec(), book(), formats="json")
    assert isinstance(run.metrics, pd.DataFrame) and list(run.smooths.columns[:2]) == ["model", "variable"]
    assert "<iframe" in run._repr_html_() and "Recommended cutoff" in run._repr_html_()
    assert reportgen.load(run.folder).cutoffs.equals(run.cutoffs)
    with pytest.raises(AttributeError, match="Did you mean 'metrics'"):
        _ = run.metric


def first_spec_for(frame, *options):
    frame.to_csv("s.csv", index=False)
    done = command("init", "s.csv", "--target", "bad", "--positive", "1", "--out", name := f"{uuid4()}.yaml", *options)
    return Path(name) if done.returncode == 0 else done.stderr


@pytest.mark.parametrize("job", ["validate", "monitor"])
def test_init_notices_the_score_the_grade_the_weight_and_the_date(job, compute):
    frame = pd.read_csv(ROOT / "reports/data/broker_year.csv.gz").iloc[::3]
    frame = frame.assign(weight=4 - 3 * frame.bad, customer_id=np.arange(len(frame)) // 2)
    run = compute(first_spec_for(frame, "--job", job))
    found = run.result.run["spec"]
    assert (found["data"]["weight"], found["data"]["cluster"]) == ("weight", "customer_id")
    assert found["models"]["pd"]["probability"] and len(run.grades) and len(run.periods) and len(run.checks) > 1
    assert ("psi" in run.checks.metric.tolist()) == (job == "monitor") and "channel" in found["segments"]


def test_init_tells_a_rival_from_a_predictor_and_a_body_s_weight_from_a_sample_s(compute):
    frame = book().assign(bureau_score=lambda f: 600 - 40 * f.a, weight=lambda f: 70 + 9 * f.b)
    frame = frame.assign(bad=1 * (frame.bad == "yes")).drop(columns=["a", "b"])
    models = compute(first_spec_for(frame)).models.set_index("model")
    assert models.kind["pd"] == "score" and set(models.terms["logit"]) == {"region", "bureau_score", "weight"}
    points = compute(first_spec_for(frame.drop(columns="pd"), "--job", "validate"))
    assert auc(points, "bureau_score") > 0.7
    assert "--score" in first_spec_for(frame[["region", "bad"]], "--job", "validate")
    assert "column of dates" in first_spec_for(frame, "--job", "monitor")


def test_init_takes_the_keys_that_its_refusals_advise(compute):
    frame = book().drop(columns="split").assign(day=[f"01/{at % 6 + 1:02}/2024" for at in range(600)], tags=[[1]] * 600)
    frame.to_parquet("loans.parquet")
    settings = ("--set", "data.date_format=%d/%m/%Y", "--set", "data.exclude=tags")
    for job in ("monitor", "compare"):
        made = command("init", "loans.parquet", "--target", "bad", "--positive", "yes", "--job", job, *settings)
        assert made.returncode == 0, made.stderr
        assert "tags" not in set(compute("loans.yaml").variables.variable)
        Path("loans.yaml").unlink()


def test_init_still_reads_a_target_that_is_excluded():
    book().to_csv("loans.csv", index=False)
    made = command("init", "loans.csv", "--target", "bad", "--positive", "yes", "--set", "data.exclude=bad")
    assert made.returncode == 0, made.stderr
