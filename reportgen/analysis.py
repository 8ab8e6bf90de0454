"""From a spec to a result: joins the computing stages, and nothing else."""

import hashlib
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from reportgen.checks.builtin import add_builtin_findings, add_cutoff_findings
from reportgen.checks.declared import add_declared_checks, refuse_unknown_variables
from reportgen.checks.history import Earlier, add_history, find_stalled_feed
from reportgen.checks.recommendation import add_recommendation
from reportgen.checks.wording import verdict, word_findings
from reportgen.core.dataset import Dataset
from reportgen.core.findings import Evidence
from reportgen.core.result import Result, Row
from reportgen.core.scores import Scores
from reportgen.data.prepare import prepare
from reportgen.errors import InputError
from reportgen.evaluate.evaluation import evaluate
from reportgen.models.scoring import check_parameters, keeps_gaps, probe_matrices, score_models
from reportgen.spec.load import SpecFile
from reportgen.support.progress import log
from reportgen.support.threads import limited_threads

LIBRARIES = (
    "reportgen",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "statsmodels",
    "scikit-learn",
    "matplotlib",
    "weasyprint",
)


def _describe_run(spec_file: SpecFile, dataset: Dataset, outcome: Mapping[str, Any], style: Mapping[str, Any]) -> Row:
    return {
        "title": spec_file.title,
        "name": spec_file.origin.name,
        "created": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        **outcome,
        "headline_split": dataset.headline_split,
        "seed": spec_file.spec.seed,
        "spec": spec_file.spec.model_dump(mode="json", by_alias=True, fallback=repr),
        "spec_text": spec_file.text,
        "spec_sha256": hashlib.sha256(spec_file.text.encode()).hexdigest(),
        "overrides": list(spec_file.overrides),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "style": dict(style),
    }


def _worded(evidence: Evidence, outcome: Mapping[str, Any], style: Mapping[str, Any]) -> list[Row]:
    about = {"event": f"{outcome['target']} = {outcome['positive']}"}
    return word_findings(evidence.findings, style.get("templates", {}), about)


def _predictions(dataset: Dataset, scores: Mapping[str, Scores]) -> pd.DataFrame:
    split = np.empty(len(dataset.outcome), dtype=object)
    for name, rows in dataset.splits.items():
        split[rows] = name
    columns = {"row": dataset.source_rows + 1, "split": split, "event": dataset.outcome.astype(int)}
    for name, of_model in scores.items():
        columns[f"score_{name}"] = of_model.scale.shown(of_model.values)
        if of_model.scale.is_probability:
            columns[f"log_odds_{name}"] = of_model.scale.log_odds(of_model.values)
    return pd.DataFrame(columns)


def _prepared(spec_file: SpecFile, frame: pd.DataFrame | None, evidence: Evidence) -> tuple[Dataset, Row]:
    """The data, once everything that can be refused without a fit has passed."""
    dataset, outcome = prepare(spec_file.spec, spec_file.origin.folder, frame, evidence, keeps_gaps)
    check_parameters(spec_file.spec, dataset)
    refuse_unknown_variables(spec_file.spec, dataset)
    return dataset, outcome


def _no_model(findings: list[Row]) -> InputError:
    causes = [row for row in findings if row["code"] == "not_fitted"]
    return InputError(f"No model can be fitted. {' '.join(row['seen'] for row in causes)} {causes[0]['action']}")


def inspect(spec_file: SpecFile) -> tuple[list[Row], list[Row]]:
    """Check the spec and the data without fitting. Gives the splits and the findings so far."""
    evidence = Evidence()
    with spec_file.origin.locating():
        dataset, outcome = _prepared(spec_file, None, evidence)
        probe_matrices(spec_file.spec, dataset, evidence)
    findings = _worded(evidence, outcome, {})
    if sum(row["code"] == "not_fitted" for row in findings) == len(spec_file.spec.models):
        raise _no_model(findings)
    return evidence.tables["splits"], findings


def analyse(
    spec_file: SpecFile, frame: pd.DataFrame | None, style: Mapping[str, Any], earlier: Earlier
) -> tuple[Result, pd.DataFrame | None]:
    """The result, and each row's scores where the spec asks for them."""
    spec, evidence = spec_file.spec, Evidence()
    # One BLAS thread adds in one order, so a batch worker and a workstation give the same digits.
    with spec_file.origin.locating(), limited_threads():
        log.info("Reading the data")
        dataset, outcome = _prepared(spec_file, frame, evidence)
        scores = score_models(spec, dataset, evidence)
        if not scores:
            raise _no_model(_worded(evidence, outcome, style))
        log.info("Choosing cutoffs and measuring")
        evaluate(spec, dataset, scores, evidence)
        add_builtin_findings(evidence, dataset.headline_split)
        add_declared_checks(spec, evidence)
        add_recommendation(evidence, dataset.headline_split)
        add_cutoff_findings(evidence)
    run = _describe_run(spec_file, dataset, outcome, style)
    find_stalled_feed(run, evidence, earlier)
    findings = evidence.tables["findings"] = _worded(evidence, outcome, style)
    result = Result(verdict(findings), run, evidence.tables)
    add_history(result, earlier)
    return result, _predictions(dataset, scores) if spec.report.predictions else None
