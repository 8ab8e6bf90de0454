"""Write the report as a Quarto project, and have Quarto render it. The project executes nothing."""

import base64
import mimetypes
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

from reportgen.core.result import Result
from reportgen.errors import ReportgenError
from reportgen.render.disclosure import attachments
from reportgen.render.document import Composer, Draft
from reportgen.render.explorer import explorer_data

TIME_LIMIT = 600
TARGETS = {"html": "html", "pdf": "typst", "docx": "docx"}
_INSTALL = (
    "Install it from https://quarto.org, or with: micromamba create -n quarto -c conda-forge quarto librsvg\n"
    "and run reportgen with that environment activated."
)
# What Quarto needs to find its own parts and the fonts. Passwords and database URLs stay behind.
_PASSED_ON = (
    "PATH",
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
    "LOCALAPPDATA",
    "APPDATA",
    "TYPST_FONT_PATHS",
    "DENO_DOM_PLUGIN",
)
_OWN_PARTS = ("DENO", "DENO_DOM", "DART_SASS", "PANDOC", "TYPST", "ESBUILD", "SHARE_PATH", "CONDA_PREFIX")


def _run(arguments: Sequence[str], folder: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    names = (*_PASSED_ON, *(f"QUARTO_{part}" for part in _OWN_PARTS))
    environment = {name: os.environ[name] for name in names if name in os.environ}
    environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP"), str(folder)) | {"LANG": "C.UTF-8"} | variables
    try:
        return subprocess.run(
            [shutil.which("quarto") or "quarto", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        reason = f"Quarto did not finish within {TIME_LIMIT} seconds."
        raise ReportgenError(reason, for_mail=reason) from None


def require_quarto(for_word: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Outside its activated environment, conda-forge's build prints nothing and exits with 0.
        if not (shutil.which("quarto") and _run(["--version"], Path(folder)).stdout.strip()):
            reason = "This format needs Quarto, and no working quarto is on the PATH."
            raise ReportgenError(f"{reason} {_INSTALL}", for_mail=reason)
    if for_word and not shutil.which("rsvg-convert"):
        reason = "Word output needs rsvg-convert for its figures. Install librsvg (librsvg2-bin on Debian and Ubuntu)."
        raise ReportgenError(reason, for_mail=reason)


def _logo(result: Result) -> dict[str, bytes]:
    if not (logo := result.run["style"].get("logo")):
        return {}
    kind, data = logo.removeprefix("data:").split(";base64,")
    return {f"assets/logo{mimetypes.guess_extension(kind)}": base64.b64decode(data)}


def compose_quarto(result: Result, draft: Draft) -> None:
    composer = Composer(result, "quarto", draft)
    parts = composer.sections(result.run["spec"]["report"]["sections"])
    attached = attachments(result, "".join(part["text"] for part in parts))
    draft.texts |= {name: data.decode() for name, data in attached.items()}
    logo = next(iter(_logo(result)), None)
    draft.texts["qmd"] = composer.render("report.qmd.j2", parts=parts, logo=logo, attached=list(attached))
    stops = explorer_data(result) if any(part["name"] == "cutoffs" for part in parts) else None
    explorer = Composer(result, "html", draft).render("explorer.html.j2", explorer=stops) if stops else ""
    draft.texts["qmd_explorer"] = explorer


def _side_by_side(drawings: Sequence[bytes], across: int) -> bytes:
    parts, right, top = [], 0.0, 0.0
    for start in range(0, len(drawings), across):
        left = height = 0.0
        for drawing in drawings[start : start + across]:
            svg = ElementTree.fromstring(drawing)
            wide, high = map(float, svg.attrib["viewBox"].split()[2:])
            svg.attrib |= {"x": str(left), "y": str(top), "width": str(wide), "height": str(high)}
            parts.append(svg)
            left, height = left + wide, max(height, high)
        right, top = max(right, left), top + height
    sheet = ElementTree.Element(parts[0].tag, width=f"{right}pt", height=f"{top}pt", viewBox=f"0 0 {right} {top}")
    sheet.extend(parts)
    ElementTree.register_namespace("", "http://www.w3.org/2000/svg")
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    return ElementTree.tostring(sheet, "utf-8")


def project_files(result: Result, draft: Draft, drawings: Sequence[bytes]) -> dict[str, bytes]:
    files = {
        "report.qmd": draft.texts["qmd"].encode(),
        "assets/explorer.html": draft.texts["qmd_explorer"].encode(),
        # Always written, so that it replaces the file of an earlier rendering.
        "assets/spec.yaml": draft.texts.get("spec.yaml", "# This report does not show its spec.\n").encode(),
        "assets/results.json": draft.texts["results.json"].encode(),
    }
    if reference := result.run["style"].get("reference_docx"):
        from reportgen.render.word_reference import with_needed_styles

        files["assets/reference.docx"] = with_needed_styles(base64.b64decode(reference))
    for name, (panels, across) in draft.sheets.items():
        files[name] = _side_by_side([drawings[at] for at in panels], across)
    return files | _logo(result)


def render_project(result: Result, files: Mapping[str, bytes], formats: Sequence[str]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A user's own report.qmd.j2 may attach results.json from the project's root.
        for name, data in {**files, "results.json": files["assets/results.json"]}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(data)
        epoch = str(int(datetime.fromisoformat(result.run["created"]).timestamp()))
        targets = ",".join(TARGETS[name] for name in formats)
        done = _run(["render", "report.qmd", "--to", targets], folder, SOURCE_DATE_EPOCH=epoch)
        if done.returncode:
            raise ReportgenError(f"Quarto could not render the report:\n{done.stderr.strip()[-1500:]}")
        return {f"report.{name}": (folder / f"report.{name}").read_bytes() for name in formats}
