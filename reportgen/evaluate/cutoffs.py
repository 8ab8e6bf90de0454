"""Choose each cutoff, measure how sure it is, and apply it unchanged to every split."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.evaluate.model_view import ModelView
from reportgen.evaluate.printing import Printed, printed
from reportgen.evaluate.rates import confusion_row, event_weight
from reportgen.spec.cutoffs import CutoffRequest
from reportgen.stats import bootstrap
from reportgen.stats.calibration import net_benefit
from reportgen.stats.discrimination import hull_cost_ratios
from reportgen.stats.intervals import Estimate, rate_gap, wilson
from reportgen.stats.selection import Chooser
from reportgen.stats.tally import Tally

TIES_NAMED = 5
DIGITS = 5
# A score column's own value is printed in full up to this length.
SHORT_SCORE_DIGITS = 8


@dataclass(frozen=True)
class Cutoff:
    request: CutoffRequest
    value: float
    """On the model's own scale."""
    printed: Printed
    chooser: Chooser | None = None


def _print(view: ModelView, value: float) -> Printed:
    is_short_score = view.model.kind == "score" and float(f"{value:.{SHORT_SCORE_DIGITS}g}") == value
    return printed(view.scale, value, view.next_below(value), SHORT_SCORE_DIGITS if is_short_score else DIGITS)


def _obstacle(view: ModelView, request: CutoffRequest) -> str | None:
    if request.fixed is not None:
        return "fixed_out_of_range" if view.scale.is_probability and not 0 < request.fixed < 1 else None
    if not view.choosing:
        return "one_class_to_choose_on" if view.scores.chosen_on else "no_rows_to_choose_on"
    assert request.criterion
    return "needs_probability" if request.criterion.needs_probability and not view.scale.is_probability else None


def _choose(view: ModelView, request: CutoffRequest, evidence: Evidence) -> Cutoff | None:
    about: dict[str, Any] = {"criterion": request.label, "chosen_on": view.scores.chosen_on, "chooses": request.chooses}
    if case := _obstacle(view, request):
        evidence.find("not_evaluated", "not_evaluated", case=case, **about)
        return None
    if request.fixed is not None:
        value = float(view.scale.from_shown(request.fixed))
        return Cutoff(request, value, Printed(request.label, False, value))
    assert request.criterion and view.choosing
    chooser = Chooser(
        request.criterion.rule(**dict(request.parameters)),
        view.spec.cutoffs.prevalence,
        view.scale.shown if request.criterion.needs_probability else None,
    )
    best = chooser.best(view.choosing)
    if not len(best):
        evidence.find("not_evaluated", "not_evaluated", case="no_candidate", **about)
        return None
    cutoff = Cutoff(request, float(best[0]), _print(view, best[0]), chooser)
    if len(best) > 1:
        named = [_print(view, value)[:2] for value in best[: 1 + TIES_NAMED]]
        evidence.find("tied_cutoffs", "note", cutoffs=named, n=len(best), **about)
    if chooser.gains_nothing(view.choosing, cutoff.value):
        evidence.find("no_gain", "warn", **about)
    return cutoff


def _resample(view: ModelView, cutoffs: list[Cutoff]) -> dict[str, bootstrap.Draws]:
    resamples = view.spec.cutoffs.resamples
    choosers = {cutoff.request.label: cutoff.chooser for cutoff in cutoffs if cutoff.chooser}
    if not (resamples and choosers and view.choosing):
        return {}
    if not view.scores.refits:
        return {
            label: bootstrap.bootstrap(chooser, view.choosing, resamples, view.spec.seed)
            for label, chooser in choosers.items()
        }
    draws: dict[str, list[bootstrap.Draws]] = {}
    for resample, original in view.scores.refits(resamples):
        resampled, unchanged = Tally.of(*resample), Tally.of(*original) if original else None
        for label, chooser in choosers.items():
            draws.setdefault(label, []).append(bootstrap.draw_once(chooser, resampled, unchanged))
    return {label: bootstrap.join(parts) for label, parts in draws.items()}


def _uncertainty(view: ModelView, draws: bootstrap.Draws | None) -> dict[str, Any]:
    if not (draws and len(draws.cutoff) and view.choosing):
        return {}
    ends = draws.interval()
    lower, upper = sorted(view.scale.shown(ends))
    tp, _ = view.choosing.called_positive(ends)
    return {
        "lower": lower,
        "upper": upper,
        "lower_log_odds": ends[0] if view.scale is Scale.LOG_ODDS else None,
        "upper_log_odds": ends[1] if view.scale is Scale.LOG_ODDS else None,
        "resamples": len(draws.cutoff),
        "refit": view.scores.refits is not None,
        "least_sensitivity": tp[1] / view.choosing.positives,
        "most_sensitivity": tp[0] / view.choosing.positives,
        "sensitivity_optimism": draws.sensitivity_optimism.mean(),
        "specificity_optimism": draws.specificity_optimism.mean(),
    }


