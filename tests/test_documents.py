"""The files themselves: layout, archive format, templates, Quarto, Word and Excel."""

import base64
import io
import json
import logging
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pdfplumber
import pytest
from conftest import INPUTS, ROOT, SCORE, book, command, needs, spec
from matplotlib.figure import Figure
from pages import layout_faults, page_count, pdf_text, prose
from PIL import Image
from pypdf import PdfReader
from python_calamine import CalamineWorkbook

import reportgen
from reportgen.render.pdf import pango_command
from reportgen.spec.cutting import without_key

AWKWARD = ["<b>a-b</b> | $10k-$50k", "=면적㎡ {{< env HOME >}}", "_age"]
TITLE = '=SUM(1) <i>x</i> $a$ *b* [c](d) @e \\f {{< env HOME >}} 日本語 -- "q" #1'
MODEL = "_$m$ | <b> {{< env HOME >}}"
quarto = needs("quarto", "rsvg-convert")
east_asian_font = pytest.mark.skipif(
    not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=ko"])), reason="needs Noto Sans CJK"
)


def awkward():
    data = {"path": str(INPUTS / "awkward_names.csv")}
    return spec(data, title=TITLE, models={MODEL: {"kind": "logit"}, "tree": {}}, report={"confidentiality": TITLE})


def crowded(**report):
    rng = np.random.default_rng(0)
    names = [f"average_monthly_balance_of_current_accounts_over_twelve_months_{i:03}" for i in range(100)]
    frame = pd.DataFrame(rng.normal(size=(900, 100)) * np.logspace(-4, 7, 100), columns=names)
    frame = frame.join(book(900)[["a", "bad", "region"]]).replace(
        {"north": "Small_and_medium_sized_enterprises_in_manufacturing"}
    )
    models = {
        f"challenger_model_from_the_central_data_science_team_number_{i}": {
            "kind": "logit",
            "formula": f"~ a + {names[i]}",
        }
        for i in range(8)
    }
    declared = spec(
        title="Annual validation of the retail probability-of-default models for the consolidated mortgage portfolio",
        split={"validation": 0.2, "test": 0.2},
        models=models | {"everything": {"kind": "logit"}, "tree": {}},
        segments=["region", names[0]],
        checks=[{"metric": "auc", "warn_below": 0.9}, {"metric": "psi", "warn_above": 0.1}],
        cutoffs={"resamples": 50},
        report=report,
    )
    return declared, frame


def squeezed(text):
    return "".join(text.replace("\u2060", "").split())


def assert_reads_as_typed(text):
    for name in (*AWKWARD, TITLE, MODEL):
        assert squeezed(name) in squeezed(text)


def as_pdf(word_file, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--convert-to", "pdf", "--outdir", "word", word_file], check=True, capture_output=True
    )
    return Path("word/report.pdf")


@pytest.mark.parametrize("example", ["hmda", "production", "chile"])
def test_examples_fit_their_pages(example, compute):
    run = compute(ROOT / f"reports/{example}.yaml", formats=None)
    assert layout_faults(run.folder / "report.pdf") == []
    assert page_count(run.folder / "summary.pdf") == 1


def test_ten_models_and_a_hundred_long_names_fit(compute):
    run = compute(*crowded(paper="letter"), formats="pdf,summary")
    assert layout_faults(run.folder / "report.pdf") == []
    assert page_count(run.folder / "summary.pdf") == 1
    assert PdfReader(run.folder / "report.pdf").pages[1].extract_text().count("Contents")


def test_the_layout_check_sees_a_table_and_a_figure_run_off(compute):
    Path("own/styles").mkdir(parents=True)
    packaged = (ROOT / "templates/styles/print.css.j2").read_text(encoding="utf-8")
    for rule in ("table { width: 190mm }", ".aside img { width: 120mm }"):
        Path("own/styles/print.css.j2").write_text(packaged + rule, encoding="utf-8")
        run = compute(spec(report={"templates": "own"}), book(), formats="summary")
        assert layout_faults(run.folder / "summary.pdf")


