"""A points scorecard: monotone bins, a logit on their weights of evidence, and whole points."""

import math

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.models.base import Fitted, Job, NotFitted
from reportgen.models.characteristics import Characteristic, characteristic
from reportgen.models.matrix import independent_columns
from reportgen.spec.models import PointsSpec
from reportgen.spec.terms import columns_of
from reportgen.stats import Floats, Ints, ratio
from reportgen.stats.cases import Cases
from reportgen.stats.logistic import fit_logistic
from reportgen.support.threads import on_threads
from reportgen.tables.credit import Points
from reportgen.tables.models import Coefficient, Setting

# A light pull towards 0, which keeps the points finite where a characteristic parts the outcomes.
RIDGE = 0.01


def _fit(job: Job, inputs: list[Characteristic]) -> tuple[list[Characteristic], Floats]:
    """One whose points would run against its own event rates is left out, the worst first."""
    x = np.array([np.ones(len(job.rows)), *(-each.woe[each.fitting] for each in inputs)])
    varies = np.ptp(x[1:], axis=1) > 1e-9
    with np.errstate(invalid="ignore"):
        correlation = np.nan_to_num(np.atleast_2d(np.corrcoef(x[1:])))
    kept = np.flatnonzero(independent_columns(correlation, varies))
    while len(kept):
        penalty = np.diag([0, *[RIDGE] * len(kept)]) * job.cases.number() / job.cases.uncertainty.draws
        beta = fit_logistic(x[[0, *kept + 1]].T, job.outcome, weights=job.row_weights, penalty=penalty).beta
        if beta[1:].min() > 0:
            return [inputs[at] for at in kept], beta
        kept = np.delete(kept, np.argmin(beta[1:]))
    raise NotFitted("no_characteristics")


def fit_scorecard(job: Job) -> Fitted:
    names = columns_of(job.dataset.terms[job.name])
    if not names:
        raise NotFitted("no_predictors")
    inputs, beta = _fit(job, on_threads(lambda name: characteristic(name, job), names, len(job.rows)))
    scale = job.model.points or PointsSpec()
    per_log_odds = scale.double / math.log(2)
    at_even_odds = scale.base - per_log_odds * math.log(scale.odds)
    neutral = (at_even_odds - per_log_odds * beta[0]) / len(inputs)
    cards = [
        (each, np.round(neutral + per_log_odds * slope * each.woe))
        for each, slope in zip(inputs, beta[1:], strict=True)
    ]

    def score(rows: Ints) -> Floats:
        return -np.sum([points[each.bin_of(rows)] for each, points in cards], axis=0)

    def mean_terms(cases: Cases) -> dict[str, float]:
        return {each.name: cases.mean(points[each.bin_of(cases.rows)]) for each, points in cards}

    def describe(evidence: Evidence) -> None:
        for name, estimate in zip(["(Intercept)", *(each.name for each in inputs)], [beta[0], *-beta[1:]], strict=True):
            evidence.add(Coefficient(variable=name, estimate=estimate))
        evidence.add(*(Setting(name="left_out", value=name) for name in names if all(e.name != name for e in inputs)))
        for each, points in cards:
            shares, rates = each.rows / each.rows.sum(), ratio(each.events, each.rows)
            for at, holds in enumerate(each.bins):
                figures = {"share": shares[at], "event_rate": rates[at], "woe": each.woe[at], "points": int(points[at])}
                evidence.add(Points(variable=each.name, bin=at + 1, **holds, **figures))

    return Fitted(
        score,
        Scale.NEGATED_POINTS,
        describe,
        parameters=1 + sum(int(np.count_nonzero(each.rows)) - 1 for each in inputs),
        terms=[each.name for each in inputs],
        mean_terms=mean_terms,
        to_log_odds=lambda negated: (at_even_odds + negated) / per_log_odds,
    )