def _class_rates(tally: Tally, cutoff: float) -> dict[str, Estimate]:
    tp, fp = tally.called_positive(cutoff)
    return {"sensitivity": wilson(tp, tally.positives), "specificity": wilson(tally.negatives - fp, tally.negatives)}


def _holding_up(view: ModelView, cutoff: Cutoff) -> dict[str, Any]:
    """The rates on the choosing rows, and how they change on the headline split."""
    if not (cutoff.chooser and view.choosing):
        return {}
    row, split = {}, view.dataset.headline_split
    later = view.tallies[split] if split not in ("train", view.scores.chosen_on) else None
    after = _class_rates(later, cutoff.value) if later else None
    for name, before in _class_rates(view.choosing, cutoff.value).items():
        row[name] = before.value
        row |= (rate_gap(after[name], before) if after else Estimate()).columns(f"{name}_change")
    return row


def _costs(view: ModelView, cutoff: Cutoff, hull: Callable[[float], Any] | None) -> dict[str, Any]:
    """How many false alarms one miss is worth: by the probability, by the criterion, and by the outcomes seen."""
    row: dict[str, Any] = {}
    if view.scale.is_probability:
        with np.errstate(over="ignore"):
            row["cost_ratio"] = np.exp(-view.scale.log_odds(cutoff.value))
    if view.choosing and hull:
        weight = event_weight(view.choosing, view.spec.cutoffs.prevalence)
        row["observed_cost_ratio_lower"], row["observed_cost_ratio_upper"] = hull(cutoff.value) / weight
        if cutoff.chooser and cutoff.chooser.rule.cost_ratio:
            prevalence = view.spec.cutoffs.prevalence or view.choosing.positives / view.choosing.n
            row["criterion_cost_ratio"] = cutoff.chooser.rule.cost_ratio(prevalence)
    return row


def _add_confusion(view: ModelView, cutoff: Cutoff, evidence: Evidence) -> None:
    threshold = cutoff.request.fixed or float(view.scale.shown(cutoff.value))
    for split, tally in view.tallies.items():
        row = confusion_row(tally, cutoff.value, event_weight(tally, view.spec.cutoffs.prevalence))
        benefit = net_benefit(row["tp"], row["fp"], tally.n, threshold) if view.scale.is_probability else math.nan
        evidence.tables.add("confusion", criterion=cutoff.request.label, split=split, **row, net_benefit=benefit)


_EMPTY_ROW = dict.fromkeys(
    """cutoff cutoff_log_odds lower upper chosen_on printed printed_as_log_odds lower_log_odds upper_log_odds
    resamples refit least_sensitivity most_sensitivity sensitivity_optimism specificity_optimism
    sensitivity sensitivity_change sensitivity_change_lower sensitivity_change_upper
    specificity specificity_change specificity_change_lower specificity_change_upper
    cost_ratio criterion_cost_ratio observed_cost_ratio_lower observed_cost_ratio_upper""".split()  # noqa: SIM905
)


def add_cutoffs(view: ModelView, evidence: Evidence) -> list[Cutoff]:
    requests = view.spec.cutoffs.requests(view.scale.is_probability)
    found = {request.label: _choose(view, request, evidence) for request in requests}
    cutoffs = [cutoff for cutoff in found.values() if cutoff]
    draws, hull = _resample(view, cutoffs), hull_cost_ratios(view.choosing) if view.choosing else None
    for request in requests:
        row = {"criterion": request.label, "name": request.name, "chooses": request.chooses} | _EMPTY_ROW
        row["chosen_on"] = view.scores.chosen_on if request.fixed is None else "fixed"
        if cutoff := found[request.label]:
            shown = view.scale.shown(cutoff.value) if request.fixed is None else request.fixed
            log_odds = view.scale.log_odds(cutoff.value) if request.fixed is None else Scale.PROBABILITY.log_odds(shown)
            row |= {"cutoff": shown, "cutoff_log_odds": log_odds if view.scale.is_probability else None}
            row |= {"printed": cutoff.printed.text, "printed_as_log_odds": cutoff.printed.as_log_odds}
            row |= _uncertainty(view, draws.get(request.label)) | _holding_up(view, cutoff) | _costs(view, cutoff, hull)
            _add_confusion(view, cutoff, evidence)
        evidence.tables.add("cutoffs", **row)
    return cutoffs
