"""Fit every declared model, and hand on its scores."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from reportgen.core.dataset import Dataset
from reportgen.core.design import Design
from reportgen.core.findings import Evidence
from reportgen.core.resampling import resample
from reportgen.core.scores import Refit, Scale, Scores
from reportgen.models.base import Fitted, Job, NotFitted
from reportgen.models.families import family_of, fit, out_of_fold
from reportgen.models.importance import add_importance
from reportgen.models.matrix import matrix_for
from reportgen.models.score_column import given_probabilities
from reportgen.models.trials import trial_of
from reportgen.spec.models import KINDS
from reportgen.spec.schema import Spec
from reportgen.stats import Bools, Floats
from reportgen.stats.cases import Cases
from reportgen.stats.sample import Sample
from reportgen.stats.tally import merge_rounding_noise
from reportgen.support.forking import on_cores
from reportgen.support.progress import log
from reportgen.tables.models import Model

# Past this, the square of a score overflows.
LARGEST_SCORE = 1e150

Measured = TypeVar("Measured")
Choose = Callable[[Sample, Scale], dict[str, float]]
"""Each criterion's cutoff on a sample. A fold is asked at once, so that its fit and scores need not be kept."""


def load_families(spec: Spec, dataset: Dataset, design: Design) -> None:
    """Import what the models need, and refuse a wrong parameter before any of them is fitted."""
    for name, model in spec.models.items():
        if configured := getattr(family_of(model.kind)[0], "configured", None):
            configured(Job.of(name, spec, dataset, design.fitting))


def keeps_gaps(spec: Spec, dataset: Dataset, name: str) -> bool:
    return bool(family_of("estimator")[0].takes_gaps(Job.of(name, spec, dataset, dataset.cases)))


def probe_matrices(spec: Spec, dataset: Dataset, design: Design, evidence: Evidence) -> None:
    """Find the formulas that cannot be built, without fitting anything."""
    shared = Job.of("", spec, dataset, design.fitting)
    for name in (name for name, model in spec.models.items() if model.kind == "equation"):
        with suppress(NotFitted):
            fit(replace(shared, name=name))
    for name in [name for name in dataset.terms if len(design.fitting) and spec.models[name].is_trained_here]:
        try:
            if spec.models[name].kind != "scorecard":
                matrix_for(replace(shared, name=name), needs_full_rank=False)
        except NotFitted as cause:
            cause.report(name, evidence)


def _chosen_on(job: Job, design: Design) -> str | None:
    wanted = job.spec.cutoffs.choose_on
    by_folds = wanted == "cross_validation" or (wanted is None and KINDS[job.model.kind].memorises)
    split = design.chooses_on(wanted)
    return "cross_validation" if split == "train" and by_folds and job.model.is_trained_here else split


def _draws_at_random(spec: Spec) -> bool:
    plain = all(
        m.kind in ("score", "equation", "scorecard", "logit", "lda", "qda", "gam") and not m.imbalance
        for m in spec.models.values()
    )
    plain = plain and spec.data.missing != "multiple"
    return not plain or spec.cutoffs.refit or spec.cutoffs.choose_on == "cross_validation" or bool(spec.split.bootstrap)


def _tidied(job: Job, scale: Scale, *parts: Floats) -> list[Floats]:
    """Scores that differ only by rounding become one, across all the parts."""
    scores = np.concatenate(parts)
    if job.model.kind != "score" and not (np.abs(scores) < LARGEST_SCORE).all():
        raise NotFitted("not_finite")
    scores = merge_rounding_noise(scores) if scale is Scale.LOG_ODDS else scores
    return np.split(scores, np.cumsum([len(part) for part in parts[:-1]], dtype=int))


def _refits(
    job: Job, design: Design, chosen_on: str, resamples: int, measure: Callable[[Refit], Measured]
) -> list[Measured]:
    """A resample on which the model cannot be fitted is skipped."""
    original = job.in_order(design.splits["validation"].known) if chosen_on == "validation" else job.cases

    def drawn() -> Iterator[tuple[Cases, Cases]]:
        rng = np.random.default_rng(job.spec.seed)
        draw = partial(resample, groups=job.dataset.groups, rng=rng, by_outcome=not design.resamples)
        for _ in range(resamples):
            yield (fitting := draw(job.cases)), draw(original) if chosen_on == "validation" else fitting

    def refit(fitting: Cases, choosing: Cases) -> Refit:
        if chosen_on == "cross_validation" and not design.resamples:
            return Refit(out_of_fold(job.on(fitting)), None)
        fitted = fit(job.on(fitting))
        resampled, unchanged = _tidied(job, fitted.scale, fitted.score(choosing.rows), fitted.score(original.rows))
        return Refit(Sample(resampled, choosing), Sample(unchanged, original))

    def measured(cases: tuple[Cases, Cases]) -> Measured | None:
        with suppress(NotFitted):
            return measure(refit(*cases))
        return None

    return [found for found in on_cores(measured, drawn) if found is not None]


