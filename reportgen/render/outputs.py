"""Make the files of a run from its result."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from reportgen.support.resources import packaged_templates
from reportgen.support.threads import ONE_AT_A_TIME


class Summary(NamedTuple):
    """The summary as a mail body. The HTML refers to each image as cid:NAME."""

    text: str
    html: str
    images: dict[str, bytes]


@contextmanager
def _rendering() -> Iterator[None]:
    with ONE_AT_A_TIME:
        # Layout makes millions of objects and frees almost none, so collecting meanwhile only costs time.
        was_on = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_on:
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


def _pages(
    result: Result, plan: Plan, texts: Mapping[str, str], drawings: Sequence[bytes]
) -> tuple[dict[str, bytes], set[str]]:
    html = {name: embedded(text, drawings) for name, text in texts.items()}
    files, missing, created = {}, set[str](), result.run["created"]
    if "html" in plan.pages:
        files["report.html"] = html["html"].encode()
    if plan.needs_weasyprint:
        summary = pdf.print_pdf(html["summary"], created, {})
        printouts = {"summary.pdf": summary} if "summary" in plan.pages else {}
        if "pdf" in plan.pages:
            attached = attachments(result, unescape(texts["pdf"]))
            printouts["report.pdf"] = pdf.print_pdf(html["pdf"], created, attached, summary.scale)
        for name, printout in printouts.items():
            files[name], missing = printout.pdf, missing | printout.missing_glyphs
    return files, missing


def _from_quarto(result: Result, plan: Plan, project: dict[str, bytes]) -> dict[str, bytes]:
    files = quarto.render_project(result, project, plan.by_quarto) if plan.by_quarto else {}
    if "report.docx" in files:
        from reportgen.render.word import finish

        files["report.docx"] = finish(files["report.docx"], result)
    return files | (project if "qmd" in plan.formats else {})


@_rendering()
def make_documents(results: bytes, plan: Plan, overrides: Mapping[str, str]) -> tuple[dict[str, bytes], str | None]:
    """The files, and advice on any font that is missing. It starts from results.json, as a later rendering would."""
    result, draft = without_mail_settings(Result.from_json(results)), Draft()
    style = result.run["style"]
    style["templates"] = overrides
    word_findings(result)
    if "logo" in style:
        style["logo"] = in_rgb(style["logo"])
    page.compose_pages(result, draft, [*plan.pages, *["summary"] * ("pdf" in plan.pages)])
    html = dict(draft.texts)
    if plan.needs_project:
        quarto.compose_quarto(result, draft)
    drawings = figures.draw(result, draft.panels, "svg")
    files, missing = _pages(result, plan, html, drawings)
    if plan.needs_project:
        files |= _from_quarto(result, plan, quarto.project_files(result, draft, drawings))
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
