"""The design matrix: R's coding of terms, standardised, without the columns that add nothing."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.errors import InputError
from reportgen.models.base import SCORING_BLOCK, Job, NotFitted, Replaced
from reportgen.models.extremes import ordinary_range, standardise
from reportgen.models.factors import Factor, build_factor
from reportgen.spec.formula import Node
from reportgen.spec.policy import FEWEST_NAMED
from reportgen.spec.terms import Term, term_name
from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.cases import Cases

MAX_COLUMNS = 2_000
MAX_CELLS = 1_000_000_000
# The share of a column's variance that earlier columns must leave unexplained.
INDEPENDENT = 1e-11


@dataclass(frozen=True)
class Block:
    """The columns of one term."""

    term: Term
    factors: list[Factor]
    skips: list[bool]
    """Whether each factor leaves out its reference level."""

    @property
    def name(self) -> str:
        return term_name(self.term)

    @property
    def width(self) -> int:
        return math.prod(len(factor.levels) - skip for factor, skip in zip(self.factors, self.skips, strict=True))

    @property
    def levels(self) -> list[str | None]:
        """As in R, the first factor varies fastest."""
        of_factors = [factor.levels[skip:] for factor, skip in zip(self.factors, self.skips, strict=True)]
        return [":".join(filter(None, names[::-1])) or None for names in product(*of_factors[::-1])]

    @property
    def reference(self) -> str | None:
        return self.factors[0].levels[0] if self.skips == [True] else None

    def encode(self, rows: Ints) -> Floats:
        columns, *rest = (factor.encode(rows)[skip:] for factor, skip in zip(self.factors, self.skips, strict=True))
        for other in rest:
            columns = (other[:, None] * columns).reshape(-1, len(rows))
        return columns


def _blocks(terms: Sequence[Term], job: Job) -> list[Block]:
    """R's rule: a category leaves out its reference level when the rest of its term is inside an earlier term."""
    factors: dict[Node, Factor] = {}
    blocks: list[Block] = []
    for term in terms:
        factors |= {node: build_factor(node, job) for node in term if node not in factors}
        skips = [
            factors[node].categorical
            and (len(term) == 1 or any(set(term) - {node} <= set(earlier.term) for earlier in blocks))
            for node in term
        ]
        blocks.append(Block(term, [factors[node] for node in term], skips))
    return blocks


def independent_columns(correlation: Floats, among: Bools) -> Bools:
    """Cholesky in column order, skipping each column that follows from earlier ones."""
    kept, factor = np.zeros(len(correlation), dtype=bool), np.zeros_like(correlation)
    for column in np.flatnonzero(among):
        rest = correlation[column:, column] - factor[column:, :column] @ factor[column, :column]
        if rest[0] > INDEPENDENT:
            kept[column], factor[column:, column] = True, rest / np.sqrt(rest[0])
    return kept


