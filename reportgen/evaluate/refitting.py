"""The bootstrap of a model's cutoffs, with refits or without."""

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.core.scores import Refit
from reportgen.evaluate.optimism import add_optimism, figures_of
from reportgen.evaluate.study import ModelView
from reportgen.stats import Floats, bootstrap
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

    def measure(refit: Refit) -> tuple[dict[str, bootstrap.Draws], Floats | None]:
        resample, original = refit
        drawn = {
            label: bootstrap.draw_once(
                each, each.counted(resample).tally, each.counted(original).tally if original else None
            )
            for label, each in (choosers.items() if resample.cases.rarer else ())
        }
        if design.resamples and original and view.scores.fitted:
            return drawn, np.subtract(figures_of(view, resample), figures_of(view, original))
        return drawn, None

    found = view.scores.refits(design.resamples or spec.cutoffs.resamples, measure)
    if design.resamples:
        add_optimism(view, [gaps for _, gaps in found if gaps is not None], evidence)
    draws = [drawn for drawn, _ in found if drawn]
    return {label: bootstrap.join(drawn[label] for drawn in draws) for label in (choosers if draws else ())}
