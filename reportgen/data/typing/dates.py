"""Read a date column in any common spelling, and never guess the order of day, month and year."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from reportgen.data.readers.typed import TypedTable
from reportgen.data.typing.cells import Cells
from reportgen.stats import Bools

Refuse = Callable[[Bools, str], None]

_YEAR_LAST = r"^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d\d)(?:[ T,]+\d{1,2}:\d\d.*)?$"
_NAMED_MONTH = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_OTHER_FORMS = (
    "%Y%m",
    "%Y%m%d",
    "%Y.%m.%d",
    "%Y/%m",
    "%m/%Y",
    "%m-%Y",
    "%b-%y",
    "%d%b%Y",
    "%d%b%y",
    "%d-%b-%y",
    "%Ym%m",
)
_AT_MIDNIGHT = r"[ T]00:00(?::00(?:\.0+)?)? ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
_FAR_YEAR = r"(?<![\d.])(?:2[3-9]|[3-9]\d|100)\d\d(?:[-/]\d\d[-/]|1231$)|[-/.A-Za-z]9999\b"
# Spreadsheet day numbers for 1990 to 2099. SAS and Stata count from 1960, and stay below these until 2050.
_SERIALS = (32874, 73050)


def _read(texts: pd.Series, pattern: str) -> pd.Series:
    """A time with an offset falls on its UTC day."""
    moments = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True).dt.tz_localize(None)
    return moments.dt.as_unit("s").where(moments.dt.year.between(1800, 2200))


def _iso(texts: pd.Series) -> pd.Series:
    """Where every time is a local midnight, the values are dates, and keep their day."""
    texts = texts.where(texts.str.match(r"\d{4}[-/]\d")).str.removesuffix(" UTC")
    if texts.dropna().str.contains(_AT_MIDNIGHT).all():
        texts = texts.str.replace(_AT_MIDNIGHT, "", regex=True)
    return _read(texts, "ISO8601")


def _year_last(texts: pd.Series, refuse: Refuse) -> pd.Series:
    parts = texts.str.extract(_YEAR_LAST)
    first, second, found = pd.to_numeric(parts[0]), pd.to_numeric(parts[2]), parts[0].notna()
    year_first = _read(parts[0] + " " + parts[2] + " " + parts[3], "%y %m %d")
    if year_first[found].notna().all() and parts[3].nunique() > first.nunique():
        refuse(found.to_numpy(), 'may start with the year. Set data.date_format, such as "%y-%m-%d" or "%d/%m/%y".')
    day_first, month_first = first > 12, second > 12
    if day_first.any() and month_first.any():
        rarer = min(month_first, day_first, key=lambda shown: shown.sum())
        refuse(rarer.to_numpy(), "has day and month in another order than the other dates. Correct it.")
    if not (day_first.any() or month_first.any()):
        # Those who write dates with dots put the day first.
        unclear = ((first - second).abs() > 0) & (parts[1] != ".")
        refuse(unclear.to_numpy(), 'may be day first or month first. Set data.date_format to "%d/%m/%Y" or "%m/%d/%Y".')
    day, month = (parts[2], parts[0]) if month_first.any() else (parts[0], parts[2])
    joined = day + " " + month + " " + parts[3]
    return _read(joined, "%d %m %Y").fillna(_read(joined, "%d %m %y"))


def _other_spellings(texts: pd.Series) -> pd.Series:
    quarters = texts.str.extract(r"(?i)^(\d{4})[- ]?q([1-4])$")
    dates = _read(quarters[0] + quarters[1].map({"1": "01", "2": "04", "3": "07", "4": "10"}).astype("str"), "%Y%m")
    untimed = texts.str.replace(r"[: ]\d\d[:.]\d\d[:.]\d\d[.\d]*( [AP]M)?$", "", regex=True)
    for pattern in _OTHER_FORMS:
        # pandas takes one digit for a month or a day, and so would read the period 202413 as 3 January.
        unfit = untimed.str.fullmatch(r"\d{5,7}" if pattern == "%Y%m%d" else r"\d{5}|\d{7}")
        dates = dates.fillna(_read(untimed[dates.isna() & ~unfit], pattern))
    rest = texts[dates.isna()]
    named = rest[rest.str.contains(_NAMED_MONTH) & rest.str.contains(r"\d{4}|\d\D+\d\d")]
    serials = pd.to_numeric(rest, errors="coerce").astype(float)
    days = pd.to_datetime(serials[serials.between(*_SERIALS)] // 1, unit="D", origin="1899-12-30")
    return dates.fillna(_read(named, "mixed")).fillna(days)


def _whole(texts: pd.Series) -> pd.Series:
    """A column of numbers with a gap is saved as floats: 202401.0."""
    return texts.str.replace(r"^(\d{4,})[.,]0+$", r"\1", regex=True)


def _any_spelling(texts: pd.Series, refuse: Refuse) -> pd.Series:
    texts = _whole(texts)
    dates = _iso(texts)
    if (dates.isna() & texts.notna()).any():
        dates = dates.fillna(_year_last(texts, refuse))
        dates = dates.fillna(_other_spellings(texts[dates.isna()].dropna()))
    return dates


def _texts(cells: Cells) -> pd.Series:
    return pd.Series(cells.distinct.texts, dtype="str").str.strip().mask(cells.number_gaps)


def as_dates(cells: Cells, pattern: str | None) -> np.ndarray:
    texts = _texts(cells)
    if isinstance(cells.table, TypedTable) and cells.name in cells.table.years:
        pattern = "%Y"
    if pattern:
        dates = _read(texts, pattern)
        dates = dates.fillna(_read(_whole(texts[dates.isna()]), pattern))
        # A stored date arrives as ISO text, whatever the spelling of the typed ones.
        dates = dates.fillna(_iso(texts.where(texts.str.match(r"\d{4}-\d\d-\d\d"))))
    else:
        dates = _any_spelling(texts, cells.refuse_first)
    unread = dates.isna() & texts.notna()
    cells.refuse_first(
        texts.where(unread).str.contains(_FAR_YEAR).to_numpy(),
        "is too far ahead to be a real date. If it stands for none, list it under data.missing_values.",
    )
    cells.refuse_first(
        unread.to_numpy(),
        f"is not a date{f' of the form {pattern}' if pattern else ''}. Correct it, or set data.date_format.",
    )
    return dates.to_numpy().astype("datetime64[D]")[cells.distinct.codes]


def looks_like_dates(cells: Cells) -> bool:
    texts = _texts(cells).dropna()[:200]
    return bool(_any_spelling(texts, lambda rows, problem: None).notna().mean() > 0.8)
