"""The sample that Riley's criteria ask for, beside the one at hand."""

import math

from reportgen.core.findings import Evidence
from reportgen.evaluate.study import ModelView, Study
from reportgen.stats import sample_size
from reportgen.stats.cases import Cases
from reportgen.tables import Tables
from reportgen.tables.clinical import SampleSize
from reportgen.tables.models import Fit, Model

# Where the fit shows no signal, Riley and others advise assuming this part of the highest R².
DEFAULT_PART = 0.15


def _independent(cases: Cases) -> float:
    return cases.n if cases.are_independent else cases.event_rate().n


def _development(view: ModelView, tables: Tables) -> tuple[Cases, dict[str, int], float] | None:
    """R² is the fit's own, shrunk by van Houwelingen's factor."""
    fit, cases = tables.one(Fit, model=view.name), view.study.design.fitting
    if not fit or view.model.kind not in ("logit", "gam") or view.model.imbalance:
        return None
    slopes, rate, n = (
        tables.candidate_slopes(tables.the(Model, model=view.name)),
        cases.mean(cases.outcome),
        _independent(cases),
    )
    gain = (fit["null_deviance"] - fit["deviance"]) * n / cases.n
    r_squared = (
        (1 - math.exp(-gain / n)) * (1 - slopes / gain)
        if gain > 2 * slopes
        else DEFAULT_PART * sample_size.highest_r_squared(rate)
    )
    return cases, sample_size.for_development(slopes, r_squared, rate), r_squared


def _validation(view: ModelView, tables: Tables) -> tuple[Cases, dict[str, int], float] | None:
    split, forecaster = view.study.design.assessed_on, view.forecaster
    area = tables.metric(view.name, "auc", split).value
    if not (area and area < 1) or (view.scores.fitted and (split == "train" or view.study.design.reuses_rows)):
        return None
    cases = view.samples[split].cases.known
    rate = cases.mean(cases.outcome)
    sizes = {"auc": sample_size.for_auc(area, rate)}
    if forecaster.scale.is_probability:
        forecasts = forecaster.forecasts(forecaster.samples[split].known)
        finite = forecasts.finite
        if len(log_odds := forecasts.log_odds[finite]):
            sizes = sample_size.for_calibration(log_odds, forecasts.tally.rows[finite], rate) | sizes
    return cases, sizes, area


def add_sample_sizes(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    for view in views if study.spec.asks_for("sample_size", SampleSize.TABLE) else ():
        for purpose, find in (("development", _development), ("validation", _validation)):
            if found := find(view, evidence.tables):
                actual = _independent(found[0])
                for aim, required in found[1].items():
                    sizes = {"required": required, "actual": actual, "share_of_required": actual / required}
                    evidence.add(SampleSize(model=view.name, purpose=purpose, aim=aim, assumed=found[2], **sizes))
