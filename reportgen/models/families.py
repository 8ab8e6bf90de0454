"""Which function fits which kind."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from reportgen.models.balancing import balanced
from reportgen.models.base import Fitted, Job, NotFitted
from reportgen.stats.cases import Cases
from reportgen.stats.sample import Sample
from reportgen.support.forking import on_cores

# By name, so that a run imports only the libraries of its own models.
FAMILIES = {
    "score": "score_column.score_column",
    "logit": "logit.fit_logit",
    "equation": "equation.score_equation",
    "scorecard": "scorecard.fit_scorecard",
    "lda": "discriminant.fit_lda",
    "qda": "discriminant.fit_qda",
    "gam": "gam.fit_gam",
    **dict.fromkeys(("ridge", "lasso", "elastic_net"), "penalised.fit_penalised"),
    **dict.fromkeys(("tree", "random_forest", "gradient_boosting", "svm", "neural_network"), "learners.fit_learner"),
    "estimator": "estimator.fit_estimator",
    "stack": "stack.fit_stack",
}


def family_of(kind: str) -> tuple[Any, Callable[[Job], Fitted]]:
    """Its module, and the function in it that fits."""
    module_name, function = FAMILIES[kind].split(".")
    module = import_module(f"reportgen.models.{module_name}")
    return module, getattr(module, function)


def fit(job: Job) -> Fitted:
    if job.model.is_trained_here and not job.cases.rarer:
        raise NotFitted("one_class", rows=job.cases.n, events=job.cases.events)
    try:
        return family_of(job.model.kind)[1](balanced(job) if job.model.is_trained_here else job)
    except (ValueError, ArithmeticError, RuntimeError) as error:
        raise NotFitted("numerical") from error


def out_of_fold(job: Job) -> Sample:
    """A score for each of the job's cases, from a fit that did not see it."""
    if job.name not in job.out_of_fold:
        folds = job.folds()
        scores = on_cores(lambda fold: fit(job.on(fold.fitting)).sample(fold.held_out).scores, lambda: folds)
        job.out_of_fold[job.name] = Sample(np.concatenate(scores), Cases.joined([fold.held_out for fold in folds]))
    return job.out_of_fold[job.name]
