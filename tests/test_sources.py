"""Patterns, Parquet folders, typed files and frames, and files that are not whole yet."""

import os
import shutil
import tempfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from conftest import CLEAN, CLEAN_DEVIANCE, INPUTS, spec
from pyarrow import parquet
from reading import read_raw

from reportgen.commands.verify import verify
from reportgen.data.readers.typed import as_pandas
from reportgen.data.typing.cells import Cells
from reportgen.data.typing.dates import as_dates
from reportgen.errors import InputError
from reportgen.spec.data import DataSpec

FRAME = pd.read_csv(INPUTS / "clean.csv")


def read(path=None, frame=None, select=None, **data):
    declared = DataSpec.model_validate({"target": "bad", "positive": "yes"} | data | ({"path": path} if path else {}))
    return read_raw(declared, frame, select)


def refused(*arguments, **options):
    with pytest.raises(InputError) as raised:
        read(*arguments, **options)
    return raised.value


def dates(table, pattern=None):
    return as_dates(Cells(table, "when", DataSpec(target="bad", positive="yes")), pattern).astype(str).tolist()


def write(*names, **columns):
    """Each file is older than the one before it."""
    for age, name in enumerate(names):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.name.startswith(("_", ".")):
            path.touch()
        elif path.suffix == ".csv":
            path.write_text("x,bad\n1,yes\n")
        else:
            parquet.write_table(pa.table(columns or {"x": [age], "bad": ["yes"]}), path)
        os.utime(path, (1e9 - age, 1e9 - age))


def spark(folder, frame=FRAME):
    for split, rows in frame.groupby("split"):
        for at in range(2):
            write(f"{folder}/split={split}/part-0000{at}-c000.snappy.parquet", **rows[at::2].drop(columns="split"))
    write(f"{folder}/_SUCCESS", f"{folder}/._SUCCESS.crc", f"{folder}/split=test/.part-00000.crc")


@pytest.mark.parametrize("path", ["loans", "loans/", "loans/*", "loans/*/*.parquet", "loans/split=*/*", "loan*"])
def test_a_parquet_folder_is_read_whole(path, compute):
    spark("loans")
    run = compute(spec({"path": path}, models=["logit"], cutoffs={"resamples": 0}))
    assert run.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE) and run.splits.n.sum() == 240
    assert run.sources.name[0] == "loans"


@pytest.mark.parametrize(
    ("pattern", "files", "name", "rows"),
    [
        ("t/*.parquet", "t/part-0.parquet t/part-1.parquet t/part-2.parquet", "t", 3),
        ("t/*.parquet", "t/a.parquet t/b.parquet t/_SUCCESS", "t", 2),
        ("t/*", "t/000000_0 t/000001_0", "t", 2),
        ("t/*/*.parquet", "t/k=a/data.parquet t/k=b/data.parquet", "t", 2),
        ("t/k=a/*.parquet", "t/k=a/0.parquet t/k=a/1.parquet t/k=b/0.parquet t/_SUCCESS", "t/k=a", 2),
        ("t/*/*.parquet", "t/m=2026-01/part-0.parquet t/m=2026-02/part-0.parquet t/_SUCCESS", "t", 2),
        ("f/*.parquet", "f/2026-01.parquet f/2026-02.parquet f/_SUCCESS", "f/2026-02.parquet", 1),
        ("f/*/s.parquet", "f/2026-01/s.parquet f/2026-02/s.parquet", "f/2026-02/s.parquet", 1),
        ("f/*", "f/2026-01/part-0.parquet f/2026-02/part-0.parquet f/2026-02/part-1.parquet", "f/2026-02", 2),
        ("f/*/*", "f/2026-01/part-0.parquet f/2026-02/part-0.parquet f/2026-02/part-1.parquet", "f/2026-02", 2),
        ("f/m=*", "f/m=2026-01/a.parquet f/m=2026-02/a.parquet f/m=2026-02/b.parquet", "f/m=2026-02", 2),
        ("f/*", "f/archive/old.parquet f/2026-01.csv f/2026-02.csv", "f/2026-02.csv", 1),
    ],
)
def test_a_pattern_takes_a_whole_table(pattern, files, name, rows):
    write(*files.split())
    table = read(pattern)
    assert (table.name, len(table)) == (name, rows)