def test_the_pdf_is_an_archive_and_renders_again_byte_for_byte(compute):
    run = compute(spec(), book(), formats="html,pdf,summary,xlsx,qmd")
    reader = PdfReader(run.folder / "report.pdf")
    assert reader.attachments["results.json"] == [(run.folder / "results.json").read_bytes()]
    assert b"positive" in reader.attachments["spec.yaml"][0]
    assert "/StructTreeRoot" in reader.root_object and reader.outline
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("3", "B")
    before = {path: path.read_bytes() for path in run.folder.rglob("*.*")}
    (run.folder / "report.pdf").unlink()
    assert command("render", run.folder, "--format", "html,pdf,summary,xlsx,qmd").returncode == 0
    assert {path: path.read_bytes() for path in run.folder.rglob("*.*")} == before


@east_asian_font
def test_text_stays_text(compute):
    run = compute(awkward(), formats="html,pdf,xlsx")
    assert_reads_as_typed(prose(run))
    assert_reads_as_typed(pdf_text(run.folder / "report.pdf"))
    workbook = CalamineWorkbook.from_path(run.folder / "report.xlsx")
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names
    }
    assert set(sheets) == {"about", *(name for name, rows in run.result.tables.items() if rows)}
    assert_reads_as_typed(" ".join(str(cell) for rows in sheets.values() for row in rows for cell in row))


@quarto
@east_asian_font
def test_text_stays_text_through_quarto(compute, monkeypatch):
    monkeypatch.setenv("HOME", "/home/must-not-appear")
    run = compute(awkward(), formats="html,pdf,docx,qmd", engine="quarto")
    word = " ".join(docx.Document(run.folder / "report.docx").element.xpath("//w:t/text()"))
    for text in (prose(run), pdf_text(run.folder / "report.pdf"), word):
        assert_reads_as_typed(text)
        assert "?@" not in text
    assert "results.json" in PdfReader(run.folder / "report.pdf").attachments
    before = (run.folder / "report.docx").read_bytes(), (run.folder / "report.pdf").read_bytes()
    reportgen.render_run(run.folder, "docx,pdf", engine="quarto")
    assert before == ((run.folder / "report.docx").read_bytes(), (run.folder / "report.pdf").read_bytes())


@quarto
@needs("soffice")
def test_a_crowded_report_fits_in_quarto_and_word(compute, tmp_path):
    run = compute(*crowded(), formats="pdf,docx", engine="quarto")
    assert layout_faults(run.folder / "report.pdf") == []
    assert layout_faults(as_pdf(run.folder / "report.docx", tmp_path)) == []


@quarto
def test_word_takes_a_reference_document_and_the_project_stands_alone(compute):
    reference = docx.Document()
    reference.styles["Normal"].font.name = "Georgia"
    reference.save("house.docx")
    run = compute(spec(report={"reference_docx": "house.docx"}), book(), formats="docx,qmd")
    assert docx.Document(run.folder / "report.docx").styles["Normal"].font.name == "Georgia"
    assert "{#tbl-headline" in (run.folder / "report.qmd").read_text(encoding="utf-8")
    assert (
        subprocess.run(
            ["quarto", "render", "report.qmd", "--to", "html"], cwd=run.folder, capture_output=True
        ).returncode
        == 0
    )


def ordinary_word_file(kind):
    reference = docx.Document()
    reference.styles["Normal"].font.name = "Georgia"
    if kind == "blank":
        # Word saves only the styles that a file uses, under the ids of the author's language.
        for style in reference.styles:
            if style.name not in ("Normal", "Default Paragraph Font", "Normal Table"):
                style.delete()
        reference.styles["Normal"].style_id = "Standard"
    reference.save("house.docx")


