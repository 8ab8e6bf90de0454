"""Performance by period of the date column."""

import numpy as np
import pandas as pd

from reportgen.core.dataset import MAX_LEVELS, Category, Dataset
from reportgen.core.findings import Evidence
from reportgen.errors import SpecError
from reportgen.evaluate.groups import rows_by_level
from reportgen.evaluate.model_view import ModelView
from reportgen.stats.calibration import observed_over_expected
from reportgen.stats.discrimination import auc, auc_error, auc_interval
from reportgen.stats.intervals import wilson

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


def add_periods(view: ModelView, periods: Category, evidence: Evidence) -> None:
    for split, rows in view.dataset.splits.items():
        for period, members in rows_by_level(periods, rows):
            tally, expected = view.tally(members), view.expected_events(members)
            error = auc_error(tally)
            evidence.tables.add(
                "periods",
                split=split,
                period=period,
                n=tally.n,
                events=tally.positives,
                predicted=expected / tally.n,
                **auc_interval(auc(tally), error).columns("auc"),
                auc_std_error=error,
                **wilson(tally.positives, tally.n).columns("event_rate"),
                **observed_over_expected(tally.positives, tally.n, expected).columns("observed_expected"),
            )
