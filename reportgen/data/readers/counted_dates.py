"""Stata, SAS and SPSS store a date as a count. Only its display format says of what, and since when."""

import re

import numpy as np
import pandas as pd

from reportgen.stats import Floats

_DAY = 86_400
_ORIGINS = {"Stata": "1960-01-01", "SAS": "1960-01-01", "SPSS": "1582-10-14"}
_SECONDS = {"millisecond": 0.001, "second": 1, "day": _DAY}
_MONTHS = {"month": 1, "quarter": 3, "half": 6}
_ABOUT_SECONDS = _SECONDS | {"week": 7 * _DAY} | {unit: months * 30 * _DAY for unit, months in _MONTHS.items()}
_BEYOND_ANY_CALENDAR = 10_000 * 365 * _DAY
# Whole names only: YEARGRP is a format of the user's own.
_SAS_DAYS = (
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|WEEKDAY|(WEEK|WORD)DAT[EX]|(YY)?WEEK[UVW]"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|(B|E|IS|ND)8601DA|NLDATE[A-Z]*|NENGO|MINGUO|HE?B?DATE"
    r"|PDJUL[GI]|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_SECONDS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|(B|E|IS|ND)8601(D[NTXZ]|LX)|NLDATM[A-Z]*"
    r"|[A-Z]{3}DFDT"
)
_WIDTH = r"\d*\.?\d*"
_UNITS = {
    "Stata": {
        r"%-?t[cC].*": "millisecond",
        r"%-?t?d.*": "day",
        r"%-?tw.*": "week",
        r"%-?tm.*": "month",
        r"%-?tq.*": "quarter",
        r"%-?th.*": "half",
    },
    "SAS": {
        f"(?i)({_SAS_DAYS}){_WIDTH}": "day",
        f"(?i)({_SAS_SECONDS}){_WIDTH}": "second",
        f"(?i)(TIME|TIMEAMPM|HHMM|TOD|(B|E|IS)8601TM){_WIDTH}": "clock",
    },
    "SPSS": {f"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}": "second", f"D?TIME{_WIDTH}": "clock"},
}


def counts_years(display: str) -> bool:
    """Such a count is the year itself, and stays a number, since it may be a predictor."""
    return bool(re.match(r"%-?ty", display))


def _after(origin: np.datetime64, counts: Floats, unit: str) -> np.ndarray:
    if unit in _SECONDS:
        return origin + np.floor(counts * _SECONDS[unit]).astype("timedelta64[s]")
    first_month, whole = origin.astype("datetime64[M]"), np.floor(counts)
    if unit == "week":
        # Each Stata year has 52 weeks, and the first starts on 1 January.
        return first_month + (whole // 52 * 12).astype("timedelta64[M]") + (whole % 52 * 7).astype("timedelta64[D]")
    return first_month + (whole * _MONTHS[unit]).astype("timedelta64[M]")


def as_moments(values: pd.Series, program: str, display: str) -> pd.Series | None:
    """None where the values are plain numbers."""
    unit = next((unit for pattern, unit in _UNITS[program].items() if re.fullmatch(pattern, display)), None)
    if unit == "clock":
        moments = as_moments(values, "SAS", "DATETIME")
        return None if moments is None else moments.dt.strftime("%H:%M:%S")
    if unit is None or values.abs().max() > _BEYOND_ANY_CALENDAR / _ABOUT_SECONDS[unit]:
        return None
    return pd.Series(_after(np.datetime64(_ORIGINS[program]), values.to_numpy(float), unit).astype("datetime64[s]"))
