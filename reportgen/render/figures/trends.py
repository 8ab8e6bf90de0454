"""A figure over periods or over runs, against its limits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.render.facts.timeline import cells_of, places_of_runs
from reportgen.render.figures.canvas import Canvas, column, wrapped
from reportgen.render.figures.time_axis import TimeAxis
from reportgen.render.grammar import check_title, group
from reportgen.spec.checks import LIMITS
from reportgen.tables.monitoring import Cause, CausePoint, PeriodGrade
from reportgen.tables.review import Check

Series = Mapping[str, Mapping[str, Any]]
"""Rows by their place in time."""

DOTS: dict[str, Any] = {"marker": "o", "markersize": 2.5}


def _limits(canvas: Canvas, axis: TimeAxis, check: Check) -> None:
    for name in (name for name in LIMITS if check[name] is not None):
        level = name.partition("_")[0]
        look = {
            "color": canvas.theme["status"][level],
            "linewidth": 0.8,
            "linestyle": "-" if level == "fail" else (0, (4, 2)),
        }
        canvas.line(axis.ends, [check[name]] * 2, canvas.words[f"{level}_limit"], **look)


def _check_on(canvas: Canvas, figure: str, model: str) -> Check | None:
    """The first that tests this very figure of the model."""
    checks = canvas.tables.where(Check, metric=figure, model=model, field=None)
    return next((check for check in checks if check.where.keys() <= {"split", "period"}), None)


def _trend(canvas: Canvas, series: Mapping[str, Series], figure: str, axis: TimeAxis) -> None:
    """The first model gets its intervals and its limits."""
    first, of_model = next(iter(series)), figure != "event_rate"
    for model, by_place in series.items() if of_model else [(first, series[first])]:
        rows, look = list(by_place.values()), canvas.look(model) if of_model else {"color": canvas.theme["ink"]}
        if model == first and rows and f"{figure}_lower" in rows[0]:
            ends = (column(rows, f"{figure}_{end}") for end in ("lower", "upper"))
            canvas.whiskers([axis.at[place] for place in by_place], next(ends), next(ends), look["color"])
        label = model if of_model and len(series) > 1 else None
        x, y = axis.broken(list(by_place), column(rows, figure))
        canvas.line(x, y, label, **DOTS, **look)
    if not of_model:
        canvas.shares("y", 1.05 * max(row["event_rate_upper"] or 0 for row in rows) or 1)
    if declared := _check_on(canvas, figure, first):
        _limits(canvas, axis, declared)
    if guide := {"observed_expected": 1.0, "psi": not declared and canvas.backdrop.result.policy.material_psi}.get(
        figure
    ):
        canvas.line(axis.ends, [guide] * 2, **canvas.guide)
    axis.put_on(canvas)
    canvas.title = canvas.backdrop.words["figure"][figure]


def periods(canvas: Canvas, figure: str, models: Sequence[str], splits: Sequence[str]) -> None:
    """A period that two splits share is drawn for the later one."""
    table = "period_stability" if figure == "psi" else "periods"
    series = {
        m: {row.period: row for row in canvas.tables.where(table, model=m) if row.split in splits} for m in models
    }
    _trend(canvas, series, figure, TimeAxis(list(series[models[0]])))


def _axis_of_runs(canvas: Canvas) -> TimeAxis:
    places = list(places_of_runs(canvas.tables).values())
    canvas.x_label = canvas.words["run"] if places[0].isdecimal() else ""
    return TimeAxis(places, of_runs=True)


def history(canvas: Canvas, figure: str, models: Sequence[str]) -> None:
    split, places = canvas.tables["history"][-1]["split"], places_of_runs(canvas.tables)
    series = {m: {places[row.run]: row for row in canvas.tables.where("history", model=m, split=split)} for m in models}
    _trend(canvas, series, figure, _axis_of_runs(canvas))


def check(canvas: Canvas, number: int, model: str | None, basis: str) -> None:
    cells = cells_of(canvas.tables, basis, number, model)
    axis = TimeAxis(list(cells)) if basis == "periods" else _axis_of_runs(canvas)
    _limits(canvas, axis, declared := canvas.tables.the(Check, check=number, model=model))
    look = canvas.look(model) if model else {"color": canvas.theme["ink"]}
    x, y = axis.broken(list(cells), column(cells.values(), "value"))
    canvas.line(x, y, **DOTS, **look)
    axis.put_on(canvas)
    canvas.title = check_title(canvas.backdrop.words, canvas.backdrop.result.run["spec"], declared)


def _parts_of_shift(canvas: Canvas, model: str) -> None:
    causes = canvas.tables.where(Cause, model=model, measure="score")
    canvas.axes.barh(-np.arange(len(causes)), column(causes, "shift"), 0.6, color=canvas.look(model)["color"])
    canvas.list_down(["\n".join(wrapped(row.variable, canvas.width / 2)) for row in causes])
    canvas.title = canvas.words["score_shift"]


def cause(canvas: Canvas, model: str, measure: str) -> None:
    """The figure inside the group and outside it: by period, or else before and now."""
    if measure == "score":
        return _parts_of_shift(canvas, model)
    points = canvas.tables.where(CausePoint, model=model, measure=measure)
    dated = [point for point in points if point.period]
    axis = TimeAxis([point["period"] for point in dated] or [str(at) for at in range(len(points))])
    named = group(canvas.backdrop.words["grammar"], canvas.tables.the(Cause, model=model, measure=measure))
    sides = {
        "inside": (named, canvas.theme["status"]["fail"], "o"),
        "outside": (canvas.words["rest"], canvas.theme["muted"], "s"),
    }
    for side, (label, colour, marker) in sides.items():
        x, y = axis.broken(list(axis.at), column(dated or points, side))
        canvas.line(x, y, label, color=colour, marker=marker, markersize=2.8)
    if measure == "observed_expected":
        canvas.line(axis.ends, [1, 1], **canvas.guide)
    axis.put_on(canvas)
    if not dated:
        canvas.ticks["x"] = list(axis.at.values()), [canvas.backdrop.words["split_label"][p.split] for p in points]
    canvas.title = canvas.backdrop.words["figure"][measure]
    return None


def grade_mix(canvas: Canvas, model: str) -> None:
    """Stacked from the safest grade, which is the palest."""
    rows = canvas.tables.where(PeriodGrade, model=model)
    grades, axis = list(dict.fromkeys(row.grade for row in rows)), TimeAxis([row.period for row in rows])
    below, colour = np.zeros(len(axis.at)), canvas.look(model)["color"]
    edges = np.ravel([[x - 0.42 * axis.step] * 2 + [x + 0.42 * axis.step] * 2 for x in axis.at.values()])
    for grade, alpha in zip(grades, np.linspace(0.12, 1, len(grades)), strict=True):
        top = below + column((row for row in rows if row.grade == grade), "share")
        low, high = np.repeat(below, 4), np.ravel([below, top, top, below], "F")
        canvas.axes.fill_between(edges, low, high, color=colour, alpha=alpha, linewidth=0)
        canvas.key(grade, color=colour, alpha=alpha, linewidth=5, solid_capstyle="butt")
        below = top
    canvas.shares("y")
    axis.put_on(canvas)
    canvas.title = canvas.words["grade_mix"]