@quarto
@needs("soffice")
@pytest.mark.parametrize("kind", ["blank", "with styles"])
def test_tables_keep_their_columns_under_an_ordinary_word_file(kind, compute, tmp_path):
    ordinary_word_file(kind)
    run = compute(spec(report={"reference_docx": "house.docx"}), book(), formats="docx")
    document = docx.Document(run.folder / "report.docx")
    used = document.element.xpath("//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val")
    assert set(used) <= {style.style_id for style in document.styles}
    assert document.styles["Compact"].base_style.font.name == "Georgia"
    with pdfplumber.open(as_pdf(run.folder / "report.docx", tmp_path)) as pdf:
        assert "Model AUC O/E" in "".join(page.extract_text() for page in pdf.pages[:2])


def test_a_reference_that_is_no_word_file_is_refused(refusal):
    Path("house.docx").write_text("{\\rtf1}")
    assert "not a Word file" in refusal(spec(report={"reference_docx": "house.docx"}), book(), formats="qmd")


def everything_in(path):
    """What a reader sees, and what else the file holds."""
    if path.suffix == ".pdf":
        reader = PdfReader(path)
        attached = b"".join(data for files in reader.attachments.values() for data in files)
        return "".join(page.extract_text() for page in reader.pages) + attached.decode() + str(reader.metadata)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist())).decode(errors="replace")
    return path.read_text(encoding="utf-8")


def second_run(sections, formats, engine):
    """Every word that starts with zz is in the spec. Those that end in old are in the earlier spec only."""
    book().to_csv("zzdata.csv", index=False)
    for age, chosen in (("old", "json"), ("", formats)):
        Path("spec.yaml").write_text(
            "data: {path: zzdata.csv, target: bad, positive: yes}\n"
            f"email:\n  to: zzmailto@example.org\n  from: r@example.org # zzmailnote\n  host: zzmailhost{age}\n"
            f"models: {json.dumps(SCORE)} # zznote\n"
            f"document: {{owner: zzowner{age}, validator: zzvalidator}}\n"
            f"report: {{sections: {sections}}}\n"
        )
        overrides = ["email.username=zzmailuser", "document.purpose=zzpurpose"]
        run = reportgen.run("spec.yaml", formats=chosen, engine=engine, overrides=overrides, parallel=False)
    whole = (run.folder / "results.json").read_text(encoding="utf-8")
    assert all(word in whole for word in ("zzmailhostold", "zzmailuser", "zzmailnote", "zzownerold"))
    files = [path for path in run.folder.rglob("*.*") if path != run.folder / "results.json"]
    return run, {path.relative_to(run.folder).as_posix(): squeezed(everything_in(path)) for path in files}


ENGINES = [("weasyprint", "html,pdf,summary,qmd"), pytest.param("quarto", "html,pdf,docx", marks=quarto)]


@pytest.mark.parametrize(("engine", "formats"), ENGINES)
def test_a_document_that_does_not_show_the_spec_embeds_none_of_it(engine, formats):
    run, files = second_run("[summary]", formats, engine)
    assert [name for name, text in files.items() if re.search("zz(mail|data|note|owner|valid|purp)", text)] == []
    attached = PdfReader(run.folder / "report.pdf").attachments
    assert list(attached) == ["results.json"]
    assert json.loads(attached["results.json"][0])["metrics"] == run.result.tables["metrics"]


@pytest.mark.parametrize(("engine", "formats"), ENGINES)
def test_no_document_holds_the_mail_settings(engine, formats):
    run, files = second_run("[stability, appendix]", f"{formats},xlsx", engine)
    assert [name for name, text in files.items() if "zzmail" in text] == []
    for name in ("report.pdf", "report.xlsx", "report.docx" if engine == "quarto" else "report.qmd"):
        assert "zznote" in files[name] and squeezed("The mail settings are left out") in files[name]
    attached = PdfReader(run.folder / "report.pdf").attachments
    assert b"zznote" in attached["spec.yaml"][0] and b"zzownerold" not in attached["results.json"][0]


