"""The smooth calibration curve, and what a new intercept or slope would achieve."""

from typing import Any

import numpy as np
from scipy.special import expit

from reportgen.core.findings import Evidence
from reportgen.stats import Z95, calibration, ratio
from reportgen.stats.calibration import Forecasts
from reportgen.stats.logistic import invert
from reportgen.tables.clinical import CalibrationPoint, Recalibration

POINTS = 30
# With the median risk under this part of the highest, a plain axis would crowd most cases into its corner.
LEAST_MEDIAN = 0.12


def add_curve(split: str, forecasts: Forecasts, evidence: Evidence) -> None:
    tally, smooth = forecasts.tally, forecasts.smooth
    top, median = forecasts.probability[tally.reaching([0.005, 0.5]) - 1]
    if not top > 0:
        return
    power = 2 if median < LEAST_MEDIAN * top else 1
    steps = top * np.linspace(0, 1, 2 * POINTS + 1) ** power
    edges, centres = np.append(-1, steps[2::2]), steps[1::2]
    observed, variance = (np.interp(centres, smooth.x, part, left=np.nan) for part in smooth[1:])
    margin = Z95 * np.sqrt(variance * forecasts.design_effect)
    above = len(tally.values) - np.searchsorted(forecasts.probability[::-1], edges, side="right")
    evidence.tables.add_columns(
        CalibrationPoint,
        split=split,
        predicted=centres,
        observed=observed.clip(0, 1),
        lower=(observed - margin).clip(0, 1),
        upper=(observed + margin).clip(0, 1),
        events=ratio(-np.diff(tally.tp[above]), tally.positives),
        others=ratio(-np.diff(tally.fp[above]), tally.negatives),
        by_roots=power == 2,
    )


def add_recalibration(split: str, forecasts: Forecasts, evidence: Evidence) -> None:
    """Each score is corrected by Efron's (2004) covariance penalty, for having been fitted on these rows."""
    tally, finite = forecasts.tally, forecasts.finite
    before: dict[str, Any] = {
        f"{score.__name__}_before": score(forecasts).value for score in (calibration.brier, calibration.log_loss)
    }
    for method, size in (("intercept", 1), ("slope", 2)):
        if not (line := calibration.recalibrated(forecasts, with_slope=size == 2)):
            continue
        intercept, slope = [*line[0], 1][:2]
        evidence.add(row := Recalibration(method=method, split=split, intercept=intercept, slope=slope, **before))
        if slope > 0:
            after = Forecasts(forecasts.sample, expit(log_odds := intercept + slope * forecasts.log_odds), log_odds)
            risk, x = (
                after.probability[finite],
                np.array([np.ones(len(log_odds[finite])), forecasts.log_odds[finite]])[:size],
            )
            first, second = ((x * tally.rows[finite] * (risk * (1 - risk)) ** power) @ x.T for power in (1, 2))
            per_case = forecasts.design_effect / tally.n
            row.brier = calibration.brier(after).value + 2 * np.trace(invert(first) @ second) * per_case
            row.log_loss = calibration.log_loss(after).value + size * per_case
            row.deciles_p = calibration.hosmer_lemeshow(after, fitted_here=size == 2).p_value
