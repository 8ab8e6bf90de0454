"""Run the section templates for one dialect. Figures are only asked for here, and drawn later."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from reportgen.core.result import Result, Row
from reportgen.render import commentary
from reportgen.render.environment import environment_for, template_faults
from reportgen.render.escaping import Dialect
from reportgen.render.framework import cross_reference
from reportgen.support.resources import template_data


class Panel(NamedTuple):
    """One drawing: the name of a function in `figures`, and its arguments."""

    chart: str
    arguments: tuple[tuple[str, Any], ...]


@dataclass
class Draft:
    """Texts by name. Each refers to panel i as figures/i.svg."""

    texts: dict[str, str] = field(default_factory=dict)
    panels: list[Panel] = field(default_factory=list)
    sheets: dict[str, tuple[list[int], int]] = field(default_factory=dict)
    """For Quarto, which takes one image to a figure: by file name, the panels and how many stand in a row."""

    def joined(self, name: str, sources: Sequence[str], across: int) -> Markup:
        file = f"figures/{re.sub(r'[^a-zA-Z0-9-]', '-', name)}.svg"
        self.sheets[file] = [int(Path(source).stem) for source in sources], across
        return Markup(file)

    def panel(self, chart: str, **arguments: Any) -> Markup:
        wanted = Panel(chart, tuple((k, tuple(v) if isinstance(v, list) else v) for k, v in sorted(arguments.items())))
        if wanted not in self.panels:
            self.panels.append(wanted)
        return Markup(f"figures/{self.panels.index(wanted)}.svg")


def theme_of(result: Result) -> dict[str, Any]:
    """Each model keeps its colour, line and marker by its place in the spec."""
    theme, colours = template_data("theme.toml", result.templates), result.run["spec"]["report"]["colours"]
    palette = colours["models"] + theme["colours"][len(colours["models"]) :]
    looks = {
        name: {
            "colour": palette[index % len(palette)],
            "dashes": theme["dashes"][index % len(theme["dashes"])],
        }
        for index, name in enumerate(result.run["spec"]["models"])
    }
    return theme | {"accent": colours["accent"] or theme["accent"], "models": looks}


class Composer:
    """The names that templates may use are those in `context`; docs/templates.md describes them."""

    def __init__(self, result: Result, dialect: Dialect, draft: Draft) -> None:
        self.result, self.overrides = result, result.templates
        self.environment = environment_for(dialect, self.overrides)
        tables, run, numbers = result.tables, result.run, Counter[str]()
        advice, split = tables["recommendation"][0], run["headline_split"]
        prevalence = run["spec"]["cutoffs"]["prevalence"]

        def number(kind: str) -> int:
            numbers[kind] += 1
            return numbers[kind]

        def metric(model: str, name: str, on: str = split) -> Row:
            found = tables.one("metrics", model=model, split=on, metric=name)
            return found or dict.fromkeys(("value", "lower", "upper", "p_value"))

        self.context: dict[str, Any] = {
            "run": run,
            "spec": run["spec"],
            "verdict": result.verdict,
            "words": template_data("words.toml", self.overrides),
            "theme": theme_of(result),
            "rows": tables.where,
            "row": tables.one,
            "metric": metric,
            "event": f"{run['target']} = {run['positive']}",
            "split": split,
            "size": tables.one("splits", split=split),
            "splits": [row["split"] for row in tables["splits"]],
            "models": tables["models"],
            "advice": advice,
            "focus": tables.one("models", model=advice["model"]),
            "comparison": commentary.comparison(tables, split),
            "trade_off": partial(commentary.trade_off, tables, prevalence, split=split),
            "ladder": partial(commentary.ladder, tables, prevalence),
            "leading": partial(commentary.leading, tables, split),
            "coefficients_of": partial(commentary.coefficients_of, tables),
            "means_twin": partial(commentary.means_twin, tables),
            "useful_thresholds": partial(commentary.useful_thresholds, tables, split),
            "grade_inversions": commentary.grade_inversions,
            "findings": commentary.finding_groups(tables),
            "sections": run["spec"]["report"]["sections"],
            "panel": draft.panel,
            "joined": draft.joined,
            "number": number,
        }
        with template_faults(self.overrides):
            for name in (*["html"] * (dialect == "mail"), dialect, "phrases", "tables"):
                module = self.environment.get_template(f"macros/{name}.j2").make_module(self.context)
                self.context |= {key: macro for key, macro in vars(module).items() if not key.startswith("_")}

    def render(self, template: str, **extra: Any) -> str:
        with template_faults(self.overrides):
            return self.environment.get_template(template).render(self.context | extra)

    def sections(self, names: Sequence[str]) -> list[Row]:
        """A section with nothing to say is left out."""
        found: list[Row] = []
        for name in names:
            shown = [section["name"] for section in found] + list(names[names.index(name) :])
            extra = {"framework": cross_reference(self.result, shown)} if name == "framework" else {}
            body = self.render(f"sections/{name}.md.j2", **extra)
            if body.strip() or name in self.result.run["spec"]["document"]["text"]:
                text = self.render("section.md.j2", name=name, body=Markup(body))
                found.append({"name": name, "text": Markup(re.sub(r"\n(?:[ \t]*\n)+", "\n\n", text).strip())})
        return found


def with_images(html: str, sources: Sequence[str]) -> str:
    return re.sub(r'(?<=<img src=")figures/(\d+)\.svg', lambda found: sources[int(found[1])], html)


def embedded(html: str, drawings: Sequence[bytes]) -> str:
    return with_images(html, [f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" for svg in drawings])
