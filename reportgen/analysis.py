"""From a spec to a result: joins the computing stages, and nothing else."""

import hashlib
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import pandas as pd

from reportgen.checks.builtin import add_builtin_findings
from reportgen.checks.declared import add_declared_checks, refuse_unknown_variables
from reportgen.checks.grid import add_period_checks
from reportgen.checks.history import Earlier, add_history, find_stalled_feed
from reportgen.checks.recommendation import add_recommendation
from reportgen.checks.review import Review
from reportgen.checks.weighing import apply_policy, set_other_models_aside, set_symptoms_aside
from reportgen.core.dataset import Dataset
from reportgen.core.findings import Evidence
from reportgen.core.result import Result
from reportgen.data.prepare import Prepared, prepare
from reportgen.errors import InputError
from reportgen.evaluate.choosing import cutoffs_on
from reportgen.evaluate.evaluation import evaluate
from reportgen.evaluate.predictions import predictions
from reportgen.evaluate.study import Study
from reportgen.models.scoring import keeps_gaps, load_families, probe_matrices, score_models
from reportgen.render.wording import word_findings
from reportgen.spec.load import SpecFile
from reportgen.spec.schema import Spec
from reportgen.support.forking import copies_allowed
from reportgen.support.progress import log
from reportgen.support.threads import limited_threads
from reportgen.support.tuning import release_memory
from reportgen.tables.review import Finding, Recommendation

LIBRARIES = ("reportgen", "numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "matplotlib", "weasyprint")
MOST_CELLS_FOR_COPIES = 5_000_000
JUDGES = (
    add_declared_checks,
    add_period_checks,
    add_recommendation,
    add_builtin_findings,
    set_symptoms_aside,
    set_other_models_aside,
)


def _describe_run(spec_file: SpecFile, prepared: Prepared, style: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "title": spec_file.title,
        "name": spec_file.origin.name,
        "created": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        **prepared.about,
        "headline_split": prepared.design.assessed_on,
        "policy": spec_file.spec.policy.thresholds(),
        "own_thresholds": spec_file.spec.policy.departures(),
        "seed": spec_file.spec.seed,
        "spec": spec_file.spec.model_dump(mode="json", by_alias=True, fallback=repr),
        "spec_text": spec_file.text,
        "spec_sha256": hashlib.sha256(spec_file.text.encode()).hexdigest(),
        "overrides": list(spec_file.overrides),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "style": dict(style),
    }


def _prepared(spec_file: SpecFile, frame: Any, evidence: Evidence) -> Prepared:
    """The data, once everything that can be refused without a fit has passed."""
    prepared = prepare(spec_file.spec, spec_file.origin.folder, frame, spec_file.spec.policy, keeps_gaps, evidence)
    load_families(spec_file.spec, prepared.dataset, prepared.design)
    refuse_unknown_variables(spec_file.spec, prepared.dataset)
    return prepared


def _concluded(spec: Spec, run: dict[str, Any], evidence: Evidence) -> Result:
    """Refuses a run in which the champion, or every model, cannot be fitted."""
    apply_policy(evidence.tables.where(Finding), spec)
    word_findings(result := Result(evidence.close(), run, evidence.tables))
    causes = result.tables.where(Finding, code="not_fitted")
    for cause in (cause for cause in causes if cause.model == spec.champion_name):
        raise InputError(f"The champion {cause.seen} {cause.action}", for_mail="The champion cannot be fitted.")
    if len(causes) == len(spec.models):
        message = f"No model can be fitted. {' '.join(cause.seen for cause in causes)} {causes[0].action}"
        raise InputError(message, for_mail="No model can be fitted. See the run's log.")
    return result


def _suits_copies(spec: Spec, dataset: Dataset) -> bool:
    """Each copy fits in memory of its own. The user's estimator may rest on a library that does not survive a fork."""
    is_small = len(dataset.cases) * len(dataset.columns) <= MOST_CELLS_FOR_COPIES
    return is_small and all(model.kind != "estimator" for model in spec.models.values())


def inspect(spec_file: SpecFile) -> Result:
    """Check the spec and the data without fitting. The result has the splits and the findings so far."""
    evidence = Evidence()
    with spec_file.origin.locating():
        prepared = _prepared(spec_file, None, evidence)
        probe_matrices(spec_file.spec, prepared.dataset, prepared.design, evidence)
    return _concluded(spec_file.spec, _describe_run(spec_file, prepared, {}), evidence)


def analyse(
    spec_file: SpecFile, frame: Any, style: Mapping[str, Any], earlier: Earlier, parallel: bool = False
) -> tuple[Result, pd.DataFrame | None]:
    """The result, and each row's scores where the spec asks for them."""
    spec, evidence, policy = spec_file.spec, Evidence(), spec_file.spec.policy
    with spec_file.origin.locating():
        log.info("Reading the data")
        dataset, design, _ = prepared = _prepared(spec_file, frame, evidence)
        release_memory()
        # One BLAS thread adds in one order, so a batch worker and a workstation give the same digits.
        with limited_threads(), copies_allowed(parallel and _suits_copies(spec, dataset)):
            if scores := score_models(
                spec, dataset, design, partial(cutoffs_on, spec.cutoffs, dataset.exposure), evidence
            ):
                release_memory()
                log.info("Choosing cutoffs and measuring")
                evaluation = evaluate(Study(spec, policy, dataset, design), scores, evidence)
                review = Review(spec, policy, dataset, design, evidence, design.assessed_on, evaluation.by_period)
                for judge in JUDGES:
                    judge(review)
                release_memory()
                evaluation.explain(evidence.tables.the(Recommendation).model, evidence)
    run = _describe_run(spec_file, prepared, style)
    find_stalled_feed(run, evidence, earlier)
    add_history(result := _concluded(spec, run, evidence), earlier)
    return result, predictions(dataset, design, scores) if spec.report.predictions else None
