"""Write a fitted linear model out in the data's own columns, as `kind: equation` reads it."""

from collections import defaultdict
from itertools import product

import numpy as np

from reportgen.core.dataset import Category
from reportgen.core.findings import Evidence
from reportgen.models.base import Job
from reportgen.models.factors import written
from reportgen.models.matrix import ModelMatrix
from reportgen.spec.equation import INTERCEPT
from reportgen.spec.terms import columns_of
from reportgen.stats import Floats
from reportgen.tables.models import EquationTerm, Filling


def add_equation(evidence: Evidence, job: Job, matrix: ModelMatrix, beta: Floats) -> None:
    if any(factor.spelling is None for block in matrix.blocks for factor in block.factors):
        return
    intercept, *slopes = matrix.to_original_units @ beta
    by_column, terms = np.zeros(len(matrix.kept)), defaultdict[tuple[str, tuple[str, ...]], float](float)
    by_column[matrix.kept], terms[INTERCEPT, ()] = slopes, intercept
    used = [(block, own) for at, block in enumerate(matrix.blocks) if (own := by_column[matrix.owner == at]).any()]
    for block, own in used:
        spellings = [factor.spelling for factor in block.factors if factor.spelling]
        mixes = [spelling.mix[skip:] for spelling, skip in zip(spellings, block.skips, strict=True)]
        by_parts = own.reshape([len(mix) for mix in mixes], order="F")
        for mix in mixes:
            by_parts = np.tensordot(by_parts, mix, axes=(0, 0))
        for parts, coefficient in zip(
            product(*(spelling.parts for spelling in spellings)), by_parts.ravel(), strict=True
        ):
            named = list(zip(block.term, block.factors, parts, strict=True))
            term = ":".join(
                filter(None, (written(node) if factor.categorical else part for node, factor, part in named))
            )
            terms[term or INTERCEPT, tuple(part for _, factor, part in named if factor.categorical)] += coefficient
    evidence.add(*(EquationTerm(term=term, levels=list(levels), coefficient=c) for (term, levels), c in terms.items()))
    for name in (
        columns_of(block.term for block, _ in used) if job.spec.data.missing != "drop" and not job.imputes else ()
    ):
        if not isinstance(column := job.dataset.columns[name], Category):
            evidence.add(Filling(variable=name, value=np.nan_to_num(job.cases.median(column[job.rows]))))
