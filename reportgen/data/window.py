"""Which rows are old enough to have an outcome."""

from datetime import date

import pandas as pd

from reportgen.spec.data import DataSpec


def last_known_day(spec: DataSpec, as_of: date) -> date | None:
    return spec.window and (pd.Timestamp(as_of) - pd.DateOffset(**{spec.window[1]: spec.window[0]})).date()
