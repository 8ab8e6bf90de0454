"""The default engine's pages: Markdown sections to HTML, with numbered headings and references."""

import re
from collections.abc import Sequence
from functools import cache
from html import unescape
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from reportgen.core.result import Result
from reportgen.render.document import Composer, Draft, Section
from reportgen.render.vocabulary import words_of

LONG_WORD = 20
_CELL = re.compile(r'<(t[dh])(?: style="text-align:(\w+)")?>(.*?)</\1>')
_HEADING = re.compile(r"<h([12])>(.*?)</h\1>")


@cache
def markdown() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable(["code", "autolink"])


def _cell(found: re.Match[str]) -> str:
    """Only a cell with a long word may break inside words, or a narrow column would break short ones too."""
    tag, side, content = found.groups()
    text = unescape(re.sub(r"<[^>]*>", " ", content))
    classes = "number" if side == "right" else "long" * any(len(word) > LONG_WORD for word in text.split())
    attribute = f' class="{classes}"' if classes else ""
    return f"<{tag}{attribute}>{content}</{tag}>"


def _as_html(sections: Sequence[Section], numbered: bool) -> list[Section]:
    """Each section gains `html`, and `headings` for the contents."""
    for chapter, section in enumerate(sections, 1):
        headings: list[dict[str, Any]] = []

        def heading(found: re.Match[str], chapter: int = chapter, headings: list[dict[str, Any]] = headings) -> str:
            level, number = int(found[1]), f"{chapter}.{len(headings)}" if headings else str(chapter)
            headings.append({"number": number, "title": Markup(found[2]), "id": f"section-{number}"})
            mark = f'<span class="mark">{number}</span> ' * numbered
            return f'<h{level + 1} id="section-{number}">{mark}{found[2]}</h{level + 1}>'

        html = re.sub(r"(</?)h3>", r"\1h4>", markdown().render(section["text"]))
        section |= {"html": _HEADING.sub(heading, _CELL.sub(_cell, html)), "headings": headings}
    labels = dict(re.findall(r'id="([\w-]+)" data-label="([^"]+)"', "".join(s["html"] for s in sections)))
    for section in sections:
        filled = re.sub(r'(?<=<a class="ref" href="#)([\w-]+)">', lambda ref: ref[0] + labels[ref[1]], section["html"])
        section["html"] = Markup(filled)
    return list(sections)


def explorer_data(result: Result) -> dict[str, Any] | None:
    """Counts at each stop, and nothing about single rows."""
    tables, models = result.tables, []
    if not (tables["cutoff_curves"] and any(size.n for size in tables["splits"])):
        return None
    for model in tables["models"]:
        name, splits = model["model"], {}
        for size in [size for size in tables["splits"] if size.n]:
            stops, curve = (tables.where(t, model=name, split=size["split"]) for t in ("cutoff_curves", "roc"))
            splits[size["split"]] = {
                "counts": [[stop["tp"], stop["fp"]] for stop in stops],
                "curve": [[point["tp"], point["fp"]] for point in curve],
                "totals": [size.weighted_events, size.weighted_n - size.weighted_events],
            }
        chosen: dict[tuple[str, bool], list[str]] = {}
        for cutoff in tables.where("cutoffs", model=name):
            chosen.setdefault((cutoff["printed"], cutoff["printed_as_log_odds"]), []).append(cutoff["criterion"])
        keys = [(stop["printed"], stop["printed_as_log_odds"]) for stop in stops]
        labelled = [[*key, chosen.get(key, [])] for key in keys]
        models.append({"name": name, "lower": model["scale"] == "negated_points", "stops": labelled, "splits": splits})
    advice = tables["recommendation"][0]
    start = {key: advice[key] for key in ("model", "criterion", "split")}
    return {"models": models, "start": start, "splits": words_of(result)["split_label"]}


def compose_pages(result: Result, draft: Draft, pages: Sequence[str]) -> None:
    """`pages` are among html, pdf and summary."""
    if {"html", "pdf"} & set(pages):
        composer = Composer(result, "html", draft)
        sections = _as_html(composer.sections(result.run["spec"]["report"]["sections"]), numbered=True)
        for page in [page for page in pages if page in ("html", "pdf")]:
            explorer = explorer_data(result) if page == "html" else None
            draft.texts[page] = composer.render("page.html.j2", page=page, parts=sections, explorer=explorer)
    if "summary" in pages:
        composer = Composer(result, "html", draft)
        sections = _as_html(composer.sections(["summary"]), numbered=False)
        draft.texts["summary"] = composer.render("page.html.j2", page="summary", parts=sections, explorer=None)


def compose_mail(result: Result, draft: Draft) -> str:
    composer = Composer(result, "mail", draft)
    return composer.render("mail.html.j2", parts=_as_html(composer.sections(["summary"]), numbered=False))
