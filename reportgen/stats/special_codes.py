"""Find numbers that stand for something else, such as 9999 for "not known"."""

import re

import numpy as np

from reportgen.stats import Floats, Ints

MOST_CODES = 5
# The ordinary values nearest to an end show how they thin out there.
NEIGHBOURS = 5
# 9, 99, 999.9 and the values just under them, such as 96 and 9998; 77, 888 and so on.
_CODE_LIKE = re.compile(r"9+(\.9+)?|9+[5-8]|9{3,}\d|7{2,}|8{2,}")


def _looks_like_code(value: float) -> bool:
    return bool(_CODE_LIKE.fullmatch(f"{abs(value):.15g}"))


def _stands_apart(codes: Floats, rows: Ints, rest: Floats, rest_rows: Ints) -> bool:
    """Both run inwards from one end of the column. A long tail thins out by degrees, and a code does not."""
    gap, reach = abs(codes[-1] - rest[0]), abs(rest[0] - rest[-1])
    step, repeated = np.abs(np.diff(rest[: NEIGHBOURS + 1])).max(), rows.max() >= 3
    piled = rows.max() >= 3 * np.median(rest_rows[:NEIGHBOURS])
    code_like, varied = all(map(_looks_like_code, codes)), len(rest) > NEIGHBOURS
    negative_among_counts = codes.max() < 0 <= rest.min() and not np.any(codes % 1) and np.ptp(codes) < gap
    return bool(
        (varied and gap / (10 if code_like else 1e9) > reach)
        or (varied and repeated and negative_among_counts and gap > max(2 * step, 1.5))
        or (repeated and code_like and gap / 3 > step and (gap > reach or (piled and gap > max(reach / 5, 6 * step))))
        or (len(codes) == 1 and rows[0] >= 5 and piled and len(rest) >= 20 and gap / 5 > reach)
    )


def _codes_at_start(values: Floats, rows: Ints) -> int:
    """How many of the first distinct values are codes. Zero never is one."""
    sizes = range(1, min(MOST_CODES, len(values) - 2) + 1)
    apart = (n for n in sizes if values[:n].all() and _stands_apart(values[:n], rows[:n], values[n:], rows[n:]))
    return max(apart, default=0)


def special_codes(column: Floats, count: Ints | None = None) -> dict[float, int]:
    """Each code with its cases, lowest first."""
    known = column[has_value := ~np.isnan(column)]
    if count is not None:
        values, positions = np.unique(known, return_inverse=True)
        rows = np.bincount(positions, count[has_value]).astype(int)
    elif not len(known) or all(end % 1 and np.sum(known == end) < 3 for end in (known.min(), known.max())):
        return {}
    else:
        values, rows = np.unique(known, return_counts=True)
    ordinary = slice(0, len(values))
    # A code at one end makes the values seem to reach far, and so can hide one at the other end.
    with np.errstate(over="ignore"):
        for _ in range(2):
            ordinary = slice(ordinary.start + _codes_at_start(values[ordinary], rows[ordinary]), ordinary.stop)
            ordinary = slice(
                ordinary.start, ordinary.stop - _codes_at_start(values[ordinary][::-1], rows[ordinary][::-1])
            )
    return dict(zip(np.delete(values, ordinary).tolist(), np.delete(rows, ordinary).tolist(), strict=True))
