"""R's step(direction = "both"), from the full model.

Most candidate moves are never fitted. By convex duality, any probabilities m with X'(y − m) = 0 give a floor on
that model's deviance, twice their entropy. One Newton step yields such an m, and a move whose floor is above
the best fit so far cannot win.
"""

import math
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.special import expit

from reportgen.core.findings import Evidence
from reportgen.models.base import Job, NotFitted
from reportgen.models.linear import design_effect
from reportgen.models.matrix import ModelMatrix
from reportgen.spec.terms import Term
from reportgen.stats import Floats, Ints
from reportgen.stats.logistic import LogisticFit, fit_logistic, invert, weighted_gram
from reportgen.support.threads import on_threads
from reportgen.tables.models import Step

# They share one pass over the matrix.
MOVES_AT_ONCE = 8


@dataclass(frozen=True)
class _Move:
    term: int
    columns: Ints
    start: Floats
    """The one-step estimate, over all the matrix's columns."""
    floor: float


class _Search:
    def __init__(self, matrix: ModelMatrix, job: Job) -> None:
        self.x, self.y = matrix.x, job.outcome
        effect = design_effect(job, self.x, lambda: fit_logistic(self.x, self.y, weights=job.row_weights))
        self.weights = job.row_weights / effect
        self.spans = matrix.spans
        self.factors = [set(block.term) for block, _ in self.spans]
        self.price = 2 if job.model.stepwise == "aic" else math.log(job.cases.number() / effect)

    def columns(self, terms: set[int]) -> Ints:
        return np.concatenate([[0], *(self.spans[term][1] for term in sorted(terms))]).astype(int)

    def fit(self, columns: Ints, start: Floats | None = None) -> LogisticFit:
        return fit_logistic(self.x[:, columns], self.y, weights=self.weights, start=start)

    def criterion(self, fit: LogisticFit) -> float:
        return fit.deviance + self.price * len(fit.beta)

    def allowed(self, term: int, terms: set[int]) -> bool:
        """An interaction needs the terms inside it."""
        if term in terms:
            return not any(self.factors[term] < self.factors[other] for other in terms)
        return all(other in terms for other, inside in enumerate(self.factors) if inside < self.factors[term])

    def moves(self, terms: set[int], fit: LogisticFit) -> list[_Move]:
        mu, current = expit(fit.eta), self.columns(terms)
        information = weighted_gram(self.x, self.weights * mu * (1 - mu))
        gradient = (self.weights * (self.y - mu)) @ self.x
        covariance, beta = np.zeros_like(information), np.zeros(len(information))
        covariance[np.ix_(current, current)], beta[current] = invert(information[np.ix_(current, current)]), fit.beta
        candidates = [term for term in range(len(self.spans)) if self.allowed(term, terms)]
        steps = np.zeros((len(candidates), len(beta)))
        for step, term in zip(steps, candidates, strict=True):
            own = self.spans[term][1]
            if term in terms:
                step -= covariance[:, own] @ invert(covariance[np.ix_(own, own)]) @ beta[own]
            else:
                direction = np.eye(len(beta))[:, own] - covariance @ information[:, own]
                step += direction @ invert(direction.T @ information @ direction) @ gradient[own]

        def of_some(some: slice) -> list[_Move]:
            moves = []
            for step, change, term in zip(steps[some], steps[some] @ self.x.T, candidates[some], strict=True):
                columns = self.columns(terms ^ {term})
                floor = -math.inf if fit.separated else self.floor(mu, change, may_shorten=term in terms)
                moves.append(_Move(term, columns, beta + step, floor + self.price * len(columns)))
            return moves

        batches = (slice(at, at + MOVES_AT_ONCE) for at in range(0, len(candidates), MOVES_AT_ONCE))
        return sorted(chain(*on_threads(of_some, batches, len(mu))), key=lambda move: move.floor)

    def floor(self, mu: Floats, change: Floats, may_shorten: bool) -> float:
        """For a dropped term, any part of the step meets the constraint, so it is cut to keep m within [0, 1]."""
        reach = float(np.max(np.maximum(change * mu, change * (mu - 1))))
        if reach > 1 and not may_shorten:
            return -math.inf
        m = np.clip(mu + mu * (1 - mu) * change / max(reach, 1), 1e-16, 1 - 1e-16)
        return -2 * float(np.sum(self.weights * (m * np.log(m) + (1 - m) * np.log(1 - m))))


def _require_fixed_coding(matrix: ModelMatrix) -> None:
    """Without its margin in the formula, a category's columns would change as other terms come and go."""
    terms = [set(block.term) for block in matrix.blocks]
    for block in matrix.blocks:
        for factor, skip in zip(block.term, block.skips, strict=True):
            if skip and len(block.term) > 1 and set(block.term) - {factor} not in terms:
                raise NotFitted("stepwise_margin", block.name)


def select_terms(matrix: ModelMatrix, job: Job, evidence: Evidence) -> list[Term]:
    _require_fixed_coding(matrix)
    search = _Search(matrix, job)
    terms = set(range(len(search.spans)))
    fit, action, name = search.fit(search.columns(terms)), "start", None
    while True:
        step, criterion = len(evidence.tables[Step.TABLE]), search.criterion(fit)
        evidence.add(
            Step(
                step=step,
                action=action,
                variable=name,
                deviance=fit.deviance,
                parameters=len(fit.beta),
                criterion=criterion,
            )
        )
        best, moved = fit, None
        for move in search.moves(terms, fit):
            if move.floor > search.criterion(best) + 1e-4:
                break
            trial = search.fit(move.columns, None if fit.separated else move.start[move.columns])
            if search.criterion(trial) < search.criterion(best) - 1e-7:
                best, moved = trial, move.term
        if moved is None:
            return [search.spans[term][0].term for term in sorted(terms)]
        fit, action, name = best, "drop" if moved in terms else "add", search.spans[moved][0].name
        terms ^= {moved}
