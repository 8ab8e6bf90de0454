"""What one model adds to another: at their cutoffs, and by the terms that only it has."""

from itertools import permutations
from typing import Any

import numpy as np
from scipy.special import chdtrc

from reportgen.core.findings import Evidence
from reportgen.evaluate.ranking import pairs_of
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.cutoffs import CURRENT
from reportgen.spec.terms import Term
from reportgen.stats.accuracy import paired_shares
from reportgen.stats.pooling import pooled_chi_square_p
from reportgen.tables.clinical import Nested, PairedRates
from reportgen.tables.models import Fit, Model


def add_paired_rates(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    """At the cutoffs in use and, on request, at every criterion."""
    every, by_name = study.spec.asks_for("diagnostic_accuracy", PairedRates.TABLE), {view.name: view for view in views}
    for pair in pairs_of(study, views):
        first, second = ({c.request.label: c for c in by_name[name].choices} for name in pair)
        for label in (label for label in first if label in second and (every or label == CURRENT)):
            for split, cases in study.design.splits.items():
                known, row = cases.known, dict[str, Any]()
                a, b = (
                    own[label].calls_positive(by_name[name].samples[split].known)
                    for name, own in zip(pair, (first, second), strict=True)
                )
                for rate, outcome in (("sensitivity", True), ("specificity", False)):
                    among = known.outcome == outcome
                    found = paired_shares(known[among], a[among] == outcome, b[among] == outcome)
                    row |= found.columns(f"{rate}_difference") | {f"{rate}_p": found.p_value}
                evidence.add(PairedRates(model=pair[0], against=pair[1], criterion=label, split=split, **row))


def _holds(terms: list[Term], others: list[Term]) -> bool:
    """A curve holds its own straight line."""
    lines = [tuple(node.parts[0] if node.calls("poly", "rcs") else node for node in term) for term in terms]
    return set(map(frozenset, others)) <= set(map(frozenset, terms + lines))


def add_nested(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    """A logit that selects its terms or balances its classes has no such test."""
    plain = [v.name for v in views if v.model.kind == "logit" and not (v.model.stepwise or v.model.imbalance)]
    for names in permutations(plain, 2):
        larger, smaller = (evidence.tables.the(Fit, model=name) for name in names)
        sizes = [evidence.tables.the(Model, model=name).parameters or 0 for name in names]
        if (df := int(sizes[0] - sizes[1])) > 0 and _holds(*(study.dataset.terms[name] for name in names)):
            gains = np.subtract(*(fit.get("deviances", [fit.deviance]) for fit in (smaller, larger)))
            gains = np.maximum(gains, 0) / (larger.get("design_effect", 1) or np.nan)
            p_value = pooled_chi_square_p(gains, df) if len(gains) > 1 else chdtrc(df, gains[0])
            if np.isfinite(p_value):
                evidence.add(Nested(model=names[0], against=names[1], chi_square=gains.mean(), df=df, p_value=p_value))