def test_an_own_appendix_without_the_listing_attaches_no_spec(compute):
    Path("own/sections").mkdir(parents=True)
    Path("own/sections/appendix.md.j2").write_text("Ask the validator.")
    run = compute(spec(report={"templates": "own", "sections": ["appendix"]}), book(), formats="pdf")
    assert "formula" not in everything_in(run.folder / "report.pdf")


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("a: 01 # one\nemail:\n  host: h\n# host: old\n\n# Two\nb: 2\n", "a: 01 # one\n# Two\nb: 2\n"),
        ("a: |\n  email: x\n'email':\n  host: h\n\n# port: 1\n", "a: |\n  email: x\n"),
        ('{"email": {"host": "h"}, "a": {"email": 1}}', '{"a": {"email": 1}}'),
        ("{a: 1, email: {host: h}}", "{a: 1, }"),
        ("a: &a x\nemail: {to: *a}\n", "a: &a x\n"),
        ("email: {host: h, to: &to x}\na: *to\n", "a: x\n"),
        ("<<: {email: {host: h}, a: 01}\n", "<<: {a: 01}\n"),
    ],
)
def test_the_mail_settings_are_cut_however_they_are_written(text, rest):
    assert without_key(text, "email") == rest


def write_logo(kind):
    mode = "CMYK" if "cmyk" in kind else "RGBA"
    Image.new("RGB", (60, 24), "red").convert(mode).save(data := io.BytesIO(), "JPEG" if mode == "CMYK" else "PNG")
    url = f"data:image/{'jpeg' if mode == 'CMYK' else 'png'};base64,{base64.b64encode(data.getvalue()).decode()}"
    size = 'width="60" height="24"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><image {size} href="{url}"/></svg>'
    Path(kind).write_bytes(svg.encode() if kind.endswith(".svg") else data.getvalue())


@pytest.mark.parametrize("engine", ["weasyprint", pytest.param("quarto", marks=quarto)])
@pytest.mark.parametrize("logo", ["alpha.png", "cmyk.jpg", "cmyk.svg"])
def test_a_logo_keeps_the_pdf_an_archive(logo, engine, compute):
    write_logo(logo)
    run = compute(spec(models=SCORE, report={"logo": logo, "sections": ["data"]}), book())
    reportgen.render_run(run.folder, "pdf", engine=engine)
    (image,) = PdfReader(run.folder / "report.pdf").pages[0].images
    entries = image.indirect_reference.get_object()
    for part in (entries, entries.get("/SMask", entries).get_object()):
        assert part.get("/Interpolate", False) == False  # noqa: E712 (pypdf has its own booleans)
    assert image.image.mode in ("RGB", "RGBA") and image.image.getpixel((5, 5))[:3] == pytest.approx((255, 0, 0), abs=3)


@pytest.mark.parametrize("purpose", ["word " * 15_000 + "end", "\U0001f600" * 20_000], ids=["long", "wide"])
def test_the_workbook_keeps_text_that_is_too_long_for_a_cell(purpose, compute):
    run = compute(spec(models=SCORE, document={"purpose": purpose}), book(), formats="xlsx")
    workbook = CalamineWorkbook.from_path(run.folder / "report.xlsx")
    titles, *rows = workbook.get_sheet_by_name("about", load_merged_cells=False).to_python()
    (cells,) = [cells for item, *cells in rows if item == "spec_text"]
    assert titles[1:3] == ["value", "value (part 2)"] and "".join(cells) == run.result.run["spec_text"]
    assert max(len(cell.encode("utf-16-le")) for cell in cells) <= 2 * 32_767


