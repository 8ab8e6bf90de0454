"""Figures that judge the probabilities themselves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.render.figures.canvas import Canvas, column, wrapped
from reportgen.tables.clinical import CalibrationPoint

BENEATH = 0.2
"""The room for the distribution, as a part of the plot's height."""
SQUARE_SIDES = {1: 58.0, 2: 46.0, 3: 36.0}


def _distribution(canvas: Canvas, curve: Sequence[CalibrationPoint], x: Any, top: float, colour: str) -> None:
    """Beneath the plot: the events' predictions upwards, and the others' downwards."""
    shares = np.nan_to_num([column(curve, "events"), -column(curve, "others")])
    base, heights = -BENEATH / 2 * top, shares / (np.abs(shares).max() or 1) * 0.4 * BENEATH * top
    for height, ink in zip(heights, (colour, canvas.theme["muted"]), strict=True):
        canvas.whiskers(x, np.full(len(x), base), base + height, ink, width=2, solid_capstyle="butt")


def calibration(canvas: Canvas, model: str, split: str, title: str) -> None:
    groups, colour = canvas.tables.where("calibration", model=model, split=split), canvas.look(model)["color"]
    curve = canvas.tables.where(CalibrationPoint, model=model, split=split)
    power = 1 if curve and not curve[0].by_roots else 0.5
    names = ("predicted", "event_rate", "event_rate_lower", "event_rate_upper")
    predicted, observed, lower, upper = (column(groups, name) ** power for name in names)
    x, smooth, low, high = (column(curve, name) ** power for name in ("predicted", "observed", "lower", "upper"))
    top = min(1.03 * max(predicted.max(), upper.max(), x.max(initial=0)), 1)
    canvas.line([0, top], [0, top], **canvas.guide)
    if curve:
        canvas.axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        canvas.line(x, smooth, color=colour)
        _distribution(canvas, curve, x, top, colour)
    canvas.whiskers(predicted, lower, upper, colour)
    canvas.line(predicted, observed, marker="o", markersize=2.8, linestyle="", color=colour)
    canvas.shares("x", top)
    if power != 1:
        shares = sorted({0, *(float(f"{(part * top) ** 2:.0e}") for part in (0.33, 0.62, 0.9))})
        shares = [share for share in shares if share <= top**2]
        canvas.ticks["x"] = np.sqrt(shares).tolist(), [f"{100 * share:g}%" for share in shares]
    below = BENEATH if curve else 0.02
    canvas.ticks["y"] = canvas.ticks["x"]
    canvas.axes.set_ylim(-below * top, 1.02 * top)
    canvas.plot_width = SQUARE_SIDES[canvas.across]
    canvas.plot_height = canvas.plot_width * (1.02 + below) / 1.04
    canvas.title, canvas.x_label, canvas.y_label = title, canvas.words["predicted"], canvas.words["observed"]


def decision(canvas: Canvas, split: str, models: Sequence[str]) -> None:
    for model in models:
        curve = canvas.tables.where("decision_curve", model=model, split=split)
        canvas.line(column(curve, "threshold"), column(curve, "net_benefit"), model, **canvas.look(model))
    thresholds, rate = column(curve, "threshold"), canvas.tables.where("splits", split=split)[0]["event_rate"]
    rate = canvas.backdrop.result.run["spec"]["cutoffs"]["prevalence"] or rate
    canvas.line(thresholds, column(curve, "all_positive"), canvas.words["all_positive"], **canvas.guide)
    canvas.line([0, thresholds[-1]], [0, 0], canvas.words["all_negative"], color=canvas.theme["ink"], linewidth=0.6)
    canvas.shares("x", thresholds[-1])
    canvas.axes.set_ylim(-0.25 * rate, 1.05 * rate)
    canvas.x_label, canvas.y_label = canvas.words["threshold"], canvas.words["net_benefit"]


def grades(canvas: Canvas, model: str, split: str) -> None:
    rows, colour = canvas.tables.where("grades", model=model, split=split), canvas.look(model)["color"]
    names = ["\n".join(wrapped(row["grade"], 35)) for row in rows]
    y, upper, predicted = -np.arange(len(rows)), column(rows, "event_rate_upper"), column(rows, "predicted")
    canvas.spans(y, column(rows, "event_rate_lower"), upper, colour)
    canvas.line(column(rows, "event_rate"), y, canvas.words["observed"], color=colour, marker="o", linestyle="")
    if not np.isnan(predicted).all():
        look = {"color": canvas.theme["ink"], "marker": "|", "markersize": 8, "linestyle": ""}
        canvas.line(predicted, y, canvas.words["predicted"], **look)
    canvas.shares("x", min(1.05 * np.nanmax([upper, predicted]), 1))
    canvas.list_down(names)
    canvas.x_label, canvas.y_label = canvas.backdrop.words["figure"]["event_rate"], canvas.words["grade"]
