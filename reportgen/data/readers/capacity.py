"""Refuse rows that will not fit in memory, before they are read."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from reportgen.data.readers.raw import refusal

# A low estimate, so that what would fit is not refused.
BYTES_PER_ROW, BYTES_PER_CELL = 80, 15


@cache
def memory() -> float:
    """The machine's or, where that is less, its container's."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return min(limits)


def refuse_too_many(name: str, rows: float, columns: int) -> None:
    if (needed := rows * (BYTES_PER_ROW + BYTES_PER_CELL * columns)) > memory():
        message = (
            f" needs about {needed / 1e9:,.1f} GB of memory or more, and there are {memory() / 1e9:,.1f}. "
            "To back-test scores, set data.aggregate: true. To fit a model, take a sample."
        )
        raise refusal(name, message, "it will not fit in memory without data.aggregate")
