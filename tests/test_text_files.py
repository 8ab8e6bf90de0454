"""Encodings, headers, footers, twin columns and limits of text files and workbooks."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from conftest import CLEAN, CLEAN_DEVIANCE, INPUTS, needs, one, spec
from reading import read_raw

from reportgen import InputError
from reportgen.data.readers import packing
from reportgen.spec.data import DataSpec
from reportgen.support.encoding import BLOCK

FRAME = pd.read_csv(INPUTS / "clean.csv")
NAMES, ROWS = list(FRAME), FRAME.to_numpy().tolist()
HEADER, BODY = CLEAN.split("\n", 1)
both_formats = pytest.mark.parametrize("name", ["data.csv", "data.xlsx"])


def save(name, content, cells=None):
    """`content` is text, bytes or rows."""
    if name.endswith(".xlsx"):
        with xlsxwriter.Workbook(name) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(content):
                sheet.write_row(at, 0, row)
            for cell, value in (cells or {}).items():
                sheet.write(cell, value, book.add_format({"bold": True}))
    elif isinstance(content, list):
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(content)
    else:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read(name, **data):
    declared = DataSpec(**{"path": name, "target": "bad", "positive": "yes"} | data)
    return read_raw(declared)


def refused(name, **data):
    with pytest.raises(InputError) as raised:
        read(name, **data)
    return raised.value


def on(name, **data):
    return spec({"path": name} | data, models=["logit"], cutoffs={"resamples": 0})


def assert_clean(table):
    assert list(table.columns) == NAMES
    assert table.columns["bad"].to_pylist() == FRAME.bad.tolist()
    assert table.columns["income"].cast(pa.float64()).to_pylist() == FRAME.income.tolist()


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("cp1252", "£9271|£830"),
        ("cp1252", "A Coruña|Málaga|León"),
        ("cp1252", "Coruña|Vigo"),
        ("cp1252", "Århus|Tromsø|Malmö"),
        ("cp1252", "Crème|à vue|prêt"),
        ("cp1252", "Forlì|Cantù"),
        ("cp1252", "20 °C|5 µg|m²"),
        ("cp1250", "Łódź|Kraków|Gdańsk"),
        ("cp1250", "Plzeň|Brno|Třebíč"),
        ("cp1251", "Москва|Омск|Пермь"),
        ("cp932", "男性|女性"),
        ("cp949", "남성|여성"),
        ("gb18030", "北京|上海|广州"),
        ("big5", "台北|高雄|台中"),
        ("mac-roman", "Zürich|Genève"),
        ("utf-8", "Łódź|£|東京"),
        ("utf-8-sig", "Łódź|£|東京"),
        ("utf-16-le", "Genève|Bern"),
    ],
)
def test_labels_in_each_encoding(encoding, values):
    cells = values.split("|") * 100
    text = "loan,pd,region,bad\n" + "".join(f"{at * 37},0.{at},{cell},{at % 2}\n" for at, cell in enumerate(cells))
    table = read(save("data.csv", text.encode(encoding)))
    assert table.columns["region"].to_pylist() == cells
    assert table.choices["encoding_guessed"] is not encoding.startswith("utf")


def test_pounds_in_windows_text_are_amounts(compute):
    frame = FRAME.assign(income=FRAME.income.map("£{:,.2f}".format), city=FRAME.city.str[0], bad=FRAME.bad == "yes")
    run = compute(on(save("data.csv", frame.astype({"bad": int}).to_csv(index=False).encode("cp1252")), positive=1))
    assert run.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    assert one(run, "sources")["encoding_guessed"] is True


def test_ascii_and_a_letter_across_two_blocks_are_utf_8():
    assert read(save("data.csv", "a,bad\n1,no\n")).choices["encoding"] == "utf-8"
    cell = "x" * (BLOCK - len("a,bad\n") - 1) + "é"
    assert read(save("data.csv", f"a,bad\n{cell},no\n")).columns["a"].to_pylist() == [cell]


@pytest.mark.parametrize(
    ("content", "data"),
    [
        (CLEAN + "x,2,3,Bern,no,train\n", {}),
        (CLEAN + "1,2,3\n", {}),
        (CLEAN + '1,2,3,"Bern,no,train\n', {}),
        (CLEAN, {"target": "défaut"}),
        (CLEAN, {"exclude": ["âge"]}),
    ],
    ids=["value", "ragged", "quote", "target", "column"],
)
def test_refusals_name_a_guessed_encoding(content, data, refusal):
    assert refusal(on(save("data.csv", content.encode("cp1252")), **data)).count("data.encoding") == 1
    assert "data.encoding" not in refusal(on("data.csv", encoding="cp1252", **data))
    assert "data.encoding" not in refusal(on(save("data.csv", content), **data))


@both_formats
def test_a_file_without_a_header_needs_columns(name, compute):
    message = str(refused(save(name, ROWS)))
    assert "may have no header" in message and "data.columns" in message
    assert compute(on(name, columns=NAMES)).fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    table = read(name, columns=NAMES)
    assert table.place(0).endswith(" 1") and table.choices["header_row"] is None


@both_formats
@pytest.mark.parametrize(
    ("rows", "data"),
    [
        ([["Loans of 2026"], [], *ROWS, [], ["Source: the ledger"]], {}),
        ([NAMES, *ROWS], {}),
        ([["Loans"], [name.upper() for name in NAMES], *ROWS], {}),
        ([list("uvwxyz"), *ROWS], {"header_row": 1}),
        ([["", *row, ""] for row in ROWS], {}),
    ],
    ids=["title and note", "header after all", "title and header", "other names", "margins"],
)
def test_what_may_surround_named_columns(name, rows, data):
    table = read(save(name, rows), columns=NAMES, **data)
    table.columns = {column.lower(): values for column, values in table.columns.items()}
    assert_clean(table)


@both_formats
def test_a_header_in_another_order_wins_over_columns(name):
    table = read(save(name, [row[::-1] for row in [NAMES, *ROWS]]), columns=NAMES)
    assert table.columns["bad"].to_pylist() == FRAME.bad.tolist()


@both_formats
@pytest.mark.parametrize("names", [NAMES[1:], [*NAMES, "more"]])
def test_a_wrong_number_of_names(name, names):
    message = str(refused(save(name, [[at, *row[1:]] for at, row in enumerate(ROWS)]), columns=names))
    assert f"data.columns has {len(names)} names" in message and "columns is 6" in message


@both_formats
def test_an_outcome_spelt_like_the_target_is_no_header(name):
    rows = [[*row[:4], "bad" if row[4] == "yes" else "good", row[5]] for row in ROWS]
    assert "data.columns" in str(refused(save(name, rows), positive="good"))
    assert len(read(name, positive="bad", columns=NAMES)) == 240
    assert len(read(save(name, [NAMES, *rows]), positive="bad")) == 240
    assert len(read(save(name, [[0, 1, 2, 3, "bad", "split"], *rows]), positive="bad")) == 240


def test_named_columns_with_decimal_commas_or_a_ragged_first_row():
    table = read(save("data.csv", "1,5;2,5;no\n3,5;4,5;yes\n"), columns=["a", "b", "bad"])
    assert table.columns["b"].to_pylist() == ["2,5", "4,5"]
    assert "line 1:" in str(refused(save("data.csv", "3,Bern,no,train\n" + BODY), columns=NAMES))


@both_formats
@pytest.mark.parametrize("first", ["income", "city", "bad"])
@pytest.mark.parametrize(
    "footer",
    [
        [[], [], ["Sum lent in scheme A: 4120500"], ["Sum lent in scheme B: 0"]],
        [["Source: the ledger"]],
        [[""] * 6, ["Internal use", *[""] * 5], [], ["* Provisional"], []],
        [[], ["Made by the risk team, in May, 2026"]],
    ],
    ids=["sums", "no gap", "padded", "sentence"],
)
def test_footer_notes_are_left_out(name, first, footer):
    frame = FRAME[[first, *FRAME.columns.drop(first)]]
    table = read(save(name, [list(frame), *frame.to_numpy().tolist(), *footer]))
    assert table.columns["bad"].to_pylist() == FRAME.bad.tolist()
    assert table.choices["footer_rows"] == sum(any(row) for row in footer)


def test_a_footer_with_commas_below_rows_with_a_trailing_separator():
    assert_clean(
        read(save("data.csv", HEADER + "\n" + BODY.replace("\n", ",\n") + "\nMade by the risk team, in May, 2026"))
    )


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (CLEAN + "3543.2", 242),
        (CLEAN + "\n3543.22,19", 243),
        (CLEAN + "3543.22,19\n\nSource: the ledger\n", 242),
        (CLEAN + "\nJane Roe,123,1\n", 243),
        (CLEAN + "\nSource: the ledger\n" + BODY, 243),
        (CLEAN + '1,2,3,Bern,no,"train\n\nSource: the ledger\n', 242),
        ("name,a,bad\nAnn Lee,1,no\nBo Ek,2,yes\nJane Ro", 4),
        ("name,a,bad\n\nAnn Lee,1,no\n\nBo Ek,2,yes\n\nJane Ro", 7),
        ("name,a,bad\nAnn Lee,1,no\nBo Ek,2,yes\n\nJane Ro", 5),
        (CLEAN + "Jane Mary van Roe,123,1\n", 242),
        ("id,a,bad\nLN01,1,no\nLN02,2,yes\n\nLN0", 5),
        ("why,a,bad\nAim: a car,1,no\nAim: a flat,2,yes\n\nAim: a bo", 5),
    ],
    ids=range(12),
)
def test_a_broken_last_row_is_no_footer(content, line):
    assert f"line {line}" in str(refused(save("data.csv", content)))


def test_a_last_row_without_an_outcome_or_with_a_note_in_a_cell_stays():
    assert len(read(save("data.xlsx", [NAMES, *ROWS, [], [3543.22]]))) == 242
    last = 'no\n\nNote: see "the file"'
    assert read(save("data.csv", [["bad", "why"], ["no", "x"], ["yes", last]])).columns["why"][1].as_py() == last


@both_formats
def test_twin_columns(name):
    rows = [[*NAMES, "Age", "city"], *([*row, f"{row[2]}.0", row[3]] for row in ROWS)]
    assert_clean(read(save(name, rows)))
    for other in ("Chur", ""):
        rows[-1][-1] = other
        assert "columns 4 and 8 are both called 'city', and their values differ" in str(refused(save(name, rows)))


@pytest.mark.parametrize("row", [0, 239])
@pytest.mark.parametrize(
    "cell", ["x" * 200_000, 'Said "no", twice.\n' * 12_000, "é\n" * 900_000, "-" * 3_000_000 + "x"], ids=range(4)
)
def test_long_cells(row, cell):
    limit, notes = csv.field_size_limit(), ["none"] * 240
    notes[row] = cell
    table = read(save("data.csv", FRAME.assign(note=notes).to_csv(index=False, quoting=1)))
    assert table.columns.pop("note").to_pylist() == notes
    assert_clean(table)
    assert csv.field_size_limit() == limit


def test_lines_are_counted_past_a_long_cell_and_cells_have_a_limit():
    long_row = '1,2,3,"' + "x" * 200_000 + '",no,train\n'
    assert "line 243: the header has 6" in str(refused(save("data.csv", CLEAN + long_row + "1,2\n")))
    message = str(refused(save("data.csv", CLEAN + long_row.replace("x", "x" * 51))))
    assert "line 242" in message and "10,000,000 characters" in message


@pytest.mark.parametrize("cell", ["CL1048576", "XFD1048576"])
def test_a_stray_cell_far_from_the_table_is_named(cell):
    assert f"sheet 'Sheet1': it reaches to cell {cell}," in str(refused(save("data.xlsx", [NAMES, *ROWS], {cell: " "})))


@needs("soffice")
def test_a_stray_cell_in_an_opendocument_sheet_is_named(tmp_path):
    save("data.xlsx", [NAMES, *ROWS], {"CL1048576": " "})
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", "ods", "data.xlsx"], check=True, capture_output=True)
    assert "cell CL1048576" in str(refused("data.ods"))


@pytest.mark.parametrize("cells", [{"XFD1048576": None}, {"Z5000": " "}], ids=["format only", "near"])
def test_harmless_stray_cells(cells):
    assert_clean(read(save("data.xlsx", [NAMES, *ROWS], cells)))


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", data)
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("kind", PACKERS)
def test_past_the_size_that_always_unpacks_the_ratio_decides(kind, monkeypatch):
    monkeypatch.setattr(packing, "ALWAYS_UNPACKED", 1000)
    pack, name = PACKERS[kind], f"data.csv.{kind}"
    assert_clean(read(save(name, pack(CLEAN.encode()))))
    assert "over 100 times its size" in str(refused(save(name, pack(b"a,bad\n" + b"1,no\n" * 100_000))))
    assert "cannot be unpacked" in str(refused(save(name, pack(CLEAN.encode())[:-100])))


def test_a_small_file_that_holds_eight_gigabytes():
    name = save("data.csv.gz", gzip.compress(b"a,bad\n") + gzip.compress(b"1,no\n" * 200_000) * 8000)
    assert "unpacks to over 1 GB" in str(refused(name))


def test_a_workbook_has_the_same_limit(monkeypatch):
    monkeypatch.setattr(packing, "ALWAYS_UNPACKED", 1000)
    assert_clean(read(save("data.xlsx", [NAMES, *ROWS])))
    save("data.xlsx", [NAMES, *([f"{at}" + "x" * 30_000] for at in range(200))])
    assert "over 100 times its size" in str(refused("data.xlsx"))


@pytest.mark.parametrize(
    ("content", "mailed"),
    [
        (CLEAN + "Jane,Roe\n", "data.csv, line 242: the header has 6 fields and this row has 2."),
        (CLEAN + '1,2,3,"Jane,no,train\n', "data.csv, line 242: a quote opens and never closes."),
        (CLEAN + "Jane,2,3,Bern,no,train\n", "data.csv, line 242: a value does not fit its column."),
        (BODY, "data.csv: it has no column with the target's name, and may have no header."),
        (CLEAN.replace("age", "", 1), "data.csv: column 3 has no name."),
        (CLEAN.replace("age", "city", 1), "data.csv: columns 3 and 4 have one name."),
        (HEADER, "data.csv: it has a header and no rows."),
        ("", "data.csv: it is empty."),
    ],
    ids=range(8),
)
def test_what_a_mail_may_say(content, mailed, tmp_path):
    with pytest.raises(InputError) as raised:
        raise read(save(str(tmp_path / "data.csv"), content)).refuse(240, "income", "is not like 'Roe'.")
    assert raised.value.for_mail == mailed
