"""HTML to a tagged PDF/A-3b file through WeasyPrint."""

import hashlib
import io
import logging
import platform
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from reportgen.errors import InputError, ReportgenError
from reportgen.support.formats import listing

# Tried in turn until the summary fits on one page.
SUMMARY_SCALES = (100, 94, 88, 82, 76, 68, 60)

_PANGO = {
    "debian": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "rhel": "sudo dnf install pango",
    "alpine": "apk add pango harfbuzz-subset",
    "arch": "sudo pacman -S pango",
    "suse": "sudo zypper install pango",
    "Darwin": "brew install pango",
    "Windows": "pacman -S mingw-w64-ucrt-x86_64-pango (in MSYS2, with its bin in WEASYPRINT_DLL_DIRECTORIES)",
}


class Printout(NamedTuple):
    pdf: bytes
    missing_glyphs: set[str]
    scale: int


def pango_command() -> str:
    systems = [platform.system()]
    if Path("/etc/os-release").exists():
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((_PANGO[system] for system in systems if system in _PANGO), "your system's pango package")


@cache
def load_weasyprint() -> Any:
    try:
        with redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError:
        raise ReportgenError(
            f"PDF output needs the Pango library. Install it with: {pango_command()}\n"
            "Or leave the PDFs out with --format html.",
            for_mail="PDF output needs the Pango library, which is not installed.",
        ) from None
    return weasyprint


@cache
def _fonts() -> Any:
    return load_weasyprint().text.fonts.FontConfiguration()


@contextmanager
def _watching_glyphs() -> Iterator[set[str]]:
    """WeasyPrint tells of a missing glyph only in its log."""
    missing: set[str] = set()

    def notice(record: logging.LogRecord) -> bool:
        if ".notdef" in str(record.msg) and isinstance(record.args, tuple):
            missing.add(str(record.args[0]))
        return True

    logger = logging.getLogger("weasyprint")
    logger.addFilter(notice)
    try:
        yield missing
    finally:
        logger.removeFilter(notice)


def _font_for(character: str) -> str:
    script = unicodedata.name(character, "SYMBOL").split()[0]
    if script in ("CJK", "HANGUL", "HIRAGANA", "KATAKANA", "SQUARE", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH"):
        return "Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu)"
    if unicodedata.category(character)[0] in "LM":
        return f"Noto Sans {script.title()} (fonts-noto-core on Debian and Ubuntu)"
    if ord(character) >= 0x1F000:
        return "Noto Color Emoji (fonts-noto-color-emoji on Debian and Ubuntu)"
    return "Noto Sans Symbols (fonts-noto-core on Debian and Ubuntu)"


def font_advice(missing: set[str]) -> str:
    characters = sorted(missing)
    return (
        f"No installed font has {listing(characters, 5)}, so the PDF shows boxes there. "
        f"Install {listing(dict.fromkeys(map(_font_for, characters)))}, then use reportgen render on this run."
    )


def _lay_out(html: str, options: Mapping[str, Any]) -> Any:
    weasyprint = load_weasyprint()
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    return weasyprint.HTML(string=html, url_fetcher=fetcher, base_url="file:///").render(_fonts(), **options)


def _without_interpolation(_: Any, pdf: Any) -> None:
    """PDF/A forbids it. The CSS rule `image-rendering` would miss the images inside an SVG."""
    for part in pdf.objects:
        if "Interpolate" in getattr(part, "extra", ()):
            part.extra["Interpolate"] = "false"


def print_pdf(html: str, created: str, attachments: Mapping[str, bytes], scale: int | None = None) -> Printout:
    """`scale` is the size of the summary's type, in percent. Left out, it is the largest that gives one page."""
    weasyprint, when = load_weasyprint(), datetime.fromisoformat(created)
    options = {
        "pdf_variant": "pdf/a-3b",
        "pdf_tags": True,
        "pdf_identifier": hashlib.sha256(html.encode()).hexdigest()[:32].encode(),
        "attachments": [
            weasyprint.Attachment(
                file_obj=io.BytesIO(data),
                name=name,
                description=name,
                created=when,
                modified=when,
                relationship="Source",
            )
            for name, data in attachments.items()
        ],
    }
    try:
        with _watching_glyphs() as missing:
            for tried in [scale] if scale else SUMMARY_SCALES:
                document = _lay_out(html.replace("--scale: 100%", f"--scale: {tried}%", 1), options)
                if len(document.pages) == 1:
                    break
            return Printout(document.write_pdf(finisher=_without_interpolation, **options), missing, tried)
    except weasyprint.urls.FatalURLFetchingError as error:
        raise InputError(f"A template or the logo points outside the report. Embed it instead. {error}") from None


@cache
def warm_up() -> None:
    """Load the library, the fonts and the PDF writer."""
    print_pdf('<html lang="en"><title>a</title><p>a <b>b</b>', "2000-01-01", {})
