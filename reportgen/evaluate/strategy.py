"""A cutoff as a lending decision: who is approved, what that earns, and whom a challenger would swap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from propcache import cached_property

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scores
from reportgen.evaluate.choosing import Choice, printed_among
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.cutoffs import CURRENT, MATCHED, CutoffRequest
from reportgen.stats import Bools, Floats, ratio
from reportgen.stats.cases import Cases
from reportgen.stats.intervals import rate_gap, wilson
from reportgen.stats.sample import Sample
from reportgen.tables.credit import Profit, Strategy, Swap

APPROVALS = range(50, 101, 5)


@dataclass(frozen=True)
class Book:
    """The cases of one split that have an outcome, weighted to any declared prevalence."""

    study: Study
    cases: Cases

    @classmethod
    def of(cls, study: Study, split: str) -> "Book":
        cases = study.design.splits[split].known
        return study.once(f"book {split}", lambda: cls(study, cases.at_prevalence(study.spec.cutoffs.prevalence)))

    @cached_property
    def earnings(self) -> Floats | None:
        """What each case brings in if it is approved."""
        if not (decision := self.study.spec.decision):
            return None
        exposure = 1 if self.study.dataset.exposure is None else self.study.dataset.exposure[self.cases.rows]
        return np.where(self.cases.outcome, -decision.loss, decision.gain) * exposure

    def figures(self, approved: Bools) -> dict[str, Any]:
        """The columns of `Approved`."""
        cases, exposure = self.cases, self.study.dataset.exposure
        n, events = cases.total(approved), cases.total(approved & cases.outcome)
        totals = {"n": n, "events": events}
        totals |= {} if exposure is None else {"exposure": cases.total(approved * exposure[cases.rows])}
        totals |= {} if self.earnings is None else {"profit": cases.total(approved * self.earnings)}
        rates = {"approval_rate": ratio(n, cases.total()), "event_rate": ratio(events, n)}
        return rates | {name: cases.in_weight_units(total) for name, total in totals.items()}

    def cutoff_within(self, scores: Floats, shares: Any) -> Any:
        """The cutoffs that approve the most cases, safest first, without passing these shares or splitting a tie."""
        tally = Sample(scores, self.cases).tally
        return np.append(np.inf, tally.values)[tally.reaching(1 - np.asarray(shares))]


def profits_at(view: ModelView, sample: Sample, cutoffs: Floats) -> Floats | None:
    if not (decision := view.study.spec.decision):
        return None
    amounts = sample.at_prevalence(view.prevalence).weighted_by(view.study.dataset.exposure)
    tally, (tp, fp) = amounts.tally, amounts.tally.called_positive(cutoffs)
    return amounts.cases.in_weight_units(
        decision.gain * (tally.negatives - fp) - decision.loss * (tally.positives - tp)
    )


def matched_choice(study: Study, name: str, scores: dict[str, Scores]) -> Choice | None:
    """For a challenger: the cutoff at which it approves as many of the judged cases as the champion does."""
    spec, split = study.spec, study.design.assessed_on
    if not (spec.is_for_credit and spec.champion_name) or spec.champion_cutoff is None or name == spec.champion_name:
        return None
    book, champion, own = Book.of(study, split), scores[spec.champion_name], scores[name]
    if not book.cases.rarer:
        return None
    share = book.cases.mean(champion.samples[split].known.scores < champion.scale.from_shown(spec.champion_cutoff))
    if not np.isfinite(value := float(book.cutoff_within(own.samples[split].known.scores, share))):
        return None
    request = CutoffRequest(MATCHED, MATCHED, MATCHED, fixed=float(own.scale.shown(value)))
    return Choice(request, value, printed_among(own, value, not own.scale.is_probability))


def add_strategy(view: ModelView, evidence: Evidence) -> None:
    for split, sample in view.samples.items() if view.study.spec.decision else ():
        if not (book := Book.of(view.study, split)).cases.rarer:
            continue
        scores = sample.known.scores
        for approval, cutoff in zip(APPROVALS, book.cutoff_within(scores, np.array(APPROVALS) / 100), strict=True):
            evidence.add(row := Strategy(split=split, approval=approval, printed=None, **book.figures(scores < cutoff)))
            if np.isfinite(cutoff):
                row.printed, row.printed_as_log_odds, _ = printed_among(
                    view.scores, cutoff, not view.scale.is_probability
                )


def _current(view: ModelView, split: str) -> Bools | None:
    choice = next((choice for choice in view.choices if choice.request.label == CURRENT), None)
    return ~choice.calls_positive(view.samples[split].known) if choice else None


def _add_profits(view: ModelView, split: str, book: Book, today: Bools | None, evidence: Evidence) -> None:
    if book.earnings is None:
        return
    for choice in view.choices:
        approved = ~choice.calls_positive(view.samples[split].known)
        row = book.figures(approved) | book.cases.total_estimate(approved * book.earnings).columns("profit")
        if today is not None:
            row |= book.cases.total_estimate((1.0 * approved - today) * book.earnings).columns("gain")
        evidence.add(Profit(model=view.name, criterion=choice.request.label, split=split, **row))


def _add_swaps(view: ModelView, split: str, book: Book, today: Bools, evidence: Evidence) -> None:
    scores = view.samples[split].known.scores
    new = scores < book.cutoff_within(scores, book.cases.mean(today))
    groups = {
        "both_approve": new & today,
        "swap_in": new & ~today,
        "swap_out": ~new & today,
        "both_decline": ~new & ~today,
    }
    rates = (wilson(*book.cases[groups[name]].event_rate()) for name in ("swap_in", "swap_out"))
    gap = rate_gap(*rates).columns("rate_gap")
    for name, members in groups.items():
        row = book.figures(members) | (gap if name == "swap_in" else {})
        evidence.add(Swap(model=view.name, split=split, group=name, **row))


def add_decisions(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    champion = next((view for view in views if view.name == study.spec.champion_name), None)
    for split in study.design.splits if study.spec.decision or study.spec.champion_cutoff is not None else ():
        if not (book := Book.of(study, split)).cases.rarer:
            continue
        for view in views:
            _add_profits(view, split, book, today := _current(champion or view, split), evidence)
            if champion and view is not champion and today is not None:
                _add_swaps(view, split, book, today, evidence)
