"""Each input as a bank reads it: event rates and weights of evidence by bin, and the information value."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import ndtri

from reportgen.core.dataset import MISSING_LEVEL
from reportgen.core.findings import Evidence
from reportgen.evaluate.bins import Bins, binned, bins_for
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.policy import POOLED_LEVEL
from reportgen.stats import Z95, ratio
from reportgen.stats.intervals import Share
from reportgen.stats.rating import rate_z
from reportgen.stats.stability import Binned, psi_terms
from reportgen.support.threads import on_threads
from reportgen.tables.credit import Information, InformationBin

MOST_BINS_COMPARED = 30


def _by_outcome(whole: Binned) -> tuple[Binned, Binned]:
    events, others = (
        Binned(whole.cases[rows], whole.bins[rows], whole.width) for rows in (whole.cases.outcome, ~whole.cases.outcome)
    )
    return events, others


def _add_bins(
    bins: Bins, whole: Binned, sides: tuple[Binned, Binned], keys: dict[str, Any], evidence: Evidence
) -> dict[str, Share]:
    """Gives each bin's event rate in independent cases. Bins that are too small to name are shown as one."""
    cases, (events, others) = whole.cases, sides
    n, hits = (side.cases.unweighted.totals(side.bins, side.width) for side in (whole, events))
    names, small = [*bins.names, f"({MISSING_LEVEL})"], bins.too_small(n)
    named = (n > 0) & ~small
    woe = np.log(others.filled_shares / events.filled_shares)
    columns = {
        "n": n,
        "events": hits,
        "share": whole.shares,
        "event_rate": ratio(events.totals, whole.totals),
        "woe": woe,
    }
    shown = {name: values[named] for name, values in columns.items()}
    evidence.tables.add_columns(InformationBin, **keys, bin=np.array(names)[named], **shown)
    if small.any():
        pool = {
            "n": n[small].sum(),
            "share": whole.shares[small].sum(),
            "events": None,
            "event_rate": None,
            "woe": None,
        }
        evidence.add(InformationBin(**keys, bin=POOLED_LEVEL, **pool))
    worth = cases.effective_rarer / min(events.totals.sum(), others.totals.sum())
    largest = sorted(
        np.flatnonzero(named)[np.argsort(-whole.shares[named].round(9), kind="stable")[:MOST_BINS_COMPARED]]
    )
    return {names[at]: Share(events.totals[at] * worth, whole.totals[at] * worth) for at in largest}


def _reversals(before: dict[str, Share], now: dict[str, Share], alpha: float) -> list[list[str]]:
    """The pairs that train set clearly in one order and these rows in the other, riskier in train first."""
    ordered = [
        pair if z > 0 else pair[::-1]
        for pair in combinations([name for name in before if name in now], 2)
        if abs(z := rate_z(before[pair[0]], before[pair[1]])) > Z95
    ]
    turned = sorted(
        (rate_z(now[high], now[low]), high, low)
        for high, low in ordered
        if 0 < now[high].hits + now[low].hits < now[high].n + now[low].n
    )
    return [[high, low] for z, high, low in turned if z < ndtri(alpha / len(ordered))]


def _of_input(name: str, study: Study) -> Evidence:
    column, found, design = study.dataset.columns[name], Evidence(), study.design
    splits = dict(list(design.splits.items())[:1]) if design.reuses_rows else design.splits
    bins, baseline = bins_for(column, {"train": next(iter(splits.values()))} | splits, np.array), None
    for split, cases in splits.items():
        found.add(row := Information(variable=name, split=split, iv=None))
        if cases.rarer:
            sides = _by_outcome(whole := binned(column, bins, cases.known))
            row.iv = psi_terms(*sides).sum()
            rates = _add_bins(bins, whole, sides, {"variable": name, "split": split}, found)
            if baseline is not None:
                turned = _reversals(baseline, rates, study.policy.alpha)
                row.reversals, row.reversed_bins = len(turned), turned[0] if turned else None
            baseline = rates if split == "train" else baseline
    return found


def add_information(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    if study.spec.is_for_credit or any(check.source[0] == Information.TABLE for check in study.spec.checks):
        for found in on_threads(lambda name: _of_input(name, study), study.inputs, len(study.dataset.cases)):
            evidence.absorb(found)
