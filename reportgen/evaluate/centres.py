"""The AUC and observed over expected in each centre, pooled by random effects as Debray and others (2017) advise."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from reportgen.core.findings import Evidence
from reportgen.evaluate.groupings import grouping_of
from reportgen.evaluate.groups import Group
from reportgen.evaluate.study import ModelView
from reportgen.spec.policy import POOLED_LEVEL
from reportgen.stats import Z95, calibration, discrimination
from reportgen.stats.pooling import random_effects
from reportgen.stats.sample import Sample
from reportgen.tables.clinical import Centre

FEWEST_CENTRES = 3
Measured = tuple[float, float] | None
"""A figure on the scale that it is pooled on, and its standard error."""


def _within(sample: Sample) -> Sample:
    """Where the centre is itself the cluster, its cases are independent inside it."""
    return sample if sample.cases.uncertainty.draws > 1 else Sample(sample.scores, replace(sample.cases, cluster=None))


def _logit_auc(view: ModelView, split: str, group: Group) -> Measured:
    sample = _within(view.sample_of(split, group))
    area, error = discrimination.auc(sample.tally), discrimination.auc_error(sample).value
    return (float(logit(area)), error / (area * (1 - area))) if error > 0 and 0 < area < 1 else None


def _log_level(view: ModelView, split: str, group: Group) -> Measured:
    forecaster = view.forecaster
    if not (group.cases.rarer and forecaster.scale.is_probability):
        return None
    (hits, n), mean = calibration.events_against_forecast(
        forecaster.forecasts(_within(forecaster.for_calibration(split, group)))
    )
    return (math.log(hits / n / mean), math.sqrt(1 / hits - 1 / n)) if mean and 0 < hits < n else None


def _add_measure(
    measured: dict[str, Measured], back: Callable[[Any], Any], keys: dict[str, Any], evidence: Evidence
) -> None:
    usable = {level: found for level, found in measured.items() if found}
    if len(usable) < FEWEST_CENTRES:
        return
    values, errors = np.transpose(list(usable.values()))
    ends = {"lower": back(values - Z95 * errors), "upper": back(values + Z95 * errors)}
    evidence.tables.add_columns(Centre, **keys, level=np.array(list(usable)), value=back(values), **ends)
    mean, margin, reach, tau = random_effects(values, errors**2)
    steps = {"value": 0, "lower": -margin, "upper": margin, "prediction_lower": -reach, "prediction_upper": reach}
    summary = {name: back(mean + step) for name, step in steps.items()}
    evidence.add(
        Centre(**keys, level=None, centres=len(usable), left_out=len(measured) - len(usable), tau=tau, **summary)
    )


def add_centres(view: ModelView, evidence: Evidence) -> None:
    study, split = view.study, view.study.design.assessed_on
    for name in (study.dataset.name(written) for written, segment in study.spec.segments.items() if segment.centre):
        groups = study.groups(f"segment {name}", grouping_of(name, study).column, pool=True)[split]
        for measure, find, back in (("auc", _logit_auc, expit), ("observed_expected", _log_level, np.exp)):
            measured = {group.level: find(view, split, group) for group in groups if group.level != POOLED_LEVEL}
            _add_measure(measured, back, {"variable": name, "measure": measure}, evidence)
