"""An axis of real time for periods, days or run numbers. A line is broken where some are missing."""

import math
import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from reportgen.render.figures.canvas import Canvas, width_of

# A step of more than this many usual ones is a gap.
LONGEST_STEP = 1.7
_DAYS_IN_MONTH = 365.25 / 12


def _position(place: str) -> tuple[float, float | None]:
    """In days, with the length of such a period. A day's is left open, since runs need not be daily."""
    if found := re.fullmatch(r"(\d{4})-(Q?)(\d\d?)", place):
        months = 3 if found[2] else 1
        return (12 * int(found[1]) + (int(found[3]) - 1) * months) * _DAYS_IN_MONTH, months * _DAYS_IN_MONTH
    if place.isdecimal():
        return int(place), 1
    return date.fromisoformat(place).toordinal(), 7 if "W" in place else None


class TimeAxis:
    def __init__(self, places: Sequence[str], of_runs: bool = False) -> None:
        self.at = dict(sorted(((place, _position(place)[0]) for place in places), key=lambda pair: pair[1]))
        steps = np.sort(np.diff(list(self.at.values())))
        usual = steps[(len(steps) - 1) // 2] if len(steps) else 1
        self.step = usual if of_runs else _position(places[0])[1] or usual
        self.ends = [min(self.at.values()) - self.step / 2, max(self.at.values()) + self.step / 2]

    def broken(self, places: Sequence[str], values: Any) -> tuple[Any, Any]:
        x = np.array([self.at[place] for place in places], dtype=float)
        x, y = np.sort(x), np.asarray(values, dtype=float)[np.argsort(x)]
        gaps = np.flatnonzero(np.diff(x) > LONGEST_STEP * self.step) + 1
        return np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan)

    def put_on(self, canvas: Canvas) -> None:
        """The latest place is labelled, and so is each before it that has room."""
        canvas.axes.set_xlim(*self.ends)
        widest, per_mm = max(map(width_of, self.at)), (self.ends[1] - self.ends[0]) / (canvas.width - 18)
        ticks, last = dict[float, str](), math.inf
        for place, x in reversed(self.at.items()):
            if last - x >= (widest + 2) * per_mm and (self.ends[1] - x) / per_mm + 4 >= widest / 2:
                ticks[last := x] = place
        canvas.ticks["x"] = list(ticks), list(ticks.values())
