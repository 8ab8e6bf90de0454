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
from reportgen.render.explorer import explorer_data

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


def _css_string(text: str) -> Markup:
    """Only letters and digits stand as they are, so that no text can end the string or its style element."""
    return Markup('"' + re.sub(r"[^A-Za-z0-9]", lambda found: f"\\{ord(found[0]):x} ", " ".join(text.split())) + '"')


def compose_pages(result: Result, draft: Draft, pages: Sequence[str]) -> None:
    """`pages` are among html, pdf and summary."""
    if {"html", "pdf"} & set(pages):
        composer = Composer(result, "html", draft)
        sections = _as_html(composer.sections(result.run["spec"]["report"]["sections"]), numbered=True)
        for page in [page for page in pages if page in ("html", "pdf")]:
            explorer = explorer_data(result) if page == "html" else None
            draft.texts[page] = composer.render(
                "page.html.j2", page=page, parts=sections, explorer=explorer, css_string=_css_string
            )
    if "summary" in pages:
        composer = Composer(result, "html", draft)
        sections = _as_html(composer.sections(["summary"]), numbered=False)
        draft.texts["summary"] = composer.render("page.html.j2", page="summary", parts=sections, explorer=None)


def compose_mail(result: Result, draft: Draft) -> str:
    composer = Composer(result, "mail", draft)
    return composer.render("mail.html.j2", parts=_as_html(composer.sections(["summary"]), numbered=False))
