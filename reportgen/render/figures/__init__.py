"""Draw the panels that templates ask for. A chart only plots rows of the result: it computes nothing."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache

import matplotlib

from reportgen.core.result import Result
from reportgen.errors import InputError, suggest
from reportgen.render.document import Panel
from reportgen.render.figures import centres, credit, cutoffs, discrimination, models, probabilities, trends
from reportgen.render.figures.canvas import Backdrop, Canvas, blank_svg

CHARTS: dict[str, Callable[..., None]] = {
    chart.__name__: chart
    for chart in (
        *(discrimination.roc, discrimination.precision_recall, discrimination.gains),
        *(cutoffs.criterion, cutoffs.rates, cutoffs.scores),
        *(probabilities.calibration, probabilities.decision, probabilities.grades, centres.forest),
        *(models.smooth, models.importance, credit.strategy, credit.migration, credit.characteristic),
        *(trends.periods, trends.history, trends.check, trends.cause, trends.grade_mix),
    )
}


@cache
def warm_up() -> None:
    blank_svg()


def draw(result: Result, panels: Sequence[Panel], image_format: str) -> list[bytes]:
    backdrop, images = Backdrop(result), []
    # Text stays text in an SVG, so a glyph that matplotlib's own font lacks is no fault.
    with matplotlib.rc_context(backdrop.settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for panel in panels:
            if panel.chart not in CHARTS:
                raise InputError(f"A template asks for the chart '{panel.chart}'. {suggest(panel.chart, CHARTS)}")
            try:
                arguments = dict(panel.arguments)
                canvas = Canvas(backdrop, arguments.pop("across", 2), arguments.pop("height", None))
                CHARTS[panel.chart](canvas, **arguments)
                images.append(canvas.image(image_format))
            except (LookupError, TypeError, ValueError, NameError):
                if not result.templates:
                    raise
                given = ", ".join(f"{name}={value!r}" for name, value in panel.arguments)
                raise InputError(
                    f"A template asks for the chart '{panel.chart}' with {given}. This run has no such figure."
                ) from None
    return images
