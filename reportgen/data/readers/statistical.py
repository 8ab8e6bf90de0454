"""The files of Stata, SAS and SPSS."""

import codecs
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.readers.counted_dates import as_moments, counts_years
from reportgen.data.readers.names import Select, pick_columns
from reportgen.data.readers.raw import RawTable, file_hash
from reportgen.data.readers.typed import from_series, typed_table
from reportgen.errors import InputError
from reportgen.spec.data import DataSpec
from reportgen.support import labels

FORMATS = {
    ".dta": ("dta", "Stata"),
    ".sas7bdat": ("sas7bdat", "SAS"),
    ".xpt": ("xport", "SAS"),
    ".sav": ("sav", "SPSS"),
    ".zsav": ("sav", "SPSS"),
}
TRANSPORT_RECORD = 80
# The reader decodes with iconv, which has other names for these than Python.
_ICONV_NAMES = {
    "utf-8-sig": "utf-8",
    "mac-roman": "macintosh",
    "mac-latin2": "mac-centraleurope",
    "mac-iceland": "mac-is",
    "iso2022_jp": "iso-2022-jp",
    "iso2022_kr": "iso-2022-kr",
    "kz1048": "rk1048",
    "ptcp154": "pt154",
}


def _iconv_name(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return _ICONV_NAMES.get(name, name.replace("_", "-").replace("iso8859", "iso-8859"))


def _shown_labels(values: pd.Series, about: Any, spec: DataSpec) -> dict[Any, str]:
    """Value labels replace their codes where every code has one, unless the spec names the event by its code."""
    named = about.variable_value_labels.get(values.name, {})
    by_label = any(labels.find(event, named.values()) for event in spec.event_labels)
    if not named or (labels.find(spec.target, [values.name]) and not by_label):
        return {}
    return named if all(code in named for code in values.dropna().unique()) else {}


def _as_shown(values: pd.Series, about: Any, program: str) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(values):
        return values
    if (moments := as_moments(values, program, about.original_variable_types.get(values.name) or "")) is not None:
        return moments
    return values.astype("float32") if about.readstat_variable_types[values.name] == "float" else values


def read_statistical(path: Path, name: str, spec: DataSpec, select: Select) -> RawTable:
    import pyreadstat

    reader, program = FORMATS[path.suffix.lower()]
    read = getattr(pyreadstat, f"read_{reader}")
    if reader == "xport" and path.stat().st_size % TRANSPORT_RECORD:
        raise InputError(f"{name} is cut short, or is not a SAS transport file. Export it again.")
    encoding = spec.encoding and _iconv_name(spec.encoding)
    try:
        names = read(path, metadataonly=True, encoding=encoding)[1].column_names
        picked = pick_columns(name, names, select)
        frame, about = read(path, usecols=list(picked.values()), encoding=encoding, disable_datetime_conversion=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{name} cannot be read: {error}. If its text is at fault, set data.encoding.") from None
    columns, orders = {}, {}
    for column, stored in picked.items():
        named = _shown_labels(frame[stored], about, spec)
        columns[column] = from_series(frame[stored].map(named) if named else _as_shown(frame[stored], about, program))
        if named and about.variable_measure.get(stored) == "ordinal":
            orders[column] = list(dict.fromkeys(named[code] for code in sorted(named)))
    table = typed_table(name, columns, program, file_hash(path))
    table.orders = orders
    table.years = {
        column for column, stored in picked.items() if counts_years(about.original_variable_types.get(stored) or "")
    }
    return table