def test_without_quarto_the_run_says_so_before_any_work(compute, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(reportgen.ReportgenError, match="micromamba create"):
        compute(spec({"path": "not even there.csv"}), formats="docx")


def test_without_pango_the_run_gives_the_install_command(tmp_path):
    # Hides the library from cffi, as a machine without it would.
    (tmp_path / "sitecustomize.py").write_text(
        "import cffi\nload = cffi.FFI.dlopen\n"
        "cffi.FFI.dlopen = lambda s, name, *a: load(s, name.replace('pango', 'none'), *a)"
    )
    done = command("run", INPUTS / "clean.yaml", "--out", "run", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1 and pango_command() in done.stderr and "Traceback" not in done.stderr
    assert not Path("run").exists()


def test_a_missing_glyph_gives_one_message(compute, caplog):
    compute(spec(title="Kawi \U00011f12 \u0378"), book(), formats="pdf,summary")
    (message,) = [r.getMessage() for r in caplog.records if r.name == "reportgen" and r.levelno == logging.WARNING]
    assert "Install Noto" in message


def test_house_style(compute):
    Figure((1, 0.4)).savefig(logo := io.BytesIO())
    Path("logo.png").write_bytes(logo.getvalue())
    style = {
        "logo": "logo.png",
        "paper": "Letter",
        "confidentiality": "Internal",
        "colours": {"accent": "#112233", "models": ["#445566"]},
    }
    run = compute(spec(report=style), book(), formats="json")
    Path("logo.png").unlink()
    reportgen.render_run(run.folder, "pdf,qmd")
    pages = PdfReader(run.folder / "report.pdf").pages
    assert pages[0].mediabox.width == 612 and pages[0].images
    assert all("Internal" in page.extract_text() for page in pages)
    assert "#445566" in (run.folder / "figures/roc.svg").read_text(encoding="utf-8")


def test_own_templates(compute, refusal):
    assert command("templates", "export", "own").returncode == 0
    Path("own/sections/scope.md.j2").write_text("We judge {{ event }} on {{ size.n }} rows.")
    Path("own/sections/opinion.md.j2").write_text("AUC {{ metric(focus.model, 'auc').value|fixed(1) }}")
    declared = spec(report={"templates": "own", "sections": ["scope", "opinion"]})
    run = compute(declared, book(), formats="html")
    assert "We judge bad = yes on 200 rows. 2 Opinion AUC 0.8" in prose(run)
    assert set(run.result.templates) == {"sections/scope.md.j2", "sections/opinion.md.j2"}
    Path("own/words.toml").write_text('[section]\nscope = "Remit"')
    assert "1 Remit We judge" in prose(compute(declared, book(), formats="html"))
    Path("secret.png").write_text("secret")
    for text, words in {
        "\n{{ evnt }}": "sections/scope.md.j2, line 2",
        "{% if %}": "sections/scope.md.j2, line 1",
        "{{ rows.__globals__ }}": "unsafe",
        "{% include '../secret.png' %}": "secret.png",
        f'<img src="{Path("secret.png").resolve().as_uri()}">': "outside the report",
    }.items():
        Path("own/sections/scope.md.j2").write_text(text)
        assert words in refusal(declared, book(), formats="pdf")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{ rows('metrcs') }}", "line 1: There is no table 'metrcs'. Did you mean 'metrics'"),
        ("{{ row('metrics', modl='logit') }}", "line 1: The table 'metrics' has no column 'modl'. Did you mean"),
        ("{{ size.evnts }}", "line 1: The table 'splits' has no column 'evnts'. Did you mean 'events'"),
        ("{{ size['evnts']|count }}", "line 1: The table 'splits' has no column 'evnts'"),
        ("{{ metric('logit', 'acu').value }}", "line 1: There is no metric 'acu'"),
        ("{{ row('grades').n }}", "line 1: 'None' has no attribute 'n'"),
        ("{{ ref('fig-absent') }}", "refers to 'fig-absent', which this report lacks"),
        ("{{ figure('x', 'X', [(panel('rok'), 'Alt')]) }}", "the chart 'rok'. Did you mean 'roc'"),
        ("{{ figure('x', 'X', [(panel('roc', split=split, models=['gone']), 'Alt')]) }}", "has no such figure"),
    ],
)
def test_a_template_that_names_what_the_run_lacks(text, words, refusal):
    Path("own/sections").mkdir(parents=True)
    Path("own/sections/scope.md.j2").write_text(text)
    assert words in refusal(spec(report={"templates": "own", "sections": ["scope"]}), book(), formats="html")
