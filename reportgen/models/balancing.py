"""Make the two classes of a fit equal, where the model asks for that."""

from dataclasses import replace

import numpy as np

from reportgen.models.base import Job


def balanced(job: Job) -> Job:
    if not (method := job.model.imbalance):
        return job
    outcome, rate = job.outcome, job.cases.mean(job.outcome)
    if method == "weights":
        return replace(job, balance=np.where(outcome, 0.5 / rate, 0.5 / (1 - rate)))
    rng = np.random.default_rng(job.spec.seed)
    few, many = sorted((np.flatnonzero(outcome), np.flatnonzero(~outcome)), key=len)
    if method == "undersample":
        taken = np.concatenate([few, rng.choice(many, len(few), replace=False)])
    else:
        taken = np.concatenate([np.arange(len(outcome)), rng.choice(few, len(many) - len(few))])
    return replace(job.on(job.cases[taken]), columns=job.columns)
