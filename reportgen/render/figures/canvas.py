"""One panel, laid out by hand in millimetres: matplotlib's layout engines would draw it twice."""

import io
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from reportgen.core.result import Result
from reportgen.render.labelling import labelled
from reportgen.render.theme import theme_of
from reportgen.render.vocabulary import words_of
from reportgen.support.formats import distinct_numbers

MM = 1 / 25.4
WIDTHS = {1: 120.0, 2: 84.0, 3: 56.0}
PLOT_HEIGHT = 38.0
LINE = 3.6
LETTER = 1.55
"""The width of a letter in the widest font that a reader is likely to have."""
SWATCH = 7.5

_PROBABILITY_TICKS = (
    (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95),
    (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999),
    (0.000001, 0.00001, 0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999),
    (0.000001, 0.0001, 0.01, 0.5, 0.99, 0.9999),
)


class Backdrop:
    """What all the panels of one result share."""

    def __init__(self, result: Result) -> None:
        self.words = words_of(result)
        self.result = result = labelled(result, self.words)
        self.tables, self.theme = result.tables, theme_of(result)
        ink, grid = self.theme["ink"], self.theme["grid"]
        self.settings: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"} | {
            "svg.fonttype": "none",
            "svg.hashsalt": "reportgen",
            "text.parse_math": False,
            "font.size": 7.5,
            "text.color": ink,
            "axes.edgecolor": self.theme["muted"],
            "axes.linewidth": 0.6,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.xmargin": 0.03,
            "lines.linewidth": 1.2,
            "lines.markersize": 3.5,
            "grid.color": grid,
        }


def width_of(text: str) -> float:
    return LETTER * sum(1.8 if unicodedata.east_asian_width(c) in "WF" else 1.15 if c.isupper() else 1 for c in text)


def wrapped(text: str, width: float) -> list[str]:
    """Break at spaces and underscores where there are any, and anywhere where not."""
    lines = [""]
    for piece in re.findall(r"[^ _]+[ _]?|.", text):
        for part in [piece] if width_of(piece) <= width else piece:
            if lines[-1] and width_of(lines[-1] + part.rstrip()) > width:
                lines.append("")
            lines[-1] += part
    return [line.rstrip() for line in lines]


def column(rows: Iterable[Mapping[str, Any]], name: str) -> Any:
    return np.array([row[name] for row in rows], dtype=float)