@pytest.mark.parametrize(
    ("path", "files", "told"),
    [
        ("t/*/part-0.parquet", "t/k=a/part-0.parquet t/k=a/part-1.parquet", "only some"),
        ("t/*/*.parquet", "t/m=2026-01/part-0.parquet t/m=2026-02/part-0.parquet", "'t/m=*' for the newest"),
        ("t/*/*.parquet", "t/north/part-0.parquet t/south/part-0.parquet", "parts of one table"),
        ("t/*.parquet", "t/loans_0.parquet t/loans_1.parquet", "parts of one table"),
        ("t/*.parquet", "t/2026-01_part1.parquet t/2026-01_part2.parquet", "parts of one table"),
        ("t/*.csv", "t/part-00000.csv t/part-00001.csv", "parts of one table"),
        ("t", "t/part-0.parquet t/_temporary/part-1.parquet", "still being written"),
        ("t/*.parquet", "t/part-0.parquet t/_delta_log/0.parquet", "deleted rows"),
        ("t", "t/part-0.parquet t/more.csv", "t/more.csv cannot be read as Parquet"),
        ("t", "t/a.csv", "is a folder"),
    ],
)
def test_part_of_a_table_is_never_taken(path, files, told):
    write(*files.split())
    assert told in str(refused(path))


def test_parts_that_differ():
    write("t/k=a%2Fb/part-0.parquet", x=[1], y=[None], bad=["yes"])
    write("t/k=__HIVE_DEFAULT_PARTITION__/part-0.parquet", BAD=["no"], y=[7], x=np.float32([0.1]))
    table = read("t")
    assert {name.lower(): column.to_pylist() for name, column in table.columns.items()} == {
        "x": [0.1, 1],
        "y": [7, None],
        "bad": ["no", "yes"],
        "k": [None, "a/b"],
    }
    assert table.place(1) == "k=a%2Fb/part-0.parquet, row 1"
    write("t/k=z/part-0.parquet", x=[1], y=[1], bad=["no"], late=[3])
    assert "has no column 'late', which other parts have" in str(refused("t"))
    assert len(read("t", select=lambda header, _: ["x", "bad"])) == 3


def test_verify_pins_a_folder_and_hashes_every_part(compute):
    spark("feed/2026-01")
    Path("s.yaml").write_text(
        "data: {path: feed/*/*/*.parquet, target: bad, positive: yes}\nsplit: {column: split}\nmodels: [logit]"
    )
    folder = compute("s.yaml").folder
    spark("feed/2026-02", FRAME[:200])
    assert len(read("feed/*/*/*.parquet")) == 200 and verify(folder).differences == []
    part = "split=train/part-00001-c000.snappy.parquet"
    shutil.copy(f"feed/2026-02/{part}", f"feed/2026-01/{part}")
    assert "The data in feed/2026-01 has changed since the run." in verify(folder).differences


def test_a_far_date_is_never_misread():
    far = pa.table({"when": [datetime(9999, 12, 31), datetime(2026, 1, 31)], "bad": ["yes", "no"]})
    parquet.write_table(far, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    for table in (read("t.parquet"), read(frame=far), read(frame=pl.from_arrow(far))):
        assert table.columns["when"].to_pylist() == ["9999-12-31", "2026-01-31"]
        declared = DataSpec(target="bad", positive="yes", missing_values=["9999-12-31"])
        assert as_dates(Cells(table, "when", declared), None).astype(str).tolist() == ["NaT", "2026-01-31"]
    zoned = pa.table({"when": pa.array([datetime(9999, 12, 31, 23, 59)], pa.timestamp("us", "Europe/Berlin"))})
    with pytest.raises(InputError, match="too far ahead"):
        dates(read(frame=zoned))
    for spelling in ("9999-12-31", "31/12/9999", "31DEC9999", "99991231", "9999-12-31 23:59:59.999999999"):
        with pytest.raises(InputError, match="too far ahead"):
            dates(read(frame=pd.DataFrame({"when": ["2026-01-31", spelling]})))


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx", "t.dta", "folder"])
def test_a_source_that_changes_while_it_is_read(name):
    def deliver(rows):
        if name == "folder":
            return write(f"folder/part-{rows}.parquet")
        method = {"t.csv": "to_csv", "t.parquet": "to_parquet", "t.xlsx": "to_excel", "t.dta": "to_stata"}[name]
        return getattr(FRAME[:rows].set_index("age"), method)(name)

    def select(header, _):
        deliver(200)
        return header

    deliver(100)
    error = refused(str(Path(name).resolve()), select=select)
    assert "still being written" in str(error) and error.for_mail.startswith(f"{name} is still being written")


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
def test_a_writer_that_pauses():
    with Path("t.csv").open("w", encoding="utf-8") as file:
        print(CLEAN, end="", file=file, flush=True)
        assert "still being written" in str(refused("t.csv"))
    assert len(read("t.csv")) == 240
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".csv", dir=".") as file:
        print(CLEAN, end="", file=file, flush=True)
        assert len(read(file.name)) == 240


