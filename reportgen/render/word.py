"""Finish the Word file that Quarto makes: the house style, plain tables, and the same bytes each time."""

import io
import zipfile
from datetime import datetime
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from reportgen.core.result import Result
from reportgen.render.theme import theme_of
from reportgen.render.word_reference import TABLE_RULES

PAPER = {"a4": (210, 297), "letter": (215.9, 279.4)}
MARGIN = 19
# What pandoc sizes figures to when no reference document gives it a page.
PANDOC_TEXT_WIDTH = Pt(432)
FONT = "Arial"
SIZES = {"Normal": 10, "Title": 22, "Subtitle": 10, "Heading 1": 15, "Heading 2": 12, "Image Caption": 9, "Small": 8}
TABLE_SIZE = 8
SHORT_TABLE = 12
WIDE_TABLE_SIZE, WIDE_COLUMNS = 7, 9


def _unwrap_floats(document: Any) -> None:
    """Quarto puts each numbered table and figure in a table of one cell, which cannot break across pages."""
    for table in document.tables:
        if len(table.columns) == 1 and len(table.rows) == 1:
            for element in table.cell(0, 0)._tc.xpath("./*[not(self::w:tcPr)]"):
                if element.tag != qn("w:p") or element.xpath(".//w:t | .//w:drawing"):
                    table._tbl.addprevious(element)
            table._tbl.getparent().remove(table._tbl)


def _undo_centring(document: Any) -> None:
    """Quarto centres a float by adding a second set of properties or a second alignment to each paragraph in it."""
    for extra in document.element.xpath(
        "//w:p/w:pPr[following-sibling::w:pPr] | //w:pPr/w:jc[preceding-sibling::w:jc]"
    ):
        extra.getparent().remove(extra)
    for properties in document.element.xpath("//w:pPr[w:pStyle/preceding-sibling::*]"):
        style = properties.style
        properties.clear()
        properties.style = style


def _fit_tables(document: Any, width: int, restyle: bool) -> None:
    for table in document.tables:
        table.autofit = False
        total = sum(column.width or 1 for column in table.columns)
        for column in table.columns:
            column.width = int(width * (column.width or 1) / total)
        size = Pt(WIDE_TABLE_SIZE if len(table.columns) >= WIDE_COLUMNS else TABLE_SIZE)
        for row in table._tbl.tr_lst:
            row.get_or_add_trPr().insert(0, parse_xml(f"<w:cantSplit {nsdecls('w')}/>"))
            for run in row.xpath(".//w:r"):
                run.get_or_add_rPr().sz_val = size
        # A short table stays on one page, and a long one keeps its first rows together.
        for row in table._tbl.tr_lst[: -1 if len(table.rows) <= SHORT_TABLE else 3]:
            for paragraph in row.xpath(".//w:p"):
                paragraph.get_or_add_pPr().keepNext_val = True
        if restyle:
            table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(
                parse_xml(f"<w:tblBorders {nsdecls('w')}>{TABLE_RULES}</w:tblBorders>")
            )


def _tidy_paragraphs(document: Any, width: int, restyled: bool) -> None:
    """A caption stays with its table or figure, and panels fill the page's width as they do elsewhere."""
    for paragraph in document.paragraphs:
        following, drawings = paragraph._p.getnext(), paragraph._p.xpath(".//w:drawing")
        for extent in paragraph._p.xpath(".//wp:extent | .//a:xfrm/a:ext") if restyled else []:
            for side in ("cx", "cy"):
                extent.set(side, str(int(int(extent.get(side)) * width / PANDOC_TEXT_WIDTH)))
        is_caption = paragraph.style.name == "Image Caption"
        if (drawings and len(paragraph.text.strip()) == 0) or (is_caption and following.tag == qn("w:tbl")):
            paragraph.paragraph_format.keep_with_next = True


def _house_style(document: Any, result: Result) -> None:
    accent, section = RGBColor.from_string(theme_of(result)["accent"][1:]), document.sections[0]
    report = result.run["spec"]["report"]
    section.page_width, section.page_height = map(Mm, PAPER[report["paper"]])
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(MARGIN)
    section.header_distance = section.footer_distance = Mm(MARGIN / 2)
    section.gutter = 0
    for style in document.styles:
        if style.name in SIZES or style.name.removesuffix(" Char") in SIZES:
            # A theme's font would win over the one named here.
            for fonts in style.element.xpath("w:rPr/w:rFonts"):
                fonts.getparent().remove(fonts)
            style.font.name, style.font.size = FONT, Pt(SIZES[style.name.removesuffix(" Char")])
            if style.name.startswith(("Title", "Heading")):
                style.font.color.rgb, style.font.bold = accent, True
    document.styles["Image Caption"].font.italic = False
    document.styles["Image Caption"].paragraph_format.space_before = Pt(8)
    document.styles["Source Code"].font.size = document.styles["Verbatim Char"].font.size = Pt(TABLE_SIZE)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer._p.append(parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))


def _with_fixed_times(archive: io.BytesIO, when: datetime) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(output, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name, when.timetuple()[:6]), source.read(name), zipfile.ZIP_DEFLATED)
    return output.getvalue()


def finish(data: bytes, result: Result) -> bytes:
    """A reference document keeps its own styles, paper and footer."""
    document, restyle = docx.Document(io.BytesIO(data)), "reference_docx" not in result.run["style"]
    if restyle:
        _house_style(document, result)
    section = document.sections[0]
    if line := result.run["spec"]["report"]["confidentiality"]:
        section.footer.paragraphs[0].insert_paragraph_before().add_run(line).font.size = Pt(TABLE_SIZE)
    width = (section.page_width or Mm(210)) - (section.left_margin or Mm(25)) - (section.right_margin or Mm(25))
    _unwrap_floats(document)
    _undo_centring(document)
    _fit_tables(document, width, restyle)
    _tidy_paragraphs(document, width, restyle)
    saved = io.BytesIO()
    document.save(saved)
    return _with_fixed_times(saved, datetime.fromisoformat(result.run["created"]))
