"""A read-only connection, in UTC and with a time limit. The URL comes from the environment and is in no message."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from reportgen.errors import ReportgenError, SpecError, fault

Outcome = TypeVar("Outcome")

_LONGEST_WAIT = 2_000_000  # PostgreSQL counts its limit in 32-bit milliseconds.
_LONGEST_CONNECT = 130
_TIME_TO_CANCEL = 2
_PACKAGES = {
    "psycopg": '".[postgres]"',
    "psycopg2": "psycopg2-binary",
    "mysqldb": "mysqlclient",
    "mysqlconnector": "mysql-connector-python",
    "mariadbconnector": "mariadb",
}
_SET_UP = {
    "sqlite": ["PRAGMA query_only = ON"],
    "postgresql": [
        "SET LOCAL TIME ZONE 'UTC'",
        # This ends the query of a run that was killed. A limit of the server's own stays.
        "SELECT set_config('statement_timeout', '{milliseconds}', true) "
        "WHERE current_setting('statement_timeout') = '0'",
    ],
    "mysql": ["SET time_zone = '+00:00'"],
    "mariadb": ["SET time_zone = '+00:00'"],
    "oracle": ["ALTER SESSION SET TIME_ZONE = '+00:00'"],
}


def _not_installed(what: str, remedy: str) -> ReportgenError:
    return fault(f"The query needs {what}, which is not installed. {remedy}")


def _bad_url(problem: str) -> SpecError:
    return SpecError(problem, "data", "url_env", for_mail=f"The database cannot be reached: {problem}")


def _with_driver(url: Any) -> Any:
    """Hosts hand out postgres:// URLs, and SQLAlchemy's default driver depends on its version."""
    database, _, driver = url.drivername.partition("+")
    if database not in ("postgres", "postgresql"):
        return url
    default = "psycopg2" if not find_spec("psycopg") and find_spec("psycopg2") else "psycopg"
    return url.set(drivername=f"postgresql+{driver or default}")


def engine_for(variable: str, timeout: float) -> Any:
    try:
        import sqlalchemy
    except ImportError:
        raise _not_installed("SQLAlchemy", 'In the checkout, run: pip install ".[sql]"') from None
    if not os.environ.get(variable):
        raise _bad_url(f"the environment variable {variable} is not set.")
    try:
        url = _with_driver(sqlalchemy.make_url(os.environ[variable]))
        if url.drivername.startswith("postgresql+psycopg") and "connect_timeout" not in url.query:
            url = url.update_query_dict({"connect_timeout": str(math.ceil(min(timeout + 1, _LONGEST_CONNECT)))})
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except ImportError:
        driver = url.get_driver_name()
        remedy = f"In the checkout, run: pip install {_PACKAGES.get(driver, driver)}"
        raise _not_installed(f"the database driver {driver}", remedy) from None
    except sqlalchemy.exc.NoSuchModuleError:
        remedy = f"Install that database's SQLAlchemy package with pip, or correct the start of {variable}."
        raise _not_installed(f"the SQLAlchemy dialect {url.drivername}", remedy) from None
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise _bad_url(f"{variable} holds no SQLAlchemy URL, such as postgresql://…") from None
    if "@" in (engine.url.host or ""):
        raise _bad_url(f"in {variable}, write each @ of the password as %40.")
    if engine.name == "sqlite" and not Path(engine.url.database or "").is_file():
        raise _bad_url(f"the SQLite file that {variable} names does not exist.")
    return engine


def _cancel(driver_connection: Any) -> None:
    """SQLite and DuckDB interrupt, and PostgreSQL and Oracle cancel. Any other query is left to end by itself."""
    for method in ("interrupt", "cancel_safe", "cancel"):
        if hasattr(driver_connection, method):
            with suppress(Exception):
                getattr(driver_connection, method)()
            return


def with_connection(engine: Any, timeout: float, work: Callable[[Any, threading.Event], Outcome]) -> Outcome:
    """`work` runs on a thread, since no driver's own limit covers every wait. The event tells it to give up."""
    seconds, outcome, given_up, opened = min(timeout, _LONGEST_WAIT), Future[Outcome](), threading.Event(), []

    def connect_and_work() -> None:
        try:
            with engine.connect().execution_options(postgresql_readonly=True) as connection:
                opened.append(connection.connection.driver_connection)
                for statement in _SET_UP.get(engine.name, []):
                    connection.exec_driver_sql(statement.format(milliseconds=math.ceil(1000 * (seconds + 1))))
                if given_up.is_set():
                    raise TimeoutError
                result = work(connection, given_up)
            outcome.set_result(result)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=connect_and_work, daemon=True).start()
    try:
        if wait([outcome], seconds).done:
            return outcome.result()
    finally:
        if not outcome.done():
            given_up.set()
            if opened:
                threading.Thread(target=_cancel, args=opened[:1], daemon=True).start()
                wait([outcome], _TIME_TO_CANCEL)
    problem = f"{'the query did not end' if opened else 'the database did not answer'} within {timeout:g} s."
    raise SpecError(f"{problem} Raise this limit if it needs longer.", "data", "timeout", for_mail=problem.capitalize())
