"""A figure over periods, or over runs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.render.figures.canvas import Canvas, column, width_of


def _trend(
    canvas: Canvas, series: Mapping[str, Sequence[Mapping[str, Any]]], figure: str, places: list[object], key: str
) -> None:
    """The first model gets its intervals."""
    for index, (model, rows) in enumerate(series.items()):
        x, look = [places.index(row[key]) for row in rows], canvas.look(model)
        of_model = figure != "event_rate"
        look = look if of_model else {"color": canvas.theme["ink"]}
        if index == 0 and rows and f"{figure}_lower" in rows[0]:
            canvas.whiskers(x, column(rows, f"{figure}_lower"), column(rows, f"{figure}_upper"), look["color"])
        canvas.line(
            x, column(rows, figure), model if of_model and len(series) > 1 else None, marker="o", markersize=2.5, **look
        )
        if not of_model:
            canvas.shares("y", 1.05 * max(row["event_rate_upper"] or 0 for row in rows) or 1)
            break
    if guide := {"observed_expected": 1.0, "psi": canvas.backdrop.result.policy.material_psi}.get(figure):
        canvas.line([-0.5, len(places) - 0.5], [guide] * 2, **canvas.guide)
    labels = [str(place) for place in places]
    every = math.ceil(len(labels) * (max(map(width_of, labels)) + 3) / (canvas.width - 18))
    shown = np.arange(len(labels))[(len(labels) - 1) // 2 % every :: every]
    shown = shown[(len(labels) - 0.5 - shown) / len(labels) * (canvas.width - 18) + 4 > max(map(width_of, labels)) / 2]
    canvas.axes.set_xlim(-0.5, len(places) - 0.5)
    canvas.ticks["x"] = shown.tolist(), [labels[at] for at in shown]
    canvas.title = canvas.backdrop.words["figure"][figure]


def periods(canvas: Canvas, figure: str, models: Sequence[str], splits: Sequence[str]) -> None:
    series = {m: [row for row in canvas.tables.where("periods", model=m) if row["split"] in splits] for m in models}
    _trend(canvas, series, figure, sorted({row["period"] for row in series[models[0]]}), "period")


def history(canvas: Canvas, figure: str, models: Sequence[str]) -> None:
    split = canvas.tables["history"][-1]["split"]
    series = {model: canvas.tables.where("history", model=model, split=split) for model in models}
    _trend(canvas, series, figure, sorted({row["run"] for row in canvas.tables["history"]}), "run")
    canvas.x_label = canvas.words["run"]
