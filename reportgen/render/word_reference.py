"""Give any Word file the styles that pandoc refers to. Without them, tables collapse and headings are plain."""

import io
import zipfile
from typing import Any, NamedTuple

from docx.enum.style import WD_STYLE_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.styles.styles import Styles

from reportgen.errors import InputError

STYLES = "word/styles.xml"


class Needed(NamedTuple):
    base: str | None = None
    paragraph: str = ""
    font: str = ""


def _spacing(before: int, after: int) -> str:
    return f'<w:spacing w:before="{20 * before}" w:after="{20 * after}"/>'


def _bold(points: int) -> str:
    return f'<w:b/><w:sz w:val="{2 * points}"/>'


def _heading(level: int, points: int) -> Needed:
    return Needed("Normal", f'<w:keepNext/>{_spacing(points, 4)}<w:outlineLvl w:val="{level - 1}"/>', _bold(points))


# Each follows its base, so that it takes the file's own font.
PARAGRAPH_STYLES = {
    "Normal": Needed(),
    "Body Text": Needed("Normal", _spacing(6, 6)),
    "First Paragraph": Needed("Body Text"),
    "Compact": Needed("Normal", _spacing(2, 2) + '<w:ind w:firstLine="0"/><w:jc w:val="left"/>'),
    "Title": Needed("Normal", _spacing(0, 4), _bold(22)),
    "Subtitle": Needed("Normal", _spacing(0, 8)),
    "Heading 1": _heading(1, 15),
    "Heading 2": _heading(2, 12),
    "Heading 3": _heading(3, 11),
    "Caption": Needed("Normal", "", '<w:sz w:val="18"/>'),
    "Image Caption": Needed("Caption", _spacing(8, 4)),
    "Table Caption": Needed("Image Caption", "<w:keepNext/>"),
    "Figure": Needed("Normal"),
    "Captioned Figure": Needed("Figure", "<w:keepNext/>"),
}
CHARACTER_STYLES = {
    "Verbatim Char": '<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/><w:sz w:val="16"/>',
    "Small": '<w:sz w:val="16"/>',
    "Section Number": "",
    "Hyperlink": "",
}
TABLE_RULES = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="C9CFD4"/>' for side in ("top", "bottom", "insideH"))
_MARGINS = "".join(f'<w:{side} w:w="80" w:type="dxa"/>' for side in ("left", "right"))
TABLE_STYLE = f"<w:tblBorders>{TABLE_RULES}</w:tblBorders><w:tblCellMar>{_MARGINS}</w:tblCellMar>"


def _add(styles: Any, name: str, kind: WD_STYLE_TYPE, base: str | None = None, **properties: str) -> None:
    """pandoc finds a style by its name, in any case. LibreOffice has a Table that is no table style."""
    by_name = {(style.name or "").casefold(): style for style in styles}
    if present := by_name.get(name.casefold()):
        if present.type == kind or kind != WD_STYLE_TYPE.TABLE:
            return
        present.delete()
    style = styles.add_style(name, kind, builtin=True)
    style.base_style = by_name[base.casefold()] if base else None
    for tag, content in properties.items():
        style.element.append(parse_xml(f"<w:{tag} {nsdecls('w')}>{content}</w:{tag}>"))


def _completed(xml: bytes) -> bytes:
    styles: Any = Styles(parse_xml(xml))
    for name, needed in PARAGRAPH_STYLES.items():
        _add(styles, name, WD_STYLE_TYPE.PARAGRAPH, needed.base, pPr=needed.paragraph, rPr=needed.font)
    for name, font in CHARACTER_STYLES.items():
        _add(styles, name, WD_STYLE_TYPE.CHARACTER, rPr=font)
    _add(styles, "Table", WD_STYLE_TYPE.TABLE, tblPr=TABLE_STYLE)
    return serialize_part_xml(styles.element)


def with_needed_styles(reference: bytes) -> bytes:
    """The file's own styles stay as they are."""
    output = io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(reference)) as source, zipfile.ZipFile(output, "w") as target:
            parts = {name: source.read(name) for name in source.namelist()} | {STYLES: _completed(source.read(STYLES))}
            for name, data in parts.items():
                target.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    except (zipfile.BadZipFile, KeyError):
        reason = "report.reference_docx is not a Word file with styles. Save it from Word as .docx."
        raise InputError(reason, for_mail=reason) from None
    return output.getvalue()