def _cross_validate(
    job: Job, design: Design, final: Floats, scale: Scale, chosen_on: str | None, choose: Choose
) -> tuple[Floats, list[dict[str, float]], Bools]:
    """The scores of the design's test split, each fold's cutoffs, and the cases whose scores run off."""
    test = design.splits["test"]
    assert test.fold is not None

    def of_fold(number: int) -> tuple[Floats, Bools | bool, list[dict[str, float]]]:
        fitted, held = fit(job.on(fitting := design.folds[number].fitting)), test.rows[test.fold == number]
        runs_off = fitted.runs_off(held) if fitted.runs_off else False
        if chosen_on == "cross_validation":
            return _tidied(job, scale, fitted.score(held))[0], runs_off, []
        own, unseen = _tidied(job, scale, fitted.score(fitting.rows), fitted.score(held))
        return unseen, runs_off, [choose(Sample(own, fitting), scale)]

    try:
        by_fold = on_cores(of_fold, lambda: range(len(design.folds)))
    except NotFitted as cause:
        cause.facts["in_fold"] = True
        raise
    scores, cutoffs, runaway = final[test.rows], [], np.zeros(len(test), dtype=bool)
    for number, (unseen, runs_off, chosen) in enumerate(by_fold):
        scores[test.fold == number], runaway[test.fold == number] = unseen, runs_off
        cutoffs += chosen
    # Out-of-fold scores are at hand in the repeat's other folds, which spares a cross-validation inside each.
    per_repeat = len(design.folds) // test.repeats
    for number in range(len(cutoffs), len(design.folds)):
        others = (test.fold // per_repeat == number // per_repeat) & (test.fold != number)
        cutoffs.append(choose(Sample(scores[others], replace(test[others], repeats=1)), scale))
    return scores, cutoffs, runaway


def _describe(job: Job, design: Design, fitted: Fitted, chosen_on: str | None, evidence: Evidence) -> None:
    fitted.describe(evidence)
    if fitted.score_shuffled:
        held_out = [name for name, cases in design.splits.items() if cases.rarer and cases.fold is None]
        for split in held_out[-1:]:
            add_importance(evidence, job, split, design.splits[split].known, fitted.terms, fitted.score_shuffled)
    evidence.add(
        Model(
            kind=job.model.kind,
            fitted=job.model.is_trained_here,
            scale=fitted.scale.value,
            probability=fitted.scale.is_probability,
            forecasts=fitted.scale.is_probability
            or bool(job.model.probability_column or job.model.master_scale or fitted.to_log_odds),
            parameters=fitted.parameters,
            terms=fitted.terms,
            chosen_on=chosen_on,
        )
    )


def _probabilities(job: Job, fitted: Fitted, samples: dict[str, Sample]) -> Scores | None:
    """Those that go with a score in points."""
    if fitted.to_log_odds:
        derived = {name: Sample(fitted.to_log_odds(own.scores), own.cases) for name, own in samples.items()}
        return Scores(derived, Scale.LOG_ODDS, True, None, None, [], None)
    if fitted.scale.is_probability or (column := given_probabilities(job)) is None:
        return None
    given = {name: Sample(column[own.cases.rows], own.cases) for name, own in samples.items()}
    return Scores(given, Scale.PROBABILITY, False, None, None, [], None)


def _score(job: Job, design: Design, choose: Choose, evidence: Evidence) -> Scores:
    trained, chosen_on = job.model.is_trained_here, _chosen_on(job, design)
    if design.resamples and trained and KINDS[job.model.kind].memorises:
        raise NotFitted("memorises")
    fitted = fit(job)
    folded = out_of_fold(job) if chosen_on == "cross_validation" else None
    values, *rest = _tidied(
        job, fitted.scale, fitted.score(job.dataset.cases.rows), *([folded.scores] if folded else [])
    )
    samples = {name: Sample(values[cases.rows], cases) for name, cases in design.splits.items()}
    fold_cutoffs: list[dict[str, float]] = []
    runaway = {
        name: fitted.runs_off(cases.rows) for name, cases in design.splits.items() if fitted.runs_off and len(cases)
    }
    if design.folds:
        scores, fold_cutoffs, runaway["test"] = _cross_validate(job, design, values, fitted.scale, chosen_on, choose)
        samples["test"] = Sample(scores, design.splits["test"])
    choosing = Sample(rest[0], folded.cases) if folded else samples[chosen_on].known if chosen_on else None
    _describe(job, design, fitted, chosen_on, evidence)
    refitted = chosen_on and (design.resamples or (job.spec.cutoffs.refit and trained))
    refits = partial(_refits, job, design, chosen_on) if chosen_on and refitted else None
    probabilities = _probabilities(job, fitted, samples)
    trial = trial_of(job, design.splits["train" if design.reuses_rows else design.assessed_on])
    parts = (fold_cutoffs, refits, runaway, probabilities, fitted.mean_terms, trial, fitted.to_log_odds)
    return Scores(samples, fitted.scale, trained, chosen_on, choosing, *parts)


def score_models(spec: Spec, dataset: Dataset, design: Design, choose: Choose, evidence: Evidence) -> dict[str, Scores]:
    shared, scores = Job.of("", spec, dataset, design.fitting), {}
    if _draws_at_random(spec):
        shared = replace(shared, cases=shared.in_order(shared.cases))
    for name, model in spec.models.items():
        log.info("%s %s", "Fitting" if model.is_trained_here else "Scoring with", name)
        own = Evidence()
        try:
            # What overflows is caught by its result.
            with np.errstate(all="ignore"):
                scores[name] = _score(replace(shared, name=name), design, choose, own)
            evidence.absorb(own, model=name)
        except NotFitted as cause:
            cause.report(name, evidence)
            if name == spec.champion_name:
                return {}
    # The models keep their matrices to score other rows, which needs none of the fitting rows' values.
    for matrix in shared.matrices.values():
        del matrix.x
    shared.matrices.clear()
    return scores
