"""By how much its own rows flatter a model."""

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.evaluate.study import ModelView
from reportgen.stats import calibration
from reportgen.stats.discrimination import auc
from reportgen.stats.sample import Sample
from reportgen.tables.ranking import Optimism

CORRECTED = ("auc", "brier", "calibration_intercept", "calibration_slope")


def figures_of(view: ModelView, sample: Sample) -> list[float]:
    """As in rms::validate, the intercept is that of the logit that gives the slope."""
    if to_log_odds := view.scores.to_log_odds:
        view, sample = view.forecaster, Sample(to_log_odds(sample.scores), sample.cases)
    if not view.scale.is_probability:
        return [auc(sample.tally)]
    forecasts = view.forecasts(sample if view.scores.fitted else sample.at_prevalence(view.prevalence))
    line = calibration.recalibrated(forecasts, with_slope=True)
    return [auc(sample.tally), calibration.brier(forecasts).value, *(line[0] if line else [np.nan] * 2)]


def add_optimism(view: ModelView, gaps: list[np.ndarray], evidence: Evidence) -> None:
    apparent = figures_of(view, view.samples["train"].known)
    by_metric = np.reshape(gaps, (len(gaps), len(apparent))).T
    for metric, value, found in zip(CORRECTED, apparent, by_metric, strict=False):
        found = found[np.isfinite(found)]
        optimism = 0 if not view.scores.fitted else found.mean() if len(found) else np.nan
        evidence.add(
            Optimism(metric=metric, apparent=value, optimism=optimism, corrected=value - optimism, resamples=len(found))
        )
