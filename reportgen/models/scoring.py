"""Fit every declared model, and hand on its scores."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.core.dataset import Dataset
from reportgen.core.findings import Evidence
from reportgen.core.scores import Sample, Scale, Scores
from reportgen.models.base import Fitted, Job, NotFitted
from reportgen.models.estimator import takes_gaps
from reportgen.models.families import fit, out_of_fold
from reportgen.models.learners import LEARNERS, configured
from reportgen.models.matrix import matrix_for
from reportgen.models.penalised import ALPHAS, tuning_of
from reportgen.models.resampling import in_canonical_order, on_rows, stratified_resample
from reportgen.spec.models import KINDS
from reportgen.spec.schema import Spec
from reportgen.stats import Floats
from reportgen.stats.tally import merge_rounding_noise
from reportgen.support.progress import log

# Past this, the square of a score overflows.
LARGEST_SCORE = 1e150


def check_parameters(spec: Spec, dataset: Dataset) -> None:
    """Refuse a wrong parameter before any model is fitted."""
    for name, model in spec.models.items():
        if model.kind in LEARNERS:
            configured(Job(name, spec, dataset, dataset.train))
        elif model.kind in ALPHAS:
            tuning_of(Job(name, spec, dataset, dataset.train))


def keeps_gaps(spec: Spec, dataset: Dataset, name: str) -> bool:
    return not spec.models[name].is_trained_here and takes_gaps(Job(name, spec, dataset, dataset.train))


def probe_matrices(spec: Spec, dataset: Dataset, evidence: Evidence) -> None:
    """Find the formulas that cannot be built, without fitting anything."""
    shared = Job("", spec, dataset, dataset.train)
    for name in [name for name in dataset.terms if len(dataset.train) and spec.models[name].is_trained_here]:
        try:
            matrix_for(replace(shared, name=name), needs_full_rank=False)
        except NotFitted as cause:
            cause.report(name, evidence)


def _chosen_on(job: Job) -> str | None:
    choice = job.spec.cutoffs.choose_on
    if choice in (None, "validation") and "validation" in job.dataset.splits:
        return "validation"
    if not len(job.rows):
        return None
    by_folds = choice == "cross_validation" or (choice is None and KINDS[job.model.kind].memorises)
    return "cross_validation" if by_folds and job.model.is_trained_here else "train"


def _draws_at_random(spec: Spec) -> bool:
    plain = all(m.kind in ("score", "logit", "lda", "qda", "gam") and not m.imbalance for m in spec.models.values())
    return not plain or spec.cutoffs.refit or spec.cutoffs.choose_on == "cross_validation"


def _refits(job: Job, chosen_on: str, resamples: int) -> Iterator[tuple[Sample, Sample | None]]:
    """A resample on which the model cannot be fitted is skipped."""
    dataset, rng = job.dataset, np.random.default_rng(job.spec.seed)
    original = in_canonical_order(dataset, dataset.splits["validation"]) if chosen_on == "validation" else job.rows
    for _ in range(resamples):
        again = on_rows(job, stratified_resample(dataset, job.rows, rng))
        choosing = stratified_resample(dataset, original, rng) if chosen_on == "validation" else again.rows
        try:
            if chosen_on == "cross_validation":
                # Out-of-fold scores belong to no single fit, so there is no original sample to hold them against.
                yield Sample(out_of_fold(again), again.outcome), None
            else:
                scores = merge_rounding_noise(fit(again).score(np.concatenate([choosing, original])))
                resampled, unchanged = np.split(scores, [len(choosing)])
                yield Sample(resampled, dataset.outcome[choosing]), Sample(unchanged, dataset.outcome[original])
        except NotFitted:
            continue


def _all_scores(job: Job, fitted: Fitted, by_folds: bool) -> tuple[Floats, Floats | None]:
    rows = len(job.dataset.outcome)
    scores = fitted.score(np.arange(rows))
    if by_folds:
        scores = np.concatenate([scores, out_of_fold(job)[np.argsort(job.rows)]])
    if job.model.kind != "score" and not (np.abs(scores) < LARGEST_SCORE).all():
        raise NotFitted("not_finite")
    if fitted.scale is Scale.LOG_ODDS:
        scores = merge_rounding_noise(scores)
    return scores[:rows], scores[rows:] if by_folds else None


def _score(job: Job, evidence: Evidence) -> Scores:
    fitted, chosen_on, trained = fit(job), _chosen_on(job), job.model.is_trained_here
    values, folded = _all_scores(job, fitted, by_folds=chosen_on == "cross_validation")
    fitted.describe(evidence)
    evidence.tables.add(
        "models",
        kind=job.model.kind,
        fitted=trained,
        scale=fitted.scale.value,
        probability=fitted.scale.is_probability,
        parameters=fitted.parameters,
        terms=fitted.terms,
        chosen_on=chosen_on,
    )
    refits = partial(_refits, job, chosen_on) if job.spec.cutoffs.refit and trained and chosen_on else None
    return Scores(values, fitted.scale, trained, chosen_on, folded, refits)


def score_models(spec: Spec, dataset: Dataset, evidence: Evidence) -> dict[str, Scores]:
    rows = in_canonical_order(dataset, dataset.train) if _draws_at_random(spec) else dataset.train
    shared, scores = Job("", spec, dataset, rows), {}
    for name, model in spec.models.items():
        log.info("%s %s", "Fitting" if model.is_trained_here else "Scoring with", name)
        own = Evidence()
        try:
            # What overflows is caught by its result.
            with np.errstate(all="ignore"):
                scores[name] = _score(replace(shared, name=name), own)
            evidence.absorb(own, model=name)
        except NotFitted as cause:
            cause.report(name, evidence)
    shared.matrices.clear()
    return scores
