"""What may be said of the moves between grades."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.stats.multiplicity import holm
from reportgen.tables.credit import Migration


@dataclass(frozen=True)
class Fate:
    """What became of one grade's cases, as shares."""

    grade: str
    n: float
    better: float
    stayed: float
    worse: float
    outside: float
    least_p: float | None


@dataclass(frozen=True)
class MigrationFacts:
    model: str
    fates: list[Fate]
    bulges: list[Migration]
    """The cells that clearly hold more than their neighbour towards the diagonal, allowing for their number."""


def _fate(cells: list[Migration]) -> Fate:
    at, shares = [cell.end_grade for cell in cells].index(cells[0].grade), [cell["share"] for cell in cells]
    tests = [cell.p_value for cell in cells if cell.p_value is not None]
    parts = sum(shares[:at]), shares[at], sum(shares[at + 1 : -1]), shares[-1]
    return Fate(cells[0].grade, sum(cell["n"] for cell in cells), *parts, min(tests, default=None))


def migration_facts(report: Report) -> list[MigrationFacts]:
    found = []
    for model in report.models:
        if cells := report.tables.where(Migration, model=model.model, split=report.split):
            fates = [_fate([c for c in cells if c.grade == grade]) for grade in dict.fromkeys(c.grade for c in cells)]
            tested = [cell for cell in cells if cell.p_value is not None]
            adjusted = zip(tested, holm([cell["p_value"] for cell in tested]), strict=True)
            found.append(MigrationFacts(model.model, fates, [cell for cell, p in adjusted if p < report.policy.alpha]))
    return found
