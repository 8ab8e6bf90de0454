"""Files as people save them give the clean file's result, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from conftest import CLEAN, CLEAN_DEVIANCE, INPUTS, codes, needs, one, spec

FRAME = pd.read_csv(INPUTS / "clean.csv")
HEADER, *LINES = CLEAN.splitlines()


def on_file(name="data.csv", content=None, **data):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return spec({"path": name} | data, models=["logit"], cutoffs={"resamples": 0})


def income_as(spell, **options):
    return FRAME.assign(income=FRAME.income.map(spell)).to_csv(index=False, **options)


def with_line(number, line):
    return "\n".join([HEADER, *LINES[: number - 2], line, *LINES[number - 1 :]]) + "\n"


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("folder/data.csv", text)
        archive.writestr("__MACOSX/._data.csv", "x")
    return buffer.getvalue()


SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "excel separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "space before quotes": income_as("{:,.2f}".format, quoting=1).replace('","', '", "'),
    "trailing separator": HEADER + "\n" + ",\n".join(LINES) + ",\n",
    "r write.table": " ".join(FRAME) + "\n" + FRAME.to_csv(sep=" ", header=False),
    "blank rows": with_line(5, LINES[3] + "\n   \n,,,,,\n"),
    "header case": CLEAN.replace(HEADER, HEADER.upper().replace(",", " , ")),
    "swiss": income_as(lambda x: f"CHF {x:,.2f}".replace(",", "'")),
    "french": income_as(lambda x: f"{x:,.2f} €".replace(",", "\u202f").replace(".", ","), sep=";", decimal=","),
    "accounting": income_as(lambda x: f"(${x:,.2f})"),
    "trailing minus": income_as(lambda x: f"{x}-"),
    "other currency": income_as("{} SEK".format),
    "r row names": " ".join(FRAME) + "\n" + FRAME.rename("L{}".format).to_csv(sep=" ", header=False, quoting=2),
    "database client": with_line(2, "------,-----,---,----,---,-----\n" + LINES[0]) + "\n(240 rows affected)\n",
    "utf-32": CLEAN.encode("utf-32"),
    "units row": with_line(2, "EUR,%,years,,,\n" + LINES[0]),
    "total row": CLEAN + "Total,,,,,\n",
}
PACKED = {
    "data.csv.gz": gzip.compress(CLEAN.encode()),
    "data.csv.bz2": bz2.compress(CLEAN.encode()),
    "data.tsv.xz": lzma.compress(CLEAN.replace(",", "\t").encode()),
    "data.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "data.ZIP": zipped(CLEAN),
}


@pytest.mark.parametrize("name", [*SAME, *PACKED])
def test_text_files(name, compute):
    run = compute(on_file(name, PACKED[name]) if name in PACKED else on_file(content=SAME[name]))
    assert run.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    assert run.coefficients.level.dropna().tolist() == ["Genève", "Zürich"]


WRITERS = {
    "data.parquet": lambda path: FRAME.astype({"city": "category", "age": "Int16"}).to_parquet(path),
    "data.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "data.dta": lambda path: FRAME.astype({"city": "category", "bad": "category"}).to_stata(
        path, write_index=False, version=118
    ),
    "data.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
    "data.sav": lambda path: pyreadstat.write_sav(FRAME, path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(name, compute, refusal):
    WRITERS[name](name)
    assert compute(on_file(name)).fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    assert name in refusal(on_file(name, b"not that format" * 100))


@needs("soffice")
@pytest.mark.parametrize("extension", ["xls", "ods"])
def test_workbooks_saved_by_libreoffice(extension, compute, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--convert-to", extension, INPUTS / "workbook.xlsx"], check=True, capture_output=True
    )
    assert compute(on_file(f"workbook.{extension}")).fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)


def test_a_workbook_with_merged_cells_and_numbers_as_text(compute):
    frame = FRAME.sort_values("city").reset_index(drop=True)
    with xlsxwriter.Workbook("data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, frame.columns)
        for at, row in enumerate(frame.assign(city=None).to_numpy().tolist(), 1):
            sheet.write_row(at, 0, [str(row[0]).replace(".", ",") if at % 2 else row[0], *row[1:]])
        for city, rows in frame.groupby("city").groups.items():
            sheet.merge_range(rows[0] + 1, 3, rows[-1] + 1, 3, city)
    assert compute(on_file("data.xlsx")).fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)


def test_two_sheets_with_the_target_need_a_choice(compute, refusal):
    with pd.ExcelWriter("data.xlsx") as book:
        FRAME[:100].to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="New", index=False)
    assert "'Old' and 'New'" in refusal(on_file("data.xlsx"))
    assert compute(on_file("data.xlsx", sheet="new")).splits.n.sum() == 240


WHOLE_THOUSANDS = (
    FRAME.drop(columns="ratio").assign(income=[f"{1 + i % 9}.{i:03}" for i in range(240)]).to_csv(index=False, sep=";")
)
REFUSED = {
    "short row": (with_line(40, "1,2,3,Bern,no"), "line 40", "this row has 5"),
    "open quote on the last line": (with_line(241, '1,2,3,Bern,no,"train'), "line 241", "quote"),
    "two ditto marks": (with_line(9, '1,2,3,",no,train\n1,2,3,",no,train'), "line 9", "quote"),
    "word after a multi-line cell": (
        with_line(3, '1,2,3,"Be\nrn",no,train\n\n1,x,3,Bern,no,train'),
        "line 6, column 'ratio': 'x'",
    ),
    "two decimal marks": (with_line(9, '"19,3",2,3,Bern,no,train'), "line 9, column 'income': '19,3'", "decimal mark"),
    "point or thousands": (WHOLE_THOUSANDS, "line 2, column 'income': '1.000'", "data.decimal"),
    "fraction among percentages": (
        re.sub(r"(?m)^(\d.*?),(.*?),", r"\1,\2%,", CLEAN) + "1,0.2,3,Bern,no,train",
        "line 242",
    ),
    "infinity": (with_line(7, "inf,2,3,Bern,no,train"), "line 7, column 'income': 'inf'"),
    "lone leading zero": (with_line(7, "1,2,045,Bern,no,train"), "line 7, column 'age': '045'", "leading zero"),
    "unknown unit": (income_as("{} kg".format), "line 2, column 'income'", "unit"),
    "mostly null": (income_as(lambda x: int(x) % 3 if x > 4000 else "\\N"), "column 'income'", "data.missing_values"),
    "unnamed amounts": (CLEAN.replace("income", "", 1), "column 1", "no name"),
    "unknown split": (with_line(7, "1,2,3,Bern,no,tset"), "line 7, column 'split': 'tset'"),
    "unnamed column": (CLEAN.replace("age,", ",", 1), "column 3", "no name"),
    "no target": (CLEAN.replace("bad", "bads", 1), "no column 'bad'", "'bads'"),
    "empty": ("", "is empty"),
    "header only": (HEADER, "no rows"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_place(name, refusal):
    content, *words = REFUSED[name]
    message = refusal(on_file(content=content))
    assert all(word in message for word in ["data.csv", *words]), message


def test_one_value_settles_the_decimal_mark_for_every_column(compute):
    declared = compute(on_file(content=WHOLE_THOUSANDS, decimal=","))
    settled = compute(on_file(content=WHOLE_THOUSANDS.replace(";48;", ";48,0;", 1)))
    assert (
        one(declared, "variables", variable="income")["mean"]
        == one(settled, "variables", variable="income")["mean"]
        > 1000
    )


def test_an_accent_far_into_a_file_is_decoded(compute):
    body = "\n".join(LINES).replace("Zürich", "Basel").replace("Genève", "Chur") + "\n"
    run = compute(on_file(content=(HEADER + "\n" + body * 40 + "\n".join(LINES)).encode("cp1252")))
    assert "Zürich" in set(run.coefficients.level)


def test_missing_values_and_codes(compute):
    text = CLEAN.replace("Bern", '"NA"').replace("Genève", "NA", 3)
    run = compute(on_file(content=text))
    assert (
        one(run, "coefficients", level="NA")
        and run.dropped.spelling.unique().tolist() == ["NA"]
        and run.dropped.n.sum() == 3
    )
    coded = compute(on_file(content=CLEAN.replace("Bern", "010").replace("Genève", "020").replace("Zürich", "100")))
    assert coded.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    banded = compute(on_file(content=CLEAN.replace("Bern", "1").replace("Zürich", "2").replace("Genève", "3+")))
    assert banded.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    assert (
        compute(on_file(content=with_line(2, "-999.0,2,3,Bern,no,train"), missing_values=[-999])).dropped.n.sum() == 1
    )


def test_imputing_uses_the_train_median_and_a_missing_level(compute):
    holes = FRAME.assign(age=FRAME.age.mask(FRAME.index % 7 == 0), city=FRAME.city.mask(FRAME.index % 9 == 0))
    filled = holes.fillna({"age": holes.age[holes.split == "train"].median(), "city": "missing"})
    imputed, expected = (
        compute(spec({"missing": "impute"}, models=["logit"]), holes),
        compute(spec(models=["logit"]), filled),
    )
    assert imputed.metrics.value.tolist() == pytest.approx(expected.metrics.value.tolist())
    assert "rows_dropped" not in codes(imputed)
    assert one(imputed, "stability_bins", variable="age", bin="(missing)")["n"] > 0


def test_files_for_each_split_share_types_and_levels(compute, refusal):
    train, test = (FRAME[FRAME.split == name].drop(columns="split") for name in ("train", "test"))
    train.to_csv("train.csv", index=False)
    test = test.assign(city=test.city.str.upper(), extra="x").rename(columns=str.title).iloc[:, ::-1]
    test.to_csv("test.csv", index=False, sep=";", decimal=",")
    declared = spec({"train": "train.csv", "test": "test.csv"}, models=["logit"], split=None)
    assert one(compute(declared), "metrics", split="test", metric="auc")["value"] == pytest.approx(0.7285546415981199)
    test.drop(columns="Age").to_csv("test.csv", index=False)
    assert "test.csv has no column 'age'" in refusal(declared)


def test_columns_that_no_model_needs_are_not_read(compute):
    declared = on_file(content=with_line(5, "oops,,48,Bern,no,train")) | {"models": {"logit": {"formula": "bad ~ age"}}}
    assert compute(declared).splits.n.sum() == 240


DAYS = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(240), "D")


def by_date(texts, **data):
    frame = FRAME.drop(columns="split").assign(when=texts)
    return on_file(content=frame.to_csv(index=False), **data) | {"split": {"date": "when", "test_from": "2025-07-01"}}


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%Y%m%d",
        "%d%b%Y",
        "%B %d, %Y",
        "%Y-%m",
        "%Ym%m",
        "%m.%d.%Y",
        "%d%b%y:10:30:00",
        "%Y-%m-%d 00:00:00+02",
        "%Y-%m-%d 10:30:00 UTC",
        "%d-%b-%y 10.30.00.000000 AM",
    ],
)
def test_date_spellings(pattern, compute):
    run = compute(by_date(DAYS.strftime(pattern)))
    assert run.splits.n.tolist() == [181, 59]
    assert run.periods.n.tolist() == [31, 28, 31, 30, 31, 30, 31, 28]


def test_ambiguous_and_broken_dates(compute, refusal):
    assert "may start with the year" in refusal(by_date(DAYS.strftime("%y-%m-%d")))
    firsts = DAYS.strftime("01/%m/%Y")
    assert "line 33, column 'when': '01/02/2025'" in refusal(by_date(firsts))
    assert compute(by_date(firsts, date_format="%d/%m/%Y")).splits.n.tolist() == [181, 59]
    assert "line 2, column 'when': '2025-02-30'" in refusal(by_date(["2025-02-30", *DAYS[1:].strftime("%Y-%m-%d")]))


def test_seeded_splits_are_stratified_and_keep_groups_whole(compute):
    frame = FRAME.drop(columns="split")
    assert compute(spec(models=["logit"], split=None), frame).result.run["design"]["method"] == "cross_validation"
    run = compute(spec(models=["logit"], split={"validation": 0.2, "test": 0.2}), frame)
    assert run.splits.n.tolist() == pytest.approx([144, 48, 48], abs=1)
    assert run.splits.event_rate.tolist() == pytest.approx([101 / 240] * 3, abs=0.015)
    assert set(run.cutoffs.chosen_on) == {"validation", "fixed"}
    frame["borrower"] = np.arange(240) // 4
    run = compute(spec(models=["logit"], split={"test": 0.3, "group": "borrower"}, report={"predictions": True}), frame)
    rows = pd.read_csv(run.folder / "predictions.csv")
    assert rows.groupby((rows.row - 1) // 4).split.nunique().max() == 1
    assert "borrower" not in set(run.variables.variable)


def test_a_group_seen_earlier_leaves_the_later_split(compute):
    declared = by_date(DAYS)
    pd.read_csv("data.csv").assign(borrower=np.arange(240) % 230).to_csv("data.csv", index=False)
    declared["split"]["group"] = "borrower"
    assert one(compute(declared), "dropped", split="test", reason="group")["n"] == 10


def test_limits(refusal):
    big = pd.concat([FRAME] * 20, ignore_index=True)
    named = spec(models={"logit": {"formula": "bad ~ ref"}})
    assert "limit is 1,000" in refusal(named, big.assign(ref=[f"L{i}" for i in big.index]))
    crossed = spec(models={"logit": {"formula": "bad ~ u * v"}})
    assert "'u:v'" in refusal(
        crossed, big.assign(u=[f"u{i % 97}" for i in big.index], v=[f"v{i % 89}" for i in big.index])
    )


def test_percentages_in_one_file_and_fractions_in_another(refusal):
    FRAME.assign(ratio=FRAME.ratio / 100).to_csv("train.csv", index=False)
    FRAME.assign(ratio=FRAME.ratio.map("{}%".format)).to_csv("test.csv", index=False)
    declared = spec({"train": "train.csv", "test": "test.csv"}, split=None, models=["logit"])
    assert "train.csv, line 2, column 'ratio'" in refusal(declared)


def test_what_stata_stores(compute):
    months = pd.to_datetime(["2026-01-01", "2026-02-01"] * 120)
    frame = FRAME.assign(bad=(FRAME.bad == "yes").astype("int8"), pd=np.float32(0.7), month=months)
    labelled = {"bad": {0: "paid", 1: "default"}, "age": {20: "20 or younger"}}
    frame.to_stata("data.dta", version=118, write_index=False, value_labels=labelled, convert_dates={"month": "tm"})
    for positive in (1, "default"):
        models = {"logit": {}, "fixed": {"kind": "score", "column": "pd"}}
        run = compute(
            on_file("data.dta", positive=positive, date="month") | {"models": models, "cutoffs": {"criteria": 0.7}}
        )
        assert run.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
        assert one(run, "confusion", model="fixed", split="test")["flag_rate"] == 1
        assert set(run.periods.period) == {"2026-01", "2026-02"}


def test_pandas_types(compute, refusal):
    frame = FRAME.assign(age=pd.cut(FRAME.age, 3), when=DAYS.to_period("Q"), flag=FRAME.ratio > 30)
    run = compute(spec({"date": "when"}, models=["logit"]), frame)
    assert one(run, "variables", variable="age")["levels"] == 3 and one(
        run, "coefficients", variable="flag", level="true"
    )
    assert set(run.periods.period) == {"2025-01", "2025-04", "2025-07"}
    assert "not a dict" in refusal(spec(), {})


def test_notches_and_declared_missing_labels(compute):
    notched = CLEAN.replace("Bern", "1").replace("Genève", "1-").replace("Zürich", "2")
    assert compute(on_file(content=notched)).fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    pending = compute(on_file(content=with_line(5, "1,2,3,Bern,Pending,train"), missing_values=["pending"]))
    assert one(pending, "splits", split="train")["pending"] == 1 and pending.dropped.empty


def test_a_thirteenth_period_is_no_day(refusal):
    assert "'202513'" in refusal(by_date(["202513", *DAYS[1:].strftime("%Y%m")]))
