"""ROC, precision-recall and gains curves."""

from collections.abc import Sequence

from reportgen.render.figures.canvas import Canvas, column
from reportgen.support.formats import capitalised
from reportgen.tables.data import Split


def _size(canvas: Canvas, split: str) -> Split:
    canvas.title = capitalised(canvas.words["split"].format(canvas.backdrop.words["split_label"][split]))
    return canvas.tables.the(Split, split=split)


def roc(canvas: Canvas, split: str, models: Sequence[str], criteria: Sequence[str] = ()) -> None:
    """A line's colour is its model, and a point's shape is its criterion."""
    size = _size(canvas, split)
    events, others = size.weighted_events, size.weighted_n - size.weighted_events
    canvas.line([0, 1], [0, 1], **canvas.guide)
    for model in models:
        curve = canvas.tables.where("roc", model=model, split=split)
        canvas.line(column(curve, "fp") / others, column(curve, "tp") / events, model, **canvas.look(model))
    for criterion, marker in zip(criteria, canvas.theme["markers"], strict=False):
        look = {"marker": marker, "linestyle": "", "markersize": 4.5, "markerfacecolor": "white"}
        for point in canvas.tables.where("confusion", criterion=criterion, split=split):
            if point["model"] in models:
                colour = canvas.look(point["model"])["color"]
                canvas.line(
                    [point.weighted("fp") / others],
                    [point.weighted("tp") / events],
                    color=colour,
                    clip_on=False,
                    **look,
                )
                canvas.key(criterion, color=canvas.theme["ink"], **look)
    canvas.shares("x")
    canvas.shares("y")
    canvas.x_label, canvas.y_label = canvas.words["false_alarm_rate"], canvas.words["sensitivity"]


def precision_recall(canvas: Canvas, split: str, models: Sequence[str]) -> None:
    size = _size(canvas, split)
    canvas.line([0, 1], [size["event_rate"]] * 2, **canvas.guide)
    for model in models:
        curve = canvas.tables.where("roc", model=model, split=split)[1:]
        tp, fp = (column([curve[0], *curve], count) for count in ("tp", "fp"))
        recall, precision = [0, *tp[1:] / size.weighted_events], tp / (tp + fp)
        canvas.line(recall, precision, model, drawstyle="steps-pre", **canvas.look(model))
    canvas.shares("x")
    canvas.shares("y")
    canvas.title = canvas.words["precision_recall"]
    canvas.x_label, canvas.y_label = canvas.words["sensitivity"], canvas.words["precision"]


def gains(canvas: Canvas, split: str, models: Sequence[str]) -> None:
    canvas.line([0, 1], [0, 1], **canvas.guide)
    for model in models:
        deciles = canvas.tables.where("gains", model=model, split=split)
        canvas.line([0, *column(deciles, "share")], [0, *column(deciles, "captured")], model, **canvas.look(model))
    canvas.shares("x")
    canvas.shares("y")
    canvas.title = canvas.words["gains"]
    canvas.x_label, canvas.y_label = canvas.words["share_of_rows"], canvas.words["share_of_events"]