def test_an_upload_that_stops_within_a_line(monkeypatch):
    Path("t.csv").write_text("bad,x\nyes,1\nno,2")
    monkeypatch.setattr("time.sleep", lambda _: Path("t.csv").write_text("bad,x\nyes,1\nno,25\n"))
    assert "still being written" in str(refused("t.csv"))


@pytest.mark.parametrize(
    "names",
    [
        "31-01-2026 28-02-2026",
        "12-31-2025 01-31-2026",
        "31.01.2026 02.01.2026 01.02.2026",
        "01-12-2025 01-01-2026 01-02-2026",
        "20012026 31012026 28022026",
        "31-01-2026_0930 28-02-2026_0815",
        "28-02-2026_0815 28-02-2026_0930",
        "31-12-98 28-02-99",
        "31Jan2026_0930 28FEB2026_0815",
        "December_2025 ScoredJan2026 2026-Feb March-3rd-2026",
        "12-2025 01-2026",
        "loans_2024 loans_2025",
        "Q4_2025 Q1_2026",
        "2026-01-31 28-02-2026",
        "2026-01-31-2030 2026-02-01-1930",
        "07_2026-01-31 03_2026-02-28",
        "2026/01-02-2026 2026/13-01-2026 2026/01-03-2026",
        "2026/01/31 2026/02/01",
    ],
)
def test_the_date_in_the_name_beats_the_file_time(names):
    files = [f"feed/{name}.csv" for name in names.split()]
    write(*files)
    table = read("feed" + "/*" * files[0].count("/") + ".csv")
    assert (table.name, table.choices["newest_by"]) == (files[-1], "date in the name")


@pytest.mark.parametrize("names", ["01-02-2026 02-01-2026", "10-01-12 12-01-10", "05032026 04112026"])
def test_names_whose_order_is_ambiguous(names):
    write(*(f"feed/{name}.csv" for name in names.split()))
    assert "depends on the order of day, month and year" in str(refused("feed/*.csv"))


@pytest.mark.parametrize("names", ["a b", "v1.2.10 v1.10.2", "Jan01 Dec31", "summary_2026 market_2026"])
def test_names_without_dates_go_by_time(names):
    files = [f"2020-01-project/{name}.csv" for name in names.split()]
    write(*files)
    assert read("2020-01-project/*.csv").name == files[0]


def test_a_missing_file_is_mailed_by_its_base_name(tmp_path):
    assert refused(f"{tmp_path}/loans.csv").for_mail == "There is no file 'loans.csv'."
    assert refused(f"{tmp_path}/loans_*.csv").for_mail == "No file matches 'loans_*.csv'."


DAYS = (date(2024, 7, 1) - date(1960, 1, 1)).days
SPSS_SECONDS = (date(2024, 7, 1) - date(1582, 10, 14)).days * 86400
COUNTS = [
    *[("dta", shown, DAYS) for shown in ("%td", "%tdDD/NN/CCYY", "%-tdMon_dd,_CCYY", "%dD_m_Y")],
    *[("dta", shown, DAYS * 86400e3 + 5e6) for shown in ("%tc", "%tcDDmonCCYY_HH:MM", "%tC")],
    ("dta", "%tw", 64 * 52 + 26),
    ("dta", "%tmCCYY-NN", 64 * 12 + 6),
    ("dta", "%tq", 64 * 4 + 2),
    ("dta", "%th", 64 * 2 + 1),
    *[("xport", shown, DAYS) for shown in ("DATE9.", "NLDATE20.", "WORDDATE18.", "YYMMN6.", "EURDFDD10.", "YEAR4.")],
    *[("xport", shown, DAYS * 86400) for shown in ("DTDATE9.", "DATETIME20.", "NLDATM30.", "E8601DZ20.", "DTMONYY7.")],
    *[("sav", shown, SPSS_SECONDS) for shown in ("MOYR8", "QYR8", "WKYR10", "ADATE10", "DATETIME20")],
]


def stored(writer, shown, count):
    name = f"t.{writer.replace('xport', 'xpt')}"
    frame = pd.DataFrame({"when": [count, np.nan], "bad": ["yes", "no"]})
    getattr(pyreadstat, f"write_{writer}")(frame, name, variable_format={"when": shown})
    return read(name)


