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

from reportgen.core.result import Result
from reportgen.errors import suggest
from reportgen.render.environment import environment_for, template_faults
from reportgen.render.escaping import Dialect
from reportgen.render.facts import FACTS
from reportgen.render.facts.calibration import grade_inversions
from reportgen.render.facts.characteristics import characteristic_facts
from reportgen.render.facts.checks import groups_compared
from reportgen.render.facts.clinical import clinical_facts
from reportgen.render.facts.cutoffs import costlier_error, ladder, trade_off, useful_thresholds
from reportgen.render.facts.decision import business_facts
from reportgen.render.facts.discrimination import standing
from reportgen.render.facts.evidence import evidence_of
from reportgen.render.facts.models import coefficients_of, lda_with_same_means
from reportgen.render.facts.monitoring import monitoring_facts
from reportgen.render.facts.report import Report
from reportgen.render.facts.room import fitted_findings
from reportgen.render.facts.stability import PSI_LISTED, further_psi
from reportgen.render.facts.summary import finding_groups
from reportgen.render.framework import cross_reference
from reportgen.render.labelling import labelled
from reportgen.render.links import MARKS, linked
from reportgen.render.theme import theme_of
from reportgen.render.vocabulary import words_of
from reportgen.tables.data import Split
from reportgen.tables.ranking import METRICS
from reportgen.tables.row import UnknownName

Section = dict[str, Any]
"""Its name and its Markdown text. A page adds its HTML and headings."""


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


def _known_metric(name: str) -> str:
    """A misspelt one would print as a dash, like a figure that is undefined."""
    if name not in METRICS:
        raise UnknownName(f"There is no metric '{name}'. {suggest(name, METRICS)}")
    return name


class Composer:
    """The names that templates may use are those in `context`; docs/templates.md describes them."""

    def __init__(self, result: Result, dialect: Dialect, draft: Draft) -> None:
        result = labelled(result, words := words_of(result))
        self.result, self.overrides = result, result.templates
        self.environment = environment_for(dialect, self.overrides)
        self.report, numbers = Report(result), Counter[str]()
        tables, run, report = result.tables, result.run, self.report

        def number(kind: str) -> int:
            numbers[kind] += 1
            return numbers[kind]

        self.context: dict[str, Any] = {
            "run": run,
            "spec": run["spec"],
            "design": run["design"],
            "policy": result.policy,
            "verdict": result.verdict,
            "words": words,
            "w": words["term"] | {"model": report.focus.model},
            "theme": theme_of(result),
            "rows": tables.where,
            "row": tables.one,
            "metric": lambda model, name, on=None: report.metric(model, _known_metric(name), on),
            "corrected": lambda model, name: report.corrected(model, _known_metric(name)),
            "event": words["term"]["outcome"],
            "split": report.split,
            "size": report.size,
            "splits": [size.split for size in tables.where(Split)],
            "models": report.models,
            "advice": report.advice,
            "focus": report.focus,
            "leading": report.leading,
            "comparison": standing(report),
            "monitoring": monitoring_facts(report),
            "business": business_facts(report),
            "characteristics": characteristic_facts(report),
            "study": clinical_facts(report),
            "psi_listed": PSI_LISTED,
            "psi_rest": further_psi(report),
            "trade_off": partial(trade_off, report),
            "ladder": partial(ladder, report),
            "costlier_error": costlier_error,
            "coefficients_of": partial(coefficients_of, report),
            "means_twin": partial(lda_with_same_means, report),
            "useful_thresholds": partial(useful_thresholds, report),
            "grade_inversions": grade_inversions,
            "findings": finding_groups(report),
            "fitted_findings": partial(fitted_findings, report),
            "sections": run["spec"]["report"]["sections"],
            "panel": draft.panel,
            "joined": draft.joined,
            "number": number,
            "evidence_of": partial(evidence_of, report),
            "groups_compared": partial(groups_compared, report),
            **MARKS,
        }
        with template_faults(self.overrides):
            for kind in (*["html"] * (dialect == "mail"), dialect, "phrases", "changes", "money", "tables", "clinical"):
                # A macro that the user's copy of a file lacks comes from the packaged one.
                name = f"macros/{kind}.j2"
                for source in (*[f"packaged/{name}"] * (name in self.overrides), name):
                    module = self.environment.get_template(source).make_module(self.context)
                    self.context |= {key: macro for key, macro in vars(module).items() if not key.startswith("_")}

    def render(self, template: str, **extra: Any) -> str:
        with template_faults(self.overrides):
            return self.environment.get_template(template).render(self.context | extra)

    def sections(self, names: Sequence[str]) -> list[Section]:
        """A section with nothing to say is left out."""
        found: list[Section] = []
        for name in names:
            shown = [section["name"] for section in found] + list(names[names.index(name) :])
            extra = {"framework": cross_reference(self.result, shown)} if name == "framework" else {}
            facts = FACTS[name](self.report) if name in FACTS else None
            body = self.render(f"sections/{name}.md.j2", facts=facts, **extra)
            if body.strip() or name in self.result.run["spec"]["document"]["text"]:
                text = self.render("section.md.j2", name=name, body=Markup(body))
                found.append({"name": name, "text": Markup(re.sub(r"\n(?:[ \t]*\n)+", "\n\n", text).strip())})
        texts = linked([section["text"] for section in found], self.context)
        return [section | {"text": Markup(text)} for section, text in zip(found, texts, strict=True)]


def with_images(html: str, sources: Sequence[str]) -> str:
    return re.sub(r'(?<=<img src=")figures/(\d+)\.svg', lambda found: sources[int(found[1])], html)


def as_data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def embedded(html: str, drawings: Sequence[bytes]) -> str:
    return with_images(html, list(map(as_data_url, drawings)))
