"""The forest plot."""

import numpy as np

from reportgen.render.figures.canvas import Canvas, column, wrapped
from reportgen.tables.clinical import Centre

MOST_DRAWN = 40
RATIO_TICKS = (0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100)


def forest(canvas: Canvas, model: str, variable: str, measure: str) -> None:
    *rows, pooled = canvas.tables.where(Centre, model=model, variable=variable, measure=measure)
    surest = sorted(rows, key=lambda row: row["upper"] - row["lower"])[:MOST_DRAWN]
    rows, colour, ink = [row for row in rows if row in surest], canvas.look(model)["color"], canvas.theme["ink"]
    placed = np.asarray if measure == "auc" else np.log
    value, lower, upper = (placed(column([*rows, pooled], name)) for name in ("value", "lower", "upper"))
    y = -np.arange(len(rows) + 2)
    canvas.line([value[-1] if measure == "auc" else 0] * 2, [0.5, y[-1] - 0.5], **canvas.guide)
    canvas.spans(y[:-2], lower[:-1], upper[:-1], colour)
    canvas.line(value[:-1], y[:-2], color=colour, marker="s", linestyle="")
    canvas.axes.fill([lower[-1], value[-1], upper[-1], value[-1]], y[-2] + np.array([0, 0.35, 0, -0.35]), color=ink)
    canvas.spans(y[-1:], placed([pooled["prediction_lower"]]), placed([pooled["prediction_upper"]]), ink, width=2)
    names = ["\n".join(wrapped(row["level"], canvas.width / 3)) for row in rows]
    canvas.list_down([*names, canvas.words["pooled"], canvas.words["new_centre"]])
    canvas.x_label = canvas.backdrop.words["figure"][measure]
    if measure != "auc":
        low, high = canvas.axes.get_xlim()
        ticks = [tick for tick in RATIO_TICKS if low <= np.log(tick) <= high]
        ticks = ticks if len(ticks) > 2 else [round(tick, 2) for tick in np.exp(np.linspace(low, high, 7)[1::2])]
        canvas.ticks["x"] = np.log(ticks).tolist(), [f"{tick:g}" for tick in ticks]
