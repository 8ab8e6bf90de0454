"""The bootstrap of a model's cutoffs, with refits or without."""

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.evaluate.optimism import add_optimism, figures_of
from reportgen.evaluate.study import ModelView
from reportgen.stats import bootstrap
from reportgen.stats.cluster_bootstrap import cluster_bootstrap
from reportgen.stats.sample import Sample
from reportgen.stats.selection import Chooser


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
            gaps.append(np.subtract(figures_of(view, resample), figures_of(view, original)))
    if design.resamples:
        add_optimism(view, gaps, evidence)
    return {label: bootstrap.join(parts) for label, parts in draws.items()}
