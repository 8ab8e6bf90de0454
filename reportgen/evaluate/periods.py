"""Performance by period of the date column."""

import numpy as np
import pandas as pd

from reportgen.core.dataset import MAX_LEVELS, Category, Dataset
from reportgen.core.findings import Evidence
from reportgen.errors import SpecError
from reportgen.evaluate.study import ModelView
from reportgen.stats.calibration import observed_expected
from reportgen.stats.discrimination import auc, auc_error, auc_interval
from reportgen.stats.intervals import wilson
from reportgen.tables.groups import Period

_FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
MOST_PERIODS = 24


def periods_of(dataset: Dataset, period: str | None) -> Category:
    """Left to itself: months, or quarters or years where months would be too many."""
    codes, days = pd.factorize(dataset.dates.astype("datetime64[s]"))
    dates = pd.DatetimeIndex(days)
    for unit in [period] if period else ["month", "quarter", "year"]:
        names = (dates if unit == "week" else dates.to_period("D")).strftime(_FORMATS[unit])
        levels, positions = np.unique(np.array(names, dtype=str), return_inverse=True)
        if len(levels) <= MOST_PERIODS:
            break
    if len(levels) > MAX_LEVELS:
        raise SpecError(f"this gives {len(levels):,} periods, and the limit is {MAX_LEVELS:,}.", "stability", "period")
    return Category(codes, []).recoded(levels.tolist(), positions)


def add_periods(view: ModelView, evidence: Evidence) -> None:
    study, forecaster = view.study, view.forecaster
    if study.dataset.dates is None:
        return
    for split, groups in study.groups(
        "periods", lambda: periods_of(study.dataset, study.spec.stability.period)
    ).items():
        for group in groups:
            sample = view.sample_of(split, group)
            risks = sample if forecaster is view else forecaster.sample_of(split, group)
            known, error = forecaster.for_calibration(split, group, risks), auc_error(sample)
            level = observed_expected(forecaster.forecasts(known))
            evidence.add(
                Period(
                    split=split,
                    period=group.level,
                    **group.size,
                    predicted=forecaster.mean_probability(risks if group.cases.n_pending else known),
                    **auc_interval(auc(sample.tally), error).columns("auc"),
                    auc_std_error=error.value,
                    **wilson(*known.cases.event_rate()).columns("event_rate"),
                    **level.columns("observed_expected"),
                    observed_expected_p=level.p_value,
                )
            )