class ModelMatrix:
    """`x` has a column of ones, then the kept columns with mean 0 and variance 1 on the fitting rows."""

    def __init__(self, terms: Sequence[Term], job: Job, needs_full_rank: bool, by_order: bool) -> None:
        """`by_order` is for learners that use only the order of a column's values: extreme ones are drawn in."""
        self.blocks, self.cases = _blocks(terms, job), job.cases
        self._check_size(job)
        self.owner = np.repeat(np.arange(len(self.blocks)), [block.width for block in self.blocks])
        self.levels = [level for block in self.blocks for level in block.levels]
        self.limits: tuple[Floats, Floats] | None = None
        columns = self._encode(job.rows)
        if by_order:
            self.limits = ordinary_range(columns)
            columns.clip(*self.limits, out=columns)
        self.centre, scale = standardise(columns[1:], job.cases.mass)
        self.varies, self.scale = scale != 0, np.where(scale == 0, 1, scale)
        if not np.isfinite(scale).all():
            raise NotFitted("extreme_values", self.blocks[self.owner[np.argmin(np.isfinite(scale))]].name)
        self.kept = self.varies
        if needs_full_rank or len(columns) < job.cases.number():
            self.kept = independent_columns(columns[1:] @ columns[1:].T / len(job.rows), self.varies)
            if (self.varies & ~self.kept).any():
                self._refuse_false_collinearity()
        self.x = self._select(columns)

    def _extremes(self) -> tuple[Floats, Bools]:
        columns = self._encode(self.cases.rows)[1:]
        low, high = ordinary_range(columns)
        return columns, (columns < low) | (columns > high)

    def _refuse_false_collinearity(self) -> None:
        """Two columns with one huge value on the same rows seem to be one."""
        columns, extreme = self._extremes()
        if extreme.any():
            ordinary = columns[:, ~extreme.any(axis=0)]
            varies = standardise(ordinary)[1] != 0
            if (hidden := independent_columns(ordinary @ ordinary.T / ordinary.shape[1], varies) & ~self.kept).any():
                raise NotFitted("extreme_values", self.blocks[self.owner[np.argmax(hidden)]].name)

    def refuse_extremes(self) -> None:
        if (extreme := self._extremes()[1].any(axis=1)).any():
            raise NotFitted("extreme_values", self.blocks[self.owner[np.argmax(extreme)]].name)

    def named_levels(self, columns: Iterable[int]) -> dict[str, Any]:
        """The facts of a finding about these columns: the levels that it may name, and how many are too rare to."""
        named, rare = [], 0
        for column in columns:
            block = self.blocks[self.owner[column]]
            rows = self.cases.number(
                block.encode(self.cases.rows)[column - np.argmax(self.owner == self.owner[column])] != 0
            )
            if any(factor.categorical for factor in block.factors) and rows < FEWEST_NAMED:
                rare += 1
            elif self.levels[column]:
                named.append(self.levels[column])
        return {"levels": named, "level": next(iter(named), None), "rare": rare}

    def _check_size(self, job: Job) -> None:
        width = sum(block.width for block in self.blocks)
        if width > MAX_COLUMNS or width * len(job.rows) > MAX_CELLS:
            widest = max(self.blocks, key=lambda block: block.width)
            raise InputError(
                f"Model '{job.name}' needs {width:,} columns for {len(job.rows):,} rows, and the limits are "
                f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Its widest term is '{widest.name}', with "
                f"{widest.width:,}: leave it out, or merge its categories."
            )

    def _encode(self, rows: Ints, replaced: Replaced = None) -> Floats:
        columns, start = np.empty((1 + len(self.owner), len(rows))), 1
        columns[0] = 1
        for block in self.blocks:
            taken = replaced[1] if replaced and replaced[0] == block.name else rows
            columns[start : start + block.width] = block.encode(taken)
            start += block.width
        return columns.clip(*self.limits, out=columns) if self.limits else columns

    def _select(self, columns: Floats) -> Floats:
        return (columns if self.kept.all() else columns[np.append(True, self.kept)]).T

    def transform(self, rows: Ints, replaced: Replaced = None) -> Floats:
        """With `replaced`, that term takes its values from other rows."""
        columns = self._encode(rows, replaced)
        columns[1:] -= self.centre[:, None]
        columns[1:] /= self.scale[:, None]
        return self._select(columns)

    def mean_terms(self, beta: Floats, cases: Cases) -> dict[str, float]:
        mass = np.ones(len(cases)) if cases.mass is None else cases.mass
        blocks = (slice(start, start + SCORING_BLOCK) for start in range(0, len(cases), SCORING_BLOCK))
        parts = beta * sum(mass[at] @ self.transform(cases.rows[at]) for at in blocks) / cases.total()
        return {block.name: float(parts[columns].sum()) for block, columns in self.spans}

    @property
    def spans(self) -> list[tuple[Block, Ints]]:
        """Each term that kept a column, with its positions in `x`."""
        owners = self.owner[self.kept]
        return [(self.blocks[owner], 1 + np.flatnonzero(owners == owner)) for owner in np.unique(owners)]

    @property
    def labels(self) -> list[dict[str, Any]]:
        """The keys of each column of `x`."""
        blocks = ((self.blocks[self.owner[column]], self.levels[column]) for column in np.flatnonzero(self.kept))
        return [
            {"variable": "(Intercept)", "level": None, "reference": None},
            *({"variable": block.name, "level": level, "reference": block.reference} for block, level in blocks),
        ]

    @property
    def to_original_units(self) -> Floats:
        """Maps coefficients on `x` to coefficients on the columns as the data has them."""
        matrix = np.diag(np.append(1, 1 / self.scale[self.kept]))
        matrix[0, 1:] = -(self.centre / self.scale)[self.kept]
        return matrix

    def report_dropped(self, evidence: Evidence) -> None:
        for index, block in enumerate(self.blocks):
            columns = np.flatnonzero(self.owner == index)
            if len(columns) and self.kept[columns].all():
                continue
            levels = self.named_levels(columns[~self.kept[columns]] if self.kept[columns].any() else [])
            case = "follows" if self.varies[columns[~self.kept[columns]]].any() else "constant"
            evidence.find("collinear", "note", variable=block.name, case=case, **levels)


def matrix_for(
    job: Job, terms: Sequence[Term] | None = None, needs_full_rank: bool = True, by_order: bool = False
) -> ModelMatrix:
    declared = terms is None
    terms = job.dataset.terms[job.name] if terms is None else terms
    key = (tuple(terms), needs_full_rank, by_order)
    if key not in job.matrices:
        job.matrices.clear()
        job.matrices[key] = ModelMatrix(terms, job, needs_full_rank, by_order)
    matrix: ModelMatrix = job.matrices[key]
    if declared and matrix.x.shape[1] == 1:
        raise NotFitted("no_predictors")
    if needs_full_rank and matrix.x.shape[1] >= job.cases.number():
        raise NotFitted("too_few_rows", rows=job.cases.number(), columns=int(matrix.varies.sum()) + 1)
    return matrix
