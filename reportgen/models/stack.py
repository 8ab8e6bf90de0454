"""A model of the other models' scores."""

from dataclasses import replace

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.models.base import Fitted, Job, NotFitted
from reportgen.models.families import fit, out_of_fold
from reportgen.stats import Floats, Ints
from reportgen.stats.logistic import fit_logistic
from reportgen.tables.models import Coefficient

# A member's log-odds are cut here, so that one certain prediction cannot rule the stack.
STACK_LOG_ODDS = 10.0


def fit_stack(job: Job) -> Fitted:
    """A lightly penalised logit on the members' out-of-fold log-odds."""
    members, columns = {}, []
    for name in job.spec.members(job.name):
        member = replace(job, name=name)
        try:
            members[name] = fitted = fit(member)
            held_out = out_of_fold(member)
        except NotFitted:
            if job.model.of:
                raise NotFitted("member", member=name) from None
            members.pop(name, None)
            continue
        columns.append(_stack_input(fitted, held_out.scores))
    if not members:
        raise NotFitted("member", member=job.spec.members(job.name)[0])
    inputs = np.column_stack(columns)
    centre, spread = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 1e-12)
    x = np.column_stack([np.ones(len(inputs)), (inputs - centre) / spread])
    penalty, stacking = np.diag([0.0] + [1.0] * len(members)), job.on(held_out.cases)
    beta = fit_logistic(x, stacking.outcome, weights=stacking.row_weights, penalty=penalty).beta
    weights = beta[1:] / spread
    intercept = beta[0] - weights @ centre

    def score(rows: Ints) -> Floats:
        return intercept + weights @ [_stack_input(member, member.score(rows)) for member in members.values()]

    def describe(evidence: Evidence) -> None:
        for name, estimate in zip(["(Intercept)", *members], [intercept, *weights], strict=True):
            evidence.add(Coefficient(variable=name, estimate=estimate))

    return Fitted(score, Scale.LOG_ODDS, describe, terms=list(members))


def _stack_input(member: Fitted, scores: Floats) -> Floats:
    if not member.scale.is_probability:
        return scores
    return np.clip(member.scale.log_odds(scores), -STACK_LOG_ODDS, STACK_LOG_ODDS)
