import os
import socket
import sys
import threading
from uuid import uuid4

import pandas as pd
import pytest
import sqlalchemy
from conftest import CLEAN_DEVIANCE, INPUTS, spec

from reportgen.data.readers.sql import read_query
from reportgen.errors import ReportgenError, SpecError
from reportgen.spec.data import DataSpec

POSTGRES = os.environ.get("REPORTGEN_TEST_POSTGRES")


@pytest.fixture(
    params=["sqlite", pytest.param("postgres", marks=pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL"))]
)
def table(request, tmp_path, monkeypatch):
    url, name = POSTGRES if request.param == "postgres" else f"sqlite:///{tmp_path}/loans.db", f"loans_{uuid4().hex}"
    frame = pd.read_csv(INPUTS / "clean.csv").assign(day=pd.date_range("2026-01-01", periods=240).date)
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    frame.to_sql(name, engine, index=False, dtype={"income": sqlalchemy.Numeric(12, 2)})
    monkeypatch.setenv("WAREHOUSE", url)
    return name


def on_query(query, **data):
    return spec({"query": query, "url_env": "WAREHOUSE", "exclude": ["day"]} | data, models=["logit"])


def test_a_query_gives_the_files_result(table, compute):
    run = compute(on_query(f"-- all loans\nSELECT * FROM {table} WHERE city NOT LIKE ' :x%';"))
    assert run.fits.deviance[0] == pytest.approx(CLEAN_DEVIANCE)
    assert os.environ["WAREHOUSE"] not in (run.folder / "results.json").read_text(encoding="utf-8")


def test_the_as_of_date_is_bound_and_recorded(table, compute):
    run = compute(on_query(f"SELECT * FROM {table} WHERE day <= :as_of", as_of="2026-04-10"))
    assert run.splits.n.sum() == 100
    assert run.sources.as_of[0] == "2026-04-10"


def test_a_query_changes_nothing(table, compute, refusal):
    for query in (
        f"DROP TABLE {table}",
        f"WITH x AS (SELECT 1) DELETE FROM {table}",
        f"SELECT 1; COMMIT; DROP TABLE {table}",
    ):
        assert "data.query" in refusal(on_query(query))
    assert compute(on_query(f"SELECT * FROM {table}")).splits.n.sum() == 240


def test_faults_never_show_the_url(refusal, monkeypatch):
    assert "WAREHOUSE is not set" in refusal(on_query("SELECT 1"))
    monkeypatch.setenv("WAREHOUSE", "user:hunter2 at nowhere")
    assert "hunter2" not in refusal(on_query("SELECT 1"))
    assert "hunter2" not in refusal(on_query("SELECT 1", url_env="postgresql://me:hunter2@localhost/db"))


def execute(*statements):
    with sqlalchemy.create_engine(os.environ["WAREHOUSE"], poolclass=sqlalchemy.NullPool).begin() as connection:
        results = [connection.exec_driver_sql(statement) for statement in statements]
        return results[-1].all() if results[-1].returns_rows else None


def read(query, **data):
    declared = DataSpec(query=query, url_env="WAREHOUSE", target="bad", positive="yes", **data)
    return read_query(declared, lambda header, _: header)


def cells(query, **data):
    return {name: column.to_pylist() for name, column in read(query, **data).columns.items()}


@pytest.fixture
def postgres(monkeypatch):
    if not POSTGRES:
        pytest.skip("needs PostgreSQL")
    monkeypatch.setenv("WAREHOUSE", POSTGRES)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM {} ORDER BY city",
        "SELECT * FROM (SELECT * FROM {} ORDER BY bad) AS loans",
        "SELECT *, rank() OVER (ORDER BY city) AS place FROM {}",
        "SELECT * FROM {} -- no order by",
    ],
)
def test_the_databases_row_order_changes_nothing(query, table):
    before = read(query.format(table))
    execute(
        f"CREATE TEMPORARY TABLE moved AS SELECT * FROM {table} WHERE age < 40",
        f"DELETE FROM {table} WHERE age < 40",
        f"INSERT INTO {table} SELECT * FROM moved",
    )
    after = read(query.format(table))
    assert len(after) == 240 and after.columns == before.columns and after.sha256 == before.sha256


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York"])
def test_the_sessions_time_zone_moves_no_date(zone, postgres, monkeypatch):
    monkeypatch.setenv("PGTZ", zone)
    query = "SELECT t, t::date AS day, t < :as_of AS early FROM (SELECT timestamptz '2026-01-01 00:00+09' AS t) AS one"
    assert cells(query, as_of="2026-01-01") == {
        "t": ["2025-12-31 15:00:00+00:00"],
        "day": ["2025-12-31"],
        "early": ["true"],
    }


def test_semicolons_comments_and_quoted_text(table):
    assert cells("/* it's; */ ;WITH x AS (SELECT 'a;b' AS t) SELECT * FROM x; -- done") == {"t": ["a;b"]}
    unbound = read("""SELECT ':as_of 5%' AS ":as_of" /* :as_of */ -- up to :as_of""")
    assert unbound.columns[":as_of"].to_pylist() == [":as_of 5%"] and not unbound.choices["as_of"]
    query = f"-- the bank's :as_of\nSELECT count(*) AS n, '--' AS t FROM {table} WHERE day <= :as_of"
    assert cells(query, as_of="2026-01-10") == {"n": ["10"], "t": ["--"]}


@pytest.mark.parametrize("scheme", ["postgres", "postgresql"])
def test_postgres_urls_and_quoting(scheme, postgres, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", scheme + POSTGRES[POSTGRES.index("://") :])
    query = r"SELECT $q$it's :as_of;$q$ AS a, E'\' :as_of' AS b, /* /* ' */ :as_of; */ (ARRAY[:as_of])[1] AS c"
    assert cells(query, as_of="2026-01-10") == {"a": ["it's :as_of;"], "b": ["' :as_of"], "c": ["2026-01-10"]}


@pytest.mark.parametrize(
    ("scheme", "told"), [("mysql", "pip install mysqlclient"), ("postgres", ".[postgres]"), ("nosuchdb", "nosuchdb")]
)
def test_a_missing_driver_is_named(scheme, told, monkeypatch):
    for module in ("MySQLdb", "psycopg", "psycopg2"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setenv("WAREHOUSE", f"{scheme}://me:hunter2@nowhere.invalid/db")
    with pytest.raises(ReportgenError, match="not installed") as raised:
        read("SELECT 1")
    assert told in str(raised.value) and "hunter2" not in str(raised.value) + raised.value.for_mail


@pytest.mark.parametrize("selected", ["count(*)", "i"])
def test_an_endless_query_is_stopped(selected, table):
    threads = set(threading.enumerate())
    query = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {selected} FROM n, {table}"
    with pytest.raises(SpecError, match=r"did not end within 0\.5 s") as raised:
        read(query, timeout=0.5)
    assert raised.value.path == ("data", "timeout")
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    execute(f"DROP TABLE {table}")  # A query that still ran would hold its lock.


def test_a_server_that_never_answers(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("WAREHOUSE", f"postgres://me@127.0.0.1:{silent.getsockname()[1]}/db")
        with pytest.raises(SpecError, match=r"did not answer within 0\.3 s"):
            read("SELECT 1", timeout=0.3)


def test_a_database_error_is_mailed_without_its_words(table):
    with pytest.raises(SpecError, match="secret_column") as raised:
        read(f"SELECT secret_column FROM {table}")
    assert "refused the query" in raised.value.for_mail and "secret" not in raised.value.for_mail
