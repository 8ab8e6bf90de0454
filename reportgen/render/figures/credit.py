"""The strategy curve, the migration heat map, and an input's event rates by bin."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from reportgen.render.figures.canvas import LINE, Canvas, column, width_of, wrapped
from reportgen.spec.cutoffs import CURRENT, MAX_PROFIT
from reportgen.support.formats import capitalised
from reportgen.tables.credit import Approved, InformationBin, Migration, Profit, Strategy
from reportgen.tables.cutoffs import Cutoff

MOST_BINS_DRAWN = 12


def strategy(canvas: Canvas, figure: str, models: Sequence[str], split: str) -> None:
    points = [row for row in canvas.tables.where(Profit, split=split) if row.model in models]
    marked = [
        row
        for row in points
        if canvas.tables.the(Cutoff, model=row.model, criterion=row.criterion).name in (CURRENT, MAX_PROFIT)
    ]
    for model in models:
        rows: list[Approved] = [*canvas.tables.where(Strategy, model=model, split=split)]
        rows = sorted(rows + [row for row in marked if row.model == model], key=lambda row: row["approval_rate"])
        canvas.line(100 * column(rows, "approval_rate"), column(rows, figure), model, **canvas.look(model))
    for row in marked:
        look: dict[str, Any] = {
            "marker": "o" if row.criterion == CURRENT else "s",
            "linestyle": "",
            "markersize": 5,
            "markerfacecolor": "white",
        }
        canvas.line([100 * row["approval_rate"]], [row[figure]], color=canvas.look(row.model)["color"], **look)
        canvas.key(capitalised(row.criterion), color=canvas.theme["ink"], **look)
    if figure == "event_rate":
        canvas.shares("y", 1.1 * rows[-1]["event_rate"])
    names = canvas.backdrop.words["figure"]
    canvas.title, canvas.x_label = (
        names["cleared_event_rate" if figure == "event_rate" else figure],
        f"{names['clear_rate']} (%)",
    )


def migration(canvas: Canvas, model: str, split: str) -> None:
    cells = canvas.tables.where(Migration, model=model, split=split)
    starts, ends = (list(dict.fromkeys(cell[key] for cell in cells)) for key in ("grade", "end_grade"))
    shares, room = column(cells, "share").reshape(len(starts), -1), (canvas.width - 24) / len(ends)
    filled = np.argwhere(shares > 0)
    corners = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    depth = 0.06 + 0.9 * shares / shares.max()
    colours = [
        to_rgba(canvas.look(model)["color"] if ends[x] else canvas.theme["muted"], depth[y, x]) for y, x in filled
    ]
    canvas.axes.add_collection(
        PolyCollection([corners + np.array([x, -y]) for y, x in filled], facecolors=colours, linewidths=0)
    )
    for y, x in filled if room > LINE else ():
        ink = "white" if depth[y, x] > 0.6 else canvas.theme["ink"]
        text = f"{100 * shares[y, x]:.0f}" if shares[y, x] >= 0.005 else "·"
        canvas.axes.text(x, -y, text, ha="center", va="center_baseline", color=ink)
    canvas.list_down(["\n".join(wrapped(grade, 20)) for grade in starts])
    names = [name or canvas.words["no_grade"] for name in ends]
    every = int(max(map(width_of, names[:-1])) // room) + 1
    shown = [*range(0, len(ends) - every, every), len(ends) - 1]
    canvas.axes.set_xlim(-0.5, len(ends) - 0.5)
    canvas.ticks["x"], canvas.has_grid = (shown, [names[at] for at in shown]), False
    canvas.x_label, canvas.y_label = canvas.words["end_grade"], canvas.words["grade"]


def characteristic(canvas: Canvas, variable: str, splits: Sequence[str]) -> None:
    series = [
        [b for b in canvas.tables.where(InformationBin, variable=variable, split=s) if b.woe is not None]
        for s in splits
    ]
    largest = sorted(series[0], key=lambda row: -row.share)[:MOST_BINS_DRAWN]
    bins = [row.bin for row in series[0] if row in largest]
    looks = [{"color": canvas.theme["muted"], "markerfacecolor": "white"}, {"color": canvas.theme["accent"]}]
    for split, rows, look in zip(splits, series, looks[-len(splits) :], strict=True):
        rows = [row for row in rows if row.bin in bins]
        label = canvas.backdrop.words["split_label"][split] if splits[1:] else None
        canvas.line(
            column(rows, "event_rate"), [-bins.index(row.bin) for row in rows], label, marker="o", linestyle="", **look
        )
    canvas.shares(
        "x", 1.05 * max((row["event_rate"] for rows in series for row in rows if row.bin in bins), default=1) or 1
    )
    canvas.list_down(["\n".join(wrapped(name, canvas.width / 2.4)) for name in bins] or [""], tight=True)
    canvas.title = variable
