"""What may be said of the cutoff in money, and of the cases that a challenger would swap."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.spec.cutoffs import CURRENT, MATCHED, MAX_PROFIT
from reportgen.tables.credit import Profit, Strategy, Swap
from reportgen.tables.cutoffs import Cutoff
from reportgen.tables.row import Row


def _way(row: Row, figure: str) -> str | None:
    """up or down where the interval excludes 0, else chance; none for no change at all."""
    value, lower, upper = (row[figure + end] for end in ("", "_lower", "_upper"))
    if value is None:
        return None
    return (
        "none"
        if not (value or lower or upper)
        else "up"
        if (lower or 0) > 0
        else "down"
        if (upper or 0) < 0
        else "chance"
    )


@dataclass(frozen=True)
class Option:
    cutoff: Cutoff
    figures: Profit
    gain: str | None
    is_flattered: bool
    """Whether the rows that measure it also chose it."""


@dataclass(frozen=True)
class SwapSet:
    model: str
    groups: dict[str, Swap]
    gap: str | None
    """How the event rate of those swapped in compares with that of those swapped out."""
    option: Option | None


@dataclass(frozen=True)
class Business:
    options: list[Option]
    today: Option | None
    optima: list[Option]
    """Each model's most profitable cutoff, the best first."""
    everyone: Strategy | None
    swaps: list[SwapSet]
    """The challenger that swaps in the fewest events first."""

    @property
    def best(self) -> Option | None:
        """One that clearly gains on today's, if any does."""
        return next((option for option in self.optima if option.gain == "up"), None)


def _option(report: Report, figures: Profit) -> Option:
    cutoff = report.tables.the(Cutoff, model=figures.model, criterion=figures.criterion)
    return Option(cutoff, figures, _way(figures, "gain"), cutoff.chosen_on == report.split)


def _swap_set(report: Report, model: str, options: list[Option]) -> SwapSet:
    groups = {row.group: row for row in report.tables.where(Swap, model=model, split=report.split)}
    matched = (option for option in options if (option.cutoff.model, option.cutoff.criterion) == (model, MATCHED))
    return SwapSet(model, groups, _way(groups["swap_in"], "rate_gap"), next(matched, None))


def business_facts(report: Report) -> Business:
    tables, focus = report.tables, report.focus.model
    options = [_option(report, row) for row in tables.where(Profit, split=report.split)]
    optima = [o for o in options if o.cutoff.name == MAX_PROFIT and (report.has_champion or o.cutoff.model == focus)]
    swaps = [_swap_set(report, row.model, options) for row in tables.where(Swap, split=report.split, group="swap_in")]
    if report.result.run["spec"]["words"]["preset"] == "clinical" and not options:
        swaps = []
    return Business(
        options=options,
        today=next((o for o in options if (o.cutoff.model, o.cutoff.criterion) == (focus, CURRENT)), None),
        optima=sorted(optima, key=lambda option: -option.figures["profit"]),
        everyone=tables.one(Strategy, model=focus, split=report.split, approval=100),
        swaps=sorted(swaps, key=lambda each: each.groups["swap_in"].events - each.groups["swap_out"].events),
    )
