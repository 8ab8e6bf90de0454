"""A model whose scores are a column of the data."""

import numpy as np

from reportgen.core.dataset import as_category
from reportgen.core.scores import Scale
from reportgen.models.base import Fitted, Job
from reportgen.stats import Floats
from reportgen.support import labels


def given_probabilities(job: Job) -> Floats | None:
    """On every row: those of the probability column, or of the master scale."""
    model, dataset = job.model, job.dataset
    if model.master_scale and model.grade:
        grades = as_category(dataset.columns[dataset.name(model.grade)])
        by_key = {labels.key(grade): probability for grade, probability in model.master_scale.items()}
        return np.array([by_key.get(labels.key(level), np.nan) for level in grades.levels])[grades.codes]
    return dataset.numbers(model.probability_column) if model.probability_column else None


def score_column(job: Job) -> Fitted:
    column = job.dataset.numbers(job.model.column) if job.model.column else given_probabilities(job)
    assert column is not None
    scale = Scale.NEGATED_POINTS if job.model.direction == "lower" else Scale.POINTS
    scale = Scale.PROBABILITY if job.model.gives_probability else scale
    return Fitted(lambda rows: scale.from_shown(column[rows]), scale, lambda evidence: None)