@pytest.mark.parametrize(("writer", "shown", "count"), COUNTS)
def test_dates_in_any_display_format(writer, shown, count):
    assert dates(stored(writer, shown, count)) == ["2024-07-01", "NaT"]


def test_counts_that_are_no_ordinary_dates():
    years = stored("dta", "%ty", 2024)
    assert dates(years) == ["2024-01-01", "NaT"] and years.columns["when"][0].as_py() == 2024
    assert stored("xport", "YEARGRP8.", 3).columns["when"][0].as_py() == 3
    assert stored("xport", "TIME8.", 3660).columns["when"].to_pylist() == ["01:01:00", None]
    assert stored("xport", "DATE9.", 2936549).columns["when"][0].as_py() == "9999-12-31"
    assert stored("xport", "DATE9.", 2e9).columns["when"][0].as_py() == 2e9


@pytest.mark.parametrize(
    "encoding", ["latin-1", "L1", "iso8859_15", "windows_1252", "mac_roman", "euc_jp", "utf_8_sig"]
)
def test_any_python_name_of_an_encoding(encoding):
    written = "Zürich".encode(encoding.removesuffix("_sig"))
    pyreadstat.write_xport(pd.DataFrame({"city": ["@" * len(written)], "bad": ["yes"]}), "t.xpt")
    Path("t.xpt").write_bytes(Path("t.xpt").read_bytes().replace(b"@" * len(written), written))
    assert read("t.xpt", encoding=encoding).columns["city"].to_pylist() == ["Zürich"]


def test_compressed_spss_with_several_events_and_an_ordinal():
    named = {"bad": {0: "paid", 1: "late", 2: "lost"}, "grade": {1: "low", 2: "mid", 3: "high"}}
    frame = pd.DataFrame({"bad": [0, 1, 2], "grade": [3, 1, 2]})
    pyreadstat.write_sav(
        frame, "t.zsav", compress=True, variable_value_labels=named, variable_measure={"grade": "ordinal"}
    )
    table = read("t.zsav", positive=["late", "lost"])
    assert table.columns["bad"].to_pylist() == ["paid", "late", "lost"]
    assert table.orders == {"grade": ["low", "mid", "high"]}
    assert read("t.zsav", positive=["1", "2"]).columns["bad"].to_pylist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "pattern", "day"),
    [
        ("202401.0", None, "2024-01-01"),
        ("20240131.0", None, "2024-01-31"),
        ("202411,00", None, "2024-11-01"),
        ("202401.0", "%Y%m", "2024-01-01"),
        ("202401.0", "%Y%m.0", "2024-01-01"),
    ],
)
def test_dates_saved_as_floats(text, pattern, day):
    Path("t.csv").write_text(f"when;bad\n{text};yes\n;no\n")
    assert dates(read("t.csv"), pattern) == [day, "NaT"]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_frames_give_the_same_result(convert, compute):
    run = compute(spec(models=["logit"], cutoffs={"resamples": 0}), convert(FRAME.sample(frac=1, random_state=0)))
    assert run.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)


def test_what_a_polars_frame_keeps():
    frame = pl.DataFrame({"id": [2**60 + 1, None], "code": pl.Series(["7", "8"], dtype=pl.Categorical)})
    assert as_pandas(frame).code.dtype == "category" and as_pandas(FRAME) is FRAME
    table = read(frame=frame)
    assert table.columns["id"].to_pylist() == [2**60 + 1, None] and table.categories == {"code"} and not table.orders
    assert "collect()" in str(refused(frame=frame.lazy()))
    assert "pandas or polars DataFrame, or a pyarrow Table, not a Series" in str(refused(frame=frame["id"]))


def test_ordered_categories_keep_their_order():
    levels, grades = ["low", "mid", "unused", "high"], ["high", "high", "mid", None, "low"]
    frame = pd.DataFrame({"grade": pd.Categorical(grades, levels, ordered=True), "k": list("aabbb")})
    enum = pl.DataFrame({"grade": pl.Series(grades, dtype=pl.Enum(levels))})
    frame.to_parquet("pandas.parquet", row_group_size=2)
    frame.to_parquet("folder", partition_cols=["k"])
    enum.write_parquet("polars.parquet", row_group_size=2)
    for table in (read(frame=frame), read(frame=enum), *map(read, ("pandas.parquet", "polars.parquet", "folder"))):
        assert table.orders == {"grade": levels} and table.columns["grade"].to_pylist() == grades
    falling = read(frame=pd.DataFrame({"grade": pd.Categorical([0.5, 2], [2, 0.5], ordered=True)}))
    assert falling.orders["grade"] == falling.columns["grade"].to_pylist()[::-1]
