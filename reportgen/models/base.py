"""What every model family takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen.core.dataset import Dataset
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.spec.models import ModelSpec
from reportgen.spec.schema import Spec
from reportgen.stats import Bools, Floats, Ints
from reportgen.support.progress import log
from reportgen.support.threads import on_threads

SCORING_BLOCK = 20_000

Replaced = tuple[str, Ints] | None
"""A term, and the rows that lend it their values."""


class NotFitted(Exception):
    """This model cannot be fitted, and the others go on. `case` picks the wording of the finding."""

    def __init__(self, case: str, variable: str | None = None, **facts: Any) -> None:
        super().__init__(case)
        self.case, self.variable, self.facts = case, variable, facts

    def report(self, model: str, evidence: Evidence) -> None:
        if self.__cause__:
            log.warning("%s failed: %s", model, " ".join(str(self.__cause__).split())[:500])
        evidence.find("not_fitted", "warn", model, self.variable, case=self.case, **self.facts)


@dataclass(frozen=True)
class Job:
    """One fit of one model: on the train rows, on a fold of them, or on a resample."""

    name: str
    spec: Spec
    dataset: Dataset
    rows: Ints
    weights: Floats | None = None
    matrices: dict[Any, Any] = field(default_factory=dict)
    """The latest matrix on these rows, which the next model may share."""
    out_of_fold: dict[str, Floats] = field(default_factory=dict)
    """By model, so that a stack does not compute its members' again."""

    @property
    def model(self) -> ModelSpec:
        return self.spec.models[self.name]

    @property
    def outcome(self) -> Bools:
        return self.dataset.outcome[self.rows]

    @property
    def row_weights(self) -> Any:
        return 1.0 if self.weights is None else self.weights


@dataclass(frozen=True)
class Fitted:
    score: Callable[[Ints], Floats]
    scale: Scale
    describe: Callable[[Evidence], None]
    """Adds the model's own tables and findings. Fits on folds and resamples are never described."""
    parameters: float | None = None
    terms: list[str] = field(default_factory=list)


def in_blocks(score: Callable[[Ints], Floats], threaded: bool = True) -> Callable[[Ints], Floats]:
    """Score without ever holding the design matrix of all rows."""

    def all_blocks(rows: Ints) -> Floats:
        blocks = np.split(rows, range(SCORING_BLOCK, len(rows), SCORING_BLOCK))
        return np.concatenate(on_threads(score, blocks, len(rows) if threaded else 0))

    return all_blocks
