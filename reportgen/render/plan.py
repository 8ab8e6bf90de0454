"""Which engine makes which of the formats asked for."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    formats: Sequence[str]
    engine: str = "weasyprint"

    @property
    def by_quarto(self) -> list[str]:
        return [
            name
            for name in ("html", "pdf", "docx")
            if name in self.formats and (name == "docx" or self.engine == "quarto")
        ]

    @property
    def pages(self) -> list[str]:
        """What the default engine makes. The summary is always its work."""
        return [name for name in ("html", "pdf", "summary") if name in self.formats and name not in self.by_quarto]

    @property
    def needs_weasyprint(self) -> bool:
        return "pdf" in self.pages or "summary" in self.pages

    @property
    def needs_project(self) -> bool:
        return bool(self.by_quarto) or "qmd" in self.formats

    @property
    def file_names(self) -> list[str]:
        names = {"summary": "summary.pdf", "json": "results.json", "equation": "equation.yaml"}
        return [names.get(name, f"report.{name}") for name in (*self.formats, "json")]
