"""Figures that judge the probabilities themselves."""

from collections.abc import Sequence

import numpy as np

from reportgen.render.figures.canvas import Canvas, column, wrapped


def calibration(canvas: Canvas, model: str, split: str, title: str) -> None:
    groups, colour = canvas.tables.where("calibration", model=model, split=split), canvas.look(model)["color"]
    names = ("predicted", "event_rate", "event_rate_lower", "event_rate_upper")
    predicted, observed, lower, upper = (np.sqrt(column(groups, name)) for name in names)
    top = min(1.03 * max(predicted.max(), upper.max()), 1)
    canvas.line([0, top], [0, top], **canvas.guide)
    canvas.whiskers(predicted, lower, upper, colour)
    canvas.line(predicted, observed, marker="o", markersize=2.8, linewidth=0.9, **canvas.look(model))
    canvas.axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    shares = sorted({0, *(float(f"{(part * top) ** 2:.0e}") for part in (0.33, 0.62, 0.9))})
    shares = [share for share in shares if share <= top**2]
    canvas.ticks = dict.fromkeys("xy", (np.sqrt(shares).tolist(), [f"{100 * share:g}%" for share in shares]))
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
    for at, row in zip(y, rows, strict=True):
        canvas.line(
            np.array([row.event_rate_lower, row.event_rate_upper], dtype=float), [at, at], color=colour, linewidth=0.8
        )
    canvas.line(column(rows, "event_rate"), y, canvas.words["observed"], color=colour, marker="o", linestyle="")
    if not np.isnan(predicted).all():
        look = {"color": canvas.theme["ink"], "marker": "|", "markersize": 8, "linestyle": ""}
        canvas.line(predicted, y, canvas.words["predicted"], **look)
    canvas.shares("x", min(1.05 * np.nanmax([upper, predicted]), 1))
    canvas.list_down(names)
    canvas.x_label, canvas.y_label = canvas.backdrop.words["figure"]["event_rate"], canvas.words["grade"]
