"""The readers that count. Each loads its library only when it is used."""

from functools import partial
from importlib import import_module
from typing import Any

from reportgen.data.counting.plan import plan_of
from reportgen.data.readers.raw import RawTable
from reportgen.data.readers.sources import Readers
from reportgen.data.wanted import WantedColumns
from reportgen.errors import fault


def _count(module: str, wanted: WantedColumns, *arguments: Any) -> RawTable:
    try:
        count = getattr(import_module(f"reportgen.data.counting.{module}"), f"count_{module}")
    except ImportError as error:
        raise fault(f'data.aggregate needs {error.name}. In the checkout, run: pip install ".[duckdb]"') from None
    return count(partial(plan_of, wanted), *arguments)


def counting_readers(wanted: WantedColumns) -> Readers:
    return Readers(partial(_count, "files", wanted), partial(_count, "query", wanted))
