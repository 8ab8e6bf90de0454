"""What may be said of each input's information value and bins."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.tables.credit import Information

INPUTS_DRAWN = 6


@dataclass(frozen=True)
class Input:
    variable: str
    before: Information | None
    now: Information


@dataclass(frozen=True)
class CharacteristicFacts:
    inputs: list[Input]
    """The most informative first."""
    splits: list[str]
    turned: list[Input]
    was_compared: bool

    @property
    def shown(self) -> list[Input]:
        return [*self.turned, *(each for each in self.inputs if each not in self.turned)][:INPUTS_DRAWN]


def characteristic_facts(report: Report) -> CharacteristicFacts:
    measured = [row for row in report.tables.where(Information) if row.iv is not None]
    present = list(dict.fromkeys(row.split for row in measured))
    splits = list(dict.fromkeys([*["train"] * ("train" in present), *present[-1:]]))
    inputs = [
        Input(
            row.variable,
            report.tables.one(Information, variable=row.variable, split="train") if splits[1:] else None,
            row,
        )
        for row in measured
        if row.split == splits[-1]
    ]
    inputs.sort(key=lambda each: -(each.before or each.now)["iv"])
    return CharacteristicFacts(inputs, splits, [each for each in inputs if each.now.reversals], len(splits) > 1)
