"""What noise in each input does to the ranking and the calls, and whether each effect has the expected sign."""

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.evaluate.study import ModelView
from reportgen.stats.discrimination import auc
from reportgen.stats.sample import Sample
from reportgen.tables.monitoring import Effect, Robustness


def add_robustness(view: ModelView, evidence: Evidence) -> None:
    if not (trial := view.scores.trial):
        return
    intact, cases = trial.intact, trial.intact.cases
    for variable, scores in trial.noisy.items():
        change = auc(Sample(scores, cases).tally) - auc(intact.tally)
        for choice in view.choices:
            changed = cases.mean((scores >= choice.value) != (intact.scores >= choice.value))
            evidence.add(
                Robustness(criterion=choice.request.label, variable=variable, auc_change=change, changed_share=changed)
            )
        if not view.choices:
            evidence.add(Robustness(criterion=None, variable=variable, auc_change=change))
    for variable, step in trial.steps.items():
        way, rise = 1 if step.expected == "raises" else -1, np.where(np.abs(step.rise) < 1e-9, 0, step.rise)
        evidence.add(
            row := Effect(
                variable=variable,
                expected=step.expected,
                low=step.low,
                high=step.high,
                effect=cases.mean(rise),
                against_share=cases.mean(way * rise < 0),
            )
        )
        if way * (row.effect or 0) < 0:
            evidence.find("wrong_sign", "warn", None, variable, row=dict(row))
