"""The colours and lines of one report."""

from typing import Any

from reportgen.core.result import Result
from reportgen.support.resources import template_data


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
