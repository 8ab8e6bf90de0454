"""The declared checks over time: by the periods of one file, or by the runs before this one."""

from dataclasses import dataclass
from itertools import takewhile

from reportgen.render.facts.report import Report
from reportgen.spec.checks import breach
from reportgen.tables import Tables
from reportgen.tables.monitoring import CheckCell, PeriodCheck, RunCheck
from reportgen.tables.review import WORST_FIRST, Check, PastRun

PLACES_IN_GRID = 12
_BREACHED = ("warn", "fail")


def places_of_runs(tables: Tables) -> dict[int, str]:
    """Where each run stands in time: at its data's month or day, else at the day it was made, else at its number."""
    runs = {row.run: row for row in tables.where(PastRun)}
    days = {number: row.date for number, row in runs.items() if row.date}
    if len(days) < len(runs):
        days = {number: row.created[:10] for number, row in runs.items()}
        if len(set(days.values())) < len(days):
            return {number: str(number) for number in runs}
    is_monthly = len({day[:7] for day in days.values()}) == len(set(days.values()))
    return {number: day[:7] if is_monthly else day for number, day in days.items()}


def cells_of(tables: Tables, basis: str, check: int, model: str | None) -> dict[str, CheckCell]:
    """By place. Of several runs on the data of one date, the last one counts."""
    if basis == "periods":
        return {cell.period: cell for cell in tables.where(PeriodCheck, check=check, model=model)}
    places = places_of_runs(tables)
    return {places[cell.run]: cell for cell in tables.where(RunCheck, check=check, model=model)}


@dataclass(frozen=True)
class Track:
    check: Check
    cells: dict[str, CheckCell]
    place: str
    """The latest in which the check could be judged."""
    latest: CheckCell
    breached: list[str]
    """The unbroken places up to the latest in which it was past a limit."""
    limit: str | None
    news: str | None
    """first, again, worse, eased, still, always or recovered."""


def _news(statuses: list[str], streak: int) -> str | None:
    *earlier, latest = statuses
    if not streak:
        return "recovered" if earlier and earlier[-1] in _BREACHED else None
    if streak == 1 and earlier:
        return "again" if set(earlier) & set(_BREACHED) else "first"
    if earlier and earlier[-1] != latest:
        return "worse" if latest == "fail" else "eased"
    return "always" if streak == len(statuses) else "still"


def _track(check: Check, cells: dict[str, CheckCell], places: list[str]) -> Track | None:
    judged = [place for place in places if place in cells and cells[place].status in ("pass", *_BREACHED)]
    if not judged:
        return None
    breached = list(takewhile(lambda place: cells[place].status in _BREACHED, reversed(judged)))[::-1]
    latest = cells[judged[-1]]
    limit = breach(latest.value, check)
    news = _news([cells[place].status for place in judged], len(breached))
    # An earlier run was judged by the limits of its time.
    return Track(check, cells, judged[-1], latest, breached, limit, news if limit or not breached else None)


@dataclass(frozen=True)
class Timeline:
    basis: str
    """periods or runs."""
    places: list[str]
    """The latest ones, oldest first."""
    is_dated: bool
    tracks: list[Track]

    @property
    def news(self) -> list[Track]:
        """Worst first, and among equals what has just changed. One period's recovery is no news of a whole year."""
        told = [
            track
            for track in self.tracks
            if track.news and (track.news != "recovered" or self.basis != "periods" or "period" in track.check.where)
        ]
        return sorted(told, key=lambda track: (WORST_FIRST.index(track.latest.status), len(track.breached)))

    @property
    def is_past_only_lately(self) -> bool:
        """Whether every check passes on the whole split, and some not in the latest period."""
        passes = all(track.check.status == "pass" and "period" not in track.check.where for track in self.tracks)
        lately = any(track.breached and track.place == self.places[-1] for track in self.tracks)
        return self.basis == "periods" and passes and lately

    def track_of(self, check: Check) -> Track | None:
        return next((track for track in self.tracks if track.check is check), None)


def _timeline(report: Report, basis: str, places: list[str]) -> Timeline | None:
    checks = [check for check in report.tables.where(Check) if check.model in (None, report.focus.model)]
    tracks = (_track(check, cells_of(report.tables, basis, check.check, check.model), places) for check in checks)
    if len(places) < 2 or not (found := list(filter(None, tracks))):
        return None
    return Timeline(basis, places[-PLACES_IN_GRID:], basis == "periods" or "-" in places[0], found)


def in_order(places: list[str]) -> list[str]:
    return sorted(set(places), key=lambda place: (len(place), place))


def timelines(report: Report) -> list[Timeline]:
    """The data's own periods lead."""
    periods = in_order([cell.period for cell in report.tables.where(PeriodCheck)])
    runs = list(places_of_runs(report.tables).values())
    # A run on older data than some before it is not compared with its own future.
    runs = in_order(runs)[: in_order(runs).index(runs[-1]) + 1] if runs else []
    return list(filter(None, (_timeline(report, "periods", periods), _timeline(report, "runs", runs))))
