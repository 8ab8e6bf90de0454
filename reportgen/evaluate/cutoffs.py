"""Each cutoff: how sure it is, what it implies about costs, and the calls that it makes on every split."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, logit

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.evaluate.calls import calls, event_weight
from reportgen.evaluate.choosing import Choice
from reportgen.evaluate.refitting import resample_cutoffs
from reportgen.evaluate.study import ModelView
from reportgen.spec.cutoffs import MATCHED
from reportgen.stats.accuracy import odds_ratio
from reportgen.stats.bootstrap import Draws
from reportgen.stats.calibration import net_benefit
from reportgen.stats.discrimination import hull_cost_ratios
from reportgen.stats.intervals import rate_gap, rate_ratio, wilson
from reportgen.stats.sample import Sample
from reportgen.tables.cutoffs import ConfusionMatrix, Cutoff

RATES = ("sensitivity", "specificity")


def _place(view: ModelView, choice: Choice) -> dict[str, Any]:
    fixed = choice.request.fixed
    log_odds = view.scale.log_odds(choice.value) if fixed is None else Scale.PROBABILITY.log_odds(fixed)
    return {
        "cutoff": view.scale.shown(choice.value) if fixed is None else fixed,
        "cutoff_log_odds": log_odds if view.scale.is_probability else None,
        "printed": choice.printed.text,
        "printed_as_log_odds": choice.printed.as_log_odds,
    }


def _uncertainty(view: ModelView, choice: Choice, choosing: Sample, draws: Draws | None) -> dict[str, Any]:
    if not (draws and len(draws.cutoff)):
        return {}
    ends, rates = (
        draws.interval(choice.chooser.counted(choosing) if choice.chooser else choosing),
        choice.rates(choosing),
    )
    lower, upper = sorted(view.scale.shown(ends))
    most, least = choosing.tally.called_positive(ends)[0] / choosing.tally.positives
    optimism = {rate: getattr(draws, f"{rate}_optimism").mean() for rate in RATES}
    return {
        "lower": lower,
        "upper": upper,
        "lower_log_odds": ends[0] if view.scale is Scale.LOG_ODDS else None,
        "upper_log_odds": ends[1] if view.scale is Scale.LOG_ODDS else None,
        "resamples": len(draws.cutoff),
        "refit": view.scores.refits is not None and view.scores.fitted,
        "least_sensitivity": least,
        "most_sensitivity": most,
        **{f"{rate}_optimism": optimism[rate] for rate in RATES},
        **{f"{rate}_corrected": np.clip(wilson(*getattr(rates, rate)).value - optimism[rate], 0, 1) for rate in RATES},
    }


def _holding_up(view: ModelView, choice: Choice, choosing: Sample) -> dict[str, Any]:
    """The rates on the choosing rows, and how they change on the split that counts."""
    split, row = view.study.design.assessed_on, dict[str, Any]()
    for rate in RATES:
        before = wilson(*getattr(choice.rates(choosing), rate))
        row[rate] = before.value
        if split not in ("train", view.scores.chosen_on) and view.samples[split].cases.rarer:
            row |= rate_gap(wilson(*getattr(choice.rates(view.samples[split]), rate)), before).columns(f"{rate}_change")
    return row


def _costs(view: ModelView, choice: Choice, choosing: Sample, hull: Callable[[float], Any]) -> dict[str, Any]:
    """How many false alarms one miss is worth, by the outcomes seen and by the criterion."""
    tally = choosing.tally
    lower, upper = hull(choice.value) / event_weight(tally, view.prevalence)
    row = {"observed_cost_ratio_lower": lower, "observed_cost_ratio_upper": upper}
    if choice.chooser and choice.chooser.rule.cost_ratio:
        row["criterion_cost_ratio"] = choice.chooser.rule.cost_ratio(view.prevalence or tally.positives / tally.n)
    return row


def _add_confusion(view: ModelView, choice: Choice, evidence: Evidence) -> None:
    threshold = choice.request.fixed or float(view.scale.shown(choice.value))
    if shift := view.to_prevalence:
        threshold = float(expit(logit(threshold) + shift))
    for split, sample in view.samples.items():
        rates = choice.rates(sample)
        benefit = net_benefit(rates.sample.tally, rates.cutoff, threshold, view.prevalence)
        caught, cleared = rates.sensitivity, rates.specificity
        evidence.add(
            ConfusionMatrix(
                criterion=choice.request.label,
                split=split,
                net_benefit=benefit if view.scale.is_probability else math.nan,
                **calls(rates, event_weight(sample.tally, view.prevalence)),
                **rate_ratio(*caught, *cleared.rest).columns("lr_positive"),
                **rate_ratio(*caught.rest, *cleared).columns("lr_negative"),
                **odds_ratio(caught, cleared).columns("odds_ratio"),
            )
        )


def add_confusion(view: ModelView, evidence: Evidence) -> None:
    for choice in view.choices:
        _add_confusion(view, choice, evidence)


def add_cutoffs(view: ModelView, evidence: Evidence) -> None:
    choices, draws = {choice.request.label: choice for choice in view.choices}, resample_cutoffs(view, evidence)
    choosing = view.scores.choosing
    hull = hull_cost_ratios(choosing.tally) if choosing and choosing.cases.rarer else None
    matched = [choice.request for choice in view.choices if choice.request.name == MATCHED]
    requests = [*view.requests, *matched] if view.model.cutoff is not None else [*matched, *view.requests]
    for request in requests:
        row: dict[str, Any] = {}
        if choice := choices.get(request.label):
            row = _place(view, choice)
            if view.scale.is_probability:
                with np.errstate(over="ignore"):
                    row["cost_ratio"] = np.exp(-view.scale.log_odds(choice.value) - view.to_prevalence)
            if choosing and hull:
                row |= _costs(view, choice, choosing, hull)
            if choosing and choice.chooser:
                row["gains_nothing"] = choice.chooser.gains_nothing(
                    choice.chooser.counted(choosing).tally, choice.value
                )
                row |= _uncertainty(view, choice, choosing, draws.get(request.label)) | _holding_up(
                    view, choice, choosing
                )
        chosen_on = view.scores.chosen_on if request.fixed is None else "fixed"
        evidence.add(
            Cutoff(criterion=request.label, name=request.name, chooses=request.chooses, chosen_on=chosen_on, **row)
        )
