"""Figures along the axis of cutoffs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.render.figures.canvas import Canvas, column

# Stops run from the strictest, and a rate holds until the next one.
STEPS: dict[str, Any] = {"drawstyle": "steps-post"}


def _stop(stops: Sequence[Mapping[str, Any]], cutoff: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    keys = ("printed", "printed_as_log_odds")
    return next((stop for stop in stops if cutoff and all(stop[key] == cutoff[key] for key in keys)), None)


def _mark_cutoff(canvas: Canvas, model: str, criterion: str | None, of_cutoffs: bool) -> None:
    cutoff = canvas.tables.one("cutoffs", model=model, criterion=criterion)
    stop = _stop(canvas.tables.where("cutoff_curves", model=model), cutoff)
    canvas.score_axis(model, of_cutoffs, [stop["axis"]] if stop else [])
    if stop and criterion:
        look = {"color": canvas.theme["ink"], "linewidth": 0.7}
        canvas.axes.axvline(stop["axis"], **look)
        canvas.key(criterion, **look)


def criterion(canvas: Canvas, name: str, models: Sequence[str]) -> None:
    chosen = []
    for model in models:
        if curve := canvas.tables.where("criterion_curves", model=model, criterion=name):
            canvas.line(column(curve, "axis"), column(curve, "value"), model, **STEPS, **canvas.look(model))
            canvas.y_label = canvas.words["minimised" if curve[0]["minimised"] else "maximised"]
            if stop := _stop(curve, canvas.tables.one("cutoffs", model=model, criterion=name)):
                look: dict[str, Any] = {"marker": "o", "markerfacecolor": "white", "markersize": 4.5, "zorder": 3}
                canvas.line([stop["axis"]], [stop["value"]], color=canvas.look(model)["color"], **look)
                chosen.append(stop["axis"])
    canvas.score_axis(models[0], True, chosen)
    canvas.title = name


def rates(canvas: Canvas, model: str, split: str, criterion: str | None) -> None:
    stops, size = (
        canvas.tables.where("cutoff_curves", model=model, split=split),
        canvas.tables.where("splits", split=split)[0],
    )
    x, others = column(stops, "axis"), size.weighted_n - size.weighted_events
    canvas.line(
        x, column(stops, "tp") / size.weighted_events, canvas.words["sensitivity"], **STEPS, **canvas.look(model)
    )
    canvas.line(
        x,
        1 - column(stops, "fp") / others,
        canvas.words["specificity"],
        color=canvas.theme["muted"],
        linewidth=2,
        alpha=0.55,
        **STEPS,
    )
    canvas.shares("y")
    canvas.title = canvas.words["rates"]
    _mark_cutoff(canvas, model, criterion, True)


def scores(canvas: Canvas, model: str, split: str, criterion: str | None) -> None:
    bins = canvas.tables.where("score_bins", model=model, split=split)
    edges = np.repeat([*column(bins, "low"), bins[-1]["high"]], 2)
    events, others = (np.pad(np.repeat(n / n.sum(), 2), 1) for n in (column(bins, "events"), column(bins, "others")))
    canvas.line(edges, events, canvas.words["events"], color=canvas.look(model)["color"])
    canvas.axes.fill(edges, others, color=canvas.theme["muted"], alpha=0.3, linewidth=0)
    canvas.key(canvas.words["others"], color=canvas.theme["muted"], alpha=0.3, linewidth=5, solid_capstyle="butt")
    canvas.shares("y", 1.05 * max(events.max(), others.max()))
    canvas.title, canvas.y_label = canvas.words["scores"], canvas.words["share_of_outcome"]
    _mark_cutoff(canvas, model, criterion, False)
