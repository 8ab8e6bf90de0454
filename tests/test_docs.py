"""The manual's examples run, and its tables list what the code has."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from conftest import ROOT
from manual import results_table
from pages import prose
from pydantic import BaseModel

from reportgen.render.document import Composer, Draft
from reportgen.spec import analyses, checks, cutoffs, data, models, output, policy, schema, split
from reportgen.spec.yaml_tree import parse_yaml
from reportgen.stats.criteria import criteria_table
from reportgen.tables.ranking import METRICS
from reportgen.tables.review import CODES

PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BASE = {"data": {"path": "loans.csv", "target": "deny", "positive": "yes"}, "split": {"column": "split"}}


@pytest.fixture(autouse=True)
def readers_files(in_scratch_folder, monkeypatch):
    shutil.copy(ROOT / "reports/data/hmda.csv", "loans.csv")
    for packed in [
        *ROOT.glob("reports/data/*.gz"),
        *(ROOT / "reports/data" / name for name in ("applications.csv", "gbsg.csv", "scored.csv")),
    ]:
        shutil.copy(packed, packed.name)
    Path("feed").mkdir()
    for name in ("development.csv", "feed/scored_2026-12.csv"):
        shutil.copy(ROOT / "reports/data/scored.csv", name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGES[page])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page) and page != "README.md"])
def test_examples(page, compute):
    if page == "scheduling.md":
        Path("loans.yaml").write_text(str(BASE))
    for language, text in blocks(page):
        if named := re.match(r"# (\w+\.yaml)\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
        elif language == "yaml" and not text.startswith("# .github"):
            assert compute(BASE | parse_yaml(text, page)[0]).exit_code == 0
        elif language in ("sh", "python"):
            program = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
            done = subprocess.run([*program, text], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        elif language == "crontab":
            Path("secrets").write_text("export REPORTGEN_SMTP_PASSWORD=unused")
            job = text.split(None, 5)[5].replace("/srv/validation", ".").replace(".venv/bin/", "")
            assert (
                subprocess.run(
                    ["sh", "-c", job.replace("--send", "--dry-run")], env={"PATH": os.environ["PATH"]}
                ).returncode
                == 0
            )
            assert "Verdict" in Path("monthly.log").read_text(encoding="utf-8")
        elif language == "jinja":
            Path("house/sections/scope.md.j2").write_text(text, encoding="utf-8")
            assert "logit has an AUC of 0.80 on 167 rows" in prose(
                compute(BASE | {"report": {"templates": "house"}}, formats="html")
            )


def test_every_example_spec_runs(compute):
    assert {compute(path).exit_code for path in ROOT.glob("reports/*.yaml")} == {0}


def test_the_criteria_table_is_the_registry():
    assert (
        "".join(f"| `{name}` | {meaning} | {given} |\n" for name, meaning, given in criteria_table())
        in PAGES["criteria.md"]
    )


def test_every_name_is_documented(compute):
    sections = [
        c
        for m in (analyses, checks, cutoffs, data, models, output, policy, schema, split)
        for c in vars(m).values()
        if isinstance(c, type) and issubclass(c, BaseModel)
    ]
    keys = {field.alias or name for section in sections for name, field in section.model_fields.items()}
    everything = "".join(PAGES.values())
    assert [key for key in keys | set(models.KINDS) if not re.search(rf"[`. {{]{key}[`:]", everything)] == []
    findings = tomllib.loads((ROOT / "templates/findings.toml").read_text(encoding="utf-8"))
    assert set(findings) == set(CODES) and results_table() in PAGES["results.md"]
    assert [name for name in (*METRICS, *findings) if f"`{name}`" not in PAGES["results.md"]] == []
    context = Composer(compute(BASE).result, "html", Draft()).context
    given = [
        name
        for name, value in context.items()
        if type(value).__name__ != "Macro" and name not in ("long_table", "variables_are_in_appendix")
    ]
    assert [name for name in given if not re.search(f"`{name}[`(]", PAGES["templates.md"])] == []


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        folder = ROOT if page == "README.md" else ROOT / "docs"
        assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (folder / link).exists()] == []


@pytest.mark.parametrize("text", [text for language, text in blocks("README.md") if language == "yaml"])
def test_the_readme_s_specs_run(text, compute):
    Path("reports").symlink_to(ROOT / "reports")
    Path("readme.yaml").write_text(text, encoding="utf-8")
    assert compute("readme.yaml").exit_code == 0
