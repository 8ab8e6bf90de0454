"""What the bootstrap shows: how far each cutoff moves, and by how much its own rows flatter a model."""

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.evaluate.study import ModelView
from reportgen.stats import bootstrap, calibration
from reportgen.stats.cluster_bootstrap import cluster_bootstrap
from reportgen.stats.discrimination import auc
from reportgen.stats.sample import Sample
from reportgen.stats.selection import Chooser
from reportgen.tables.ranking import Optimism

CORRECTED = ("auc", "brier", "calibration_intercept", "calibration_slope")


def _figures(view: ModelView, sample: Sample) -> list[float]:
    """As in rms::validate, the intercept is that of the logit that gives the slope."""
    if to_log_odds := view.scores.to_log_odds:
        view, sample = view.forecaster, Sample(to_log_odds(sample.scores), sample.cases)
    if not view.scale.is_probability:
        return [auc(sample.tally)]
    forecasts = view.forecasts(sample if view.scores.fitted else sample.at_prevalence(view.prevalence))
    line = calibration.recalibrated(forecasts, with_slope=True)
    return [auc(sample.tally), calibration.brier(forecasts).value, *(line[0] if line else [np.nan] * 2)]


def _add_optimism(view: ModelView, gaps: list[np.ndarray], evidence: Evidence) -> None:
    apparent = _figures(view, view.samples["train"].known)
    by_metric = np.reshape(gaps, (len(gaps), len(apparent))).T
    for metric, value, found in zip(CORRECTED, apparent, by_metric, strict=False):
        found = found[np.isfinite(found)]
        optimism = 0 if not view.scores.fitted else found.mean() if len(found) else np.nan
        evidence.add(
            Optimism(metric=metric, apparent=value, optimism=optimism, corrected=value - optimism, resamples=len(found))
        )


def _without_refits(
    choosers: dict[str, Chooser], choosing: Sample, resamples: int, seed: int
) -> dict[str, bootstrap.Draws]:
    if choosing.cases.uncertainty.draws < 2:
        return {}
    draws = {
        label: cluster_bootstrap([each], each.counted(choosing), resamples, seed)[0]
        for label, each in choosers.items()
        if each.weigh
    }
    plain = {label: each for label, each in choosers.items() if not each.weigh}
    if choosing.cases.are_independent or not plain:
        return draws | {
            label: bootstrap.bootstrap(each, choosing.tally, resamples, seed) for label, each in plain.items()
        }
    return draws | dict(zip(plain, cluster_bootstrap(list(plain.values()), choosing, resamples, seed), strict=True))


def resample_cutoffs(view: ModelView, evidence: Evidence) -> dict[str, bootstrap.Draws]:
    """By criterion. In a bootstrap design, the same refits give the model's optimism."""
    spec, design, choosing = view.study.spec, view.study.design, view.scores.choosing
    choosers = {choice.request.label: choice.chooser for choice in view.choices if choice.chooser}
    if not (design.resamples or (spec.cutoffs.resamples and choosers)) or not choosing:
        return {}
    if not view.scores.refits:
        return _without_refits(choosers, choosing, spec.cutoffs.resamples, spec.seed)
    draws, gaps = dict[str, list[bootstrap.Draws]](), []
    for resample, original in view.scores.refits(design.resamples or spec.cutoffs.resamples):
        for label, chooser in choosers.items() if resample.cases.rarer else ():
            draws.setdefault(label, []).append(
                bootstrap.draw_once(
                    chooser, chooser.counted(resample).tally, chooser.counted(original).tally if original else None
                )
            )
        if design.resamples and original and view.scores.fitted:
            gaps.append(np.subtract(_figures(view, resample), _figures(view, original)))
    if design.resamples:
        _add_optimism(view, gaps, evidence)
    return {label: bootstrap.join(parts) for label, parts in draws.items()}
