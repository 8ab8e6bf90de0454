"""Drift in a model's score, or in the variables."""

from reportgen.checks.budget import Inquiry, Test
from reportgen.checks.review import Review
from reportgen.spec.models import KINDS
from reportgen.tables.data import Split
from reportgen.tables.models import Model
from reportgen.tables.stability import Stability, StabilityBin


def _drift(review: Review, model: str | None) -> Inquiry:
    tables = review.tables
    rows = [row for row in tables.where(Stability, model=model) if row.psi is not None]
    tests = [Test(row.p_value, row["psi"] >= review.policy.material_psi, row.material_by_chance or 0) for row in rows]
    for row in rows:
        row.drift = False

    def conclude() -> None:
        for row in (row for row, test in zip(rows, tests, strict=True) if test.failed):
            row.drift = True
            bins = tables.where(StabilityBin, model=row.model, variable=row.variable, split=row.split)
            moved = max(bins, key=lambda found: found.psi)
            shares = [moved[count] / sum(found[count] for found in bins) for count in ("train_n", "n")]
            review.evidence.find("drift", "warn", row.model, row.variable, row=row, bin=moved.bin, shares=shares)

    return Inquiry(tests, conclude, weight=0.5)


def score_drift(review: Review, model: Model) -> Inquiry | None:
    """A very flexible model's scores on its own train rows differ from any others, so its PSI is no sign of drift."""
    rarer = train.rarer if (train := review.tables.one(Split, split="train")) else 0
    if model.fitted and (KINDS[model.kind].memorises or (model.parameters or 0) > rarer / 2):
        return None
    return _drift(review, model.model)


def variable_drift(review: Review) -> Inquiry:
    return _drift(review, None)