class Canvas:
    def __init__(self, backdrop: Backdrop, across: int, height: float | None) -> None:
        self.backdrop, self.tables, self.theme = backdrop, backdrop.tables, backdrop.theme
        self.words: dict[str, str] = backdrop.words["axis"]
        self.across, self.width, self.plot_height = across, WIDTHS[across], height or PLOT_HEIGHT
        self.plot_width = math.inf
        """The most that it may be."""
        self.figure = Figure()
        self.axes = self.figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[], facecolor="none")
        self.title = self.x_label = self.y_label = ""
        self.ticks: dict[str, tuple[Sequence[float], Sequence[str]]] = {}
        self.has_grid = True
        self.entries: list[tuple[str, dict[str, Any]]] = []

    def look(self, model: str) -> dict[str, Any]:
        look = self.theme["models"][model]
        return {"color": look["colour"], "linestyle": (0, look["dashes"]) if look["dashes"] else "-"}

    @property
    def guide(self) -> dict[str, Any]:
        return {"color": self.theme["muted"], "linewidth": 0.6, "linestyle": (0, (2, 2))}

    def line(self, x: Any, y: Any, label: str | None = None, **look: Any) -> None:
        self.axes.plot(x, y, **look)
        if label:
            self.key(label, **look)

    def key(self, label: str, **look: Any) -> None:
        if (text := "".join(label)) not in dict(self.entries):
            self.entries.append((text, look))

    def whiskers(self, x: Any, low: Any, high: Any, colour: str, width: float = 0.7, **look: Any) -> None:
        gaps = np.full(len(x), np.nan)
        self.line(np.ravel([x, x, gaps], "F"), np.ravel([low, high, gaps], "F"), color=colour, linewidth=width, **look)

    def spans(self, y: Any, low: Any, high: Any, colour: str, width: float = 0.8) -> None:
        gaps = np.full(len(y), np.nan)
        self.line(np.ravel([low, high, gaps], "F"), np.ravel([y, y, gaps], "F"), color=colour, linewidth=width)

    def shares(self, axis: str, top: float = 1.0) -> None:
        """An axis from 0%, labelled in percent."""
        values = [value for value in MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(0, top) if 0 <= value <= top]
        self.axes.set(**{f"{axis}lim": (-0.02 * top, 1.02 * top)})
        self.ticks[axis] = values, [f"{100 * value:g}%" for value in values]

    def list_down(self, names: Sequence[str], tight: bool = False) -> None:
        """One named row for each of y = 0, −1, −2 and so on."""
        self.plot_height = len(names) * ((-0.4 if tight else 1.2) + LINE * max(name.count("\n") + 1 for name in names))
        self.plot_height = max(self.plot_height, 16)
        self.axes.set_ylim(0.5 - len(names), 0.5)
        self.ticks["y"] = range(0, -len(names), -1), names

    def score_axis(self, model: str, of_cutoffs: bool, reach: Iterable[float] = ()) -> None:
        """Probabilities are spaced by their log-odds, which keeps rare events and extreme cutoffs apart."""
        bins = self.tables.where("score_bins", model=model)
        ends = [bins[0]["low"], bins[-1]["high"], *reach]
        margin = 0.03 * (max(ends) - min(ends))
        low, high = min(ends) - margin, max(ends) + margin
        self.axes.set_xlim(low, high)
        kind = "probability" if self.tables.where("models", model=model)[0]["probability"] else "score"
        self.x_label = self.words[f"{kind}_cutoff" if of_cutoffs else kind]
        if kind == "probability":
            self.ticks["x"] = _probability_ticks(low, high, self.width - 16)

    def _default_ticks(self, axis: str) -> tuple[Sequence[float], Sequence[str]]:
        low, high = self.axes.get_xlim() if axis == "x" else self.axes.get_ylim()
        values = [value for value in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= value <= high]
        step = values[1] - values[0] if len(values) > 1 else 1
        digits = max(0, -math.floor(math.log10(step) + 1e-9))
        plain = digits < 6 and max(map(abs, values), default=0) < 1e7
        return values, [f"{v:z,.{digits}f}".replace("-", "−") for v in values] if plain else distinct_numbers(values)

    def _legend_rows(self, room: float) -> list[list[tuple[float, list[str], dict[str, Any]]]]:
        rows: list[list[tuple[float, list[str], dict[str, Any]]]] = []
        used = room
        for label, look in self.entries:
            lines = wrapped(label, room - SWATCH)
            width = SWATCH + max(map(width_of, lines))
            if used + width > room:
                rows.append([])
                used = 0
            rows[-1].append((used, lines, look))
            used += width + 2
        return rows

    def _lay_out(self) -> None:
        ticks = {axis: self.ticks.get(axis) or self._default_ticks(axis) for axis in "xy"}
        tick_width = max((width_of(line) for label in ticks["y"][1] for line in label.split("\n")), default=0)
        left, indent = tick_width + 2.5 + 4.5 * bool(self.y_label), 4.0
        plot_width = min(self.width - left - 4, self.plot_width)
        inset = (self.width - left - 4 - plot_width) / 2
        left += inset
        title, x_label = wrapped(self.title, self.width - left - 1), wrapped(self.x_label, plot_width)
        legend = self._legend_rows(self.width - indent - 1)
        top = 2 + LINE * len(title) * bool(self.title)
        under = top + self.plot_height + 5 + LINE * len(x_label) * bool(self.x_label) + 1.2
        height = under + sum(LINE * max(len(lines) for _, lines, _ in row) for row in legend)
        self.figure.set_size_inches(self.width * MM, height * MM)
        box = (
            left / self.width,
            1 - (top + self.plot_height) / height,
            plot_width / self.width,
            self.plot_height / height,
        )
        self.axes.set_position(box)

        def write(x: float, y: float, lines: Sequence[str], **look: Any) -> None:
            for at, text in enumerate(filter(None, lines)):
                self.figure.text(x / self.width, 1 - (y + at * LINE) / height, text, **look)

        write(left, 3, title, weight="bold")
        write(left + plot_width / 2, top + self.plot_height + 7.6, x_label, ha="center")
        write(inset + 3, top + self.plot_height / 2, [self.y_label], ha="center", rotation=90, rotation_mode="anchor")
        (x0, x1), (y0, y1), muted = self.axes.get_xlim(), self.axes.get_ylim(), self.theme["muted"]
        for value, label in zip(*ticks["x"], strict=True):
            write(
                left + plot_width * (value - x0) / (x1 - x0),
                top + self.plot_height + 3.7,
                [label],
                ha="center",
                color=muted,
            )
        for value, label in zip(*ticks["y"], strict=True):
            lines = label.split("\n")
            middle = top + self.plot_height * (y1 - value) / (y1 - y0) + 0.9 - LINE * (len(lines) - 1) / 2
            write(left - 1.2, middle, lines, ha="right", color=muted)
        rules = [[(x, y0), (x, y1)] for x in ticks["x"][0]] + [[(x0, y), (x1, y)] for y in ticks["y"][0]]
        points = np.array([point for rule in rules for point in (*rule, (np.nan, np.nan))]).reshape(-1, 2)
        self.axes.add_artist(
            Line2D(*points.T, color=self.theme["grid"], linewidth=0.5, zorder=0, visible=self.has_grid)
        )
        for row in legend:
            for x, lines, look in row:
                xs = (indent + x + np.array([0, 3, 6])) / self.width
                self.figure.add_artist(Line2D(xs, [1 - (under + 1.7) / height] * 3, **look, markevery=[1]))
                write(indent + x + SWATCH - 0.5, under + 2.6, lines)
            under += LINE * max(len(lines) for _, lines, _ in row)

    def image(self, image_format: str) -> bytes:
        self._lay_out()
        self.axes.xaxis.set_visible(False)
        self.axes.yaxis.set_visible(False)
        output = io.BytesIO()
        if image_format == "png":
            self.figure.savefig(output, format="png", dpi=170)
            return output.getvalue()
        self.figure.savefig(output, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return _compact(output.getvalue().decode(), self.theme["font"]).encode()


def _probability_ticks(low: float, high: float, room: float) -> tuple[list[float], list[str]]:
    """The finest set of round probabilities whose labels stay apart."""
    for candidates in (*_PROBABILITY_TICKS, 1 / (1 + np.exp(-np.linspace(low, high, 7)[1::2].clip(-700, 700)))):
        placed = {math.log(p / (1 - p)): p for p in candidates if 0 < p < 1}
        values = [value for value in placed if low <= value <= high]
        labels = [np.format_float_positional(placed[value], 6, trim="-") for value in values]
        needed = [(width_of(a) + width_of(b)) / 2 + 1 for a, b in pairwise(labels)]
        apart = np.all(np.diff(values) / (high - low) * room >= needed)
        if len(values) > 1 and apart and values[-1] - values[0] > 0.45 * (high - low):
            break
    return values, labels


def _compact(svg: str, font: str) -> str:
    """Name the page's font once, and drop what WeasyPrint would spend time parsing."""
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r"(<[^>]*?)font-family: [^;\"]*;? ?", r"\1", svg)
    svg = re.sub(r"<defs>\s*<style.*?</defs>|<metadata>.*?</metadata>", "", svg, count=2, flags=re.DOTALL)
    svg = re.sub(r'<g id="\w+">\s*(<text[^>]*>[^<]*</text>|<path[^>]*/>)\s*</g>', r"\1", svg)
    svg = re.sub(r' transform="rotate\(-0 [^"]*"', "", svg)
    svg = re.sub(r' d="[^"]*"', lambda path: " ".join(["", *re.sub(r"(\.\d\d)\d+", r"\1", path[0]).split()]), svg)
    return svg.replace("<svg ", f'<svg font-family="{font.replace(chr(34), chr(39))}" stroke-linejoin="round" ', 1)


def blank_svg() -> None:
    figure = Figure()
    figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    figure.savefig(io.BytesIO(), format="svg")
