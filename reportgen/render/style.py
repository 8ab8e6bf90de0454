"""The house style that a spec names. It is read once and kept in the result, so a saved run renders anywhere."""

import base64
import mimetypes
from pathlib import Path
from typing import Any

from reportgen.errors import SpecError, suggest
from reportgen.spec.mailable import with_mailable_rule
from reportgen.spec.output import SECTIONS
from reportgen.spec.schema import Spec
from reportgen.support.resources import packaged_templates, template_data

MAX_LOGO_BYTES = 300_000
MAX_FILE_BYTES = 2_000_000


def _embedded(path: Path, limit: int, key: str) -> str:
    if not path.is_file():
        raise SpecError(f"there is no file '{path.name}' there. Paths are relative to the spec.", "report", key)
    if path.stat().st_size > limit:
        raise SpecError(f"'{path.name}' is larger than the limit of {limit // 1000:,} kB.", "report", key)
    return base64.b64encode(path.read_bytes()).decode()


def _logo(path: Path) -> str:
    kind = mimetypes.guess_type(path.name)[0]
    if kind not in ("image/png", "image/jpeg", "image/svg+xml"):
        raise SpecError("the logo must be a PNG, JPEG or SVG file.", "report", "logo")
    return f"data:{kind};base64,{_embedded(path, MAX_LOGO_BYTES, 'logo')}"


def overriding_templates(folder: Path) -> dict[str, str]:
    """The folder's templates that differ from the packaged ones."""
    if not folder.is_dir():
        raise SpecError(f"there is no folder '{folder.name}' there.", "report", "templates")
    packaged, found = packaged_templates(), {}
    for path in sorted([*folder.glob("*.*"), *folder.glob("*/*.*")]):
        name = path.relative_to(folder).as_posix()
        if name in packaged or name.endswith(".j2"):
            found[name] = path.read_text(encoding="utf-8-sig", errors="replace")
    for name in found:
        if name.endswith(".toml"):
            template_data(name, found)
    return {name: text for name, text in found.items() if text != packaged.get(name)}


def _style(spec: Spec, folder: Path) -> dict[str, Any]:
    report, style = spec.report, dict[str, Any]()
    if report.logo:
        style["logo"] = _logo(folder / report.logo)
    if report.reference_docx:
        style["reference_docx"] = _embedded(folder / report.reference_docx, MAX_FILE_BYTES, "reference_docx")
    if report.templates:
        style["templates"] = overriding_templates(folder / report.templates)
    own = [
        Path(name).name.removesuffix(".md.j2") for name in style.get("templates", {}) if name.startswith("sections/")
    ]
    for index, section in enumerate(report.sections):
        if section not in (*SECTIONS, *own):
            hint = suggest(section, (*SECTIONS, *own))
            raise SpecError(f"'{section}' is not a section. {hint}", "report", "sections", index)
    for section in spec.document.text.keys() - set(report.sections):
        hint = suggest(section, report.sections)
        raise SpecError(f"'{section}' is not a section of this report. {hint}", "document", "text", section)
    return style


def load_style(spec: Spec, folder: Path) -> dict[str, Any]:
    try:
        return _style(spec, folder)
    except SpecError as error:
        raise with_mailable_rule(error) from None
