"""Make the files of a run from its result."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from html import unescape
from typing import NamedTuple

from reportgen.core.result import Result
from reportgen.render import figures, page, pdf, quarto
from reportgen.render.disclosure import attachments, without_mail_settings
from reportgen.render.document import Composer, Draft, embedded, with_images
from reportgen.render.environment import environment_for, template_faults
from reportgen.render.logo import in_rgb
from reportgen.render.plan import Plan
from reportgen.render.wording import word_findings
from reportgen.support.forking import copies_allowed, meanwhile
from reportgen.support.resources import packaged_templates
from reportgen.support.threads import ONE_AT_A_TIME

Documents = tuple[dict[str, bytes], str | None]
"""The files, and advice on any font that is missing."""


class Summary(NamedTuple):
    """The summary as a mail body. The HTML refers to each image as cid:NAME."""

    text: str
    html: str
    images: dict[str, bytes]


@contextmanager
def _rendering(in_helper: bool = False) -> Iterator[None]:
    with ONE_AT_A_TIME:
        # Layout makes millions of objects and frees almost none, so collecting meanwhile only costs time.
        was_on = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_on and not in_helper:
                gc.enable()


@_rendering()
def warm_up(plan: Plan, overrides: Mapping[str, str]) -> None:
    """Load what the plan needs, which also finds a missing Pango or a broken template early."""
    if plan.needs_weasyprint:
        pdf.warm_up()
    environment = environment_for("html", overrides)
    with template_faults(overrides):
        for name in [*packaged_templates(), *overrides]:
            if name.startswith(("sections/", "styles/", "macros/", "page.", "section.", "explorer.")):
                environment.get_template(name)
    page.markdown()
    figures.warm_up()


def _drafted(result: Result, pages: Sequence[str], with_project: bool = False) -> tuple[Draft, list[bytes]]:
    page.compose_pages(result, draft := Draft(), pages)
    if with_project:
        quarto.compose_quarto(result, draft)
    # A panel's arguments are whatever a template gave, and may not pass to another process.
    return replace(draft, panels=[]), figures.draw(result, draft.panels, "svg")


def _summary(result: Result) -> pdf.Printout:
    draft, drawings = _drafted(result, ["summary"])
    return pdf.print_pdf(embedded(draft.texts["summary"], drawings), result.run["created"], {})


def _from_quarto(result: Result, plan: Plan, project: dict[str, bytes]) -> dict[str, bytes]:
    files = quarto.render_project(result, project, plan.by_quarto) if plan.by_quarto else {}
    if "report.docx" in files:
        from reportgen.render.word import finish

        files["report.docx"] = finish(files["report.docx"], result)
    return files | (project if "qmd" in plan.formats else {})


def make_documents(results: bytes, plan: Plan, overrides: Mapping[str, str], in_helper: bool) -> Documents:
    """It starts from results.json, as a later rendering would."""
    with _rendering(in_helper), copies_allowed(in_helper and plan.needs_weasyprint):
        return _documents(without_mail_settings(Result.from_json(results)), plan, overrides)


def _documents(result: Result, plan: Plan, overrides: Mapping[str, str]) -> Documents:
    style = result.run["style"]
    style["templates"] = overrides
    word_findings(result)
    if "logo" in style:
        style["logo"] = in_rgb(style["logo"])
    drafting = partial(_drafted, result, [name for name in plan.pages if name != "summary"], plan.needs_project)
    # Pango has threads, so the printing stays in this process.
    with meanwhile(drafting) as drafted:
        summary = _summary(result) if plan.needs_weasyprint else None
        draft, drawings = drafted()
    printouts = {"summary.pdf": summary} if summary and "summary" in plan.pages else {}
    if summary and "pdf" in plan.pages:
        html, attached = embedded(draft.texts["pdf"], drawings), attachments(result, unescape(draft.texts["pdf"]))
        printouts["report.pdf"] = pdf.print_pdf(html, result.run["created"], attached, summary.scale)
    files = {name: printout.pdf for name, printout in printouts.items()}
    if "html" in plan.pages:
        files["report.html"] = embedded(draft.texts["html"], drawings).encode()
    if plan.needs_project:
        files |= _from_quarto(result, plan, quarto.project_files(result, draft, drawings))
    missing = {glyph for printout in printouts.values() for glyph in printout.missing_glyphs}
    return files, pdf.font_advice(missing) if missing else None


@_rendering()
def mail_summary(result: Result) -> Summary:
    from reportgen.render.mail_page import for_mail_programs

    result, draft = without_mail_settings(result), Draft()
    word_findings(result)
    html = page.compose_mail(result, draft)
    images = {f"figure{at}@reportgen": png for at, png in enumerate(figures.draw(result, draft.panels, "png"))}
    composer = Composer(result, "text", draft)
    text = composer.render("mail.txt.j2", parts=composer.sections(["summary"])).replace(r"\|", "|")
    return Summary(text, for_mail_programs(with_images(html, [f"cid:{name}" for name in images]), images), images)
