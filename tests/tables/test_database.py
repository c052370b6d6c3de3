import datetime as dt
import logging
import os
import shutil
import socket
import subprocess
import tempfile
import traceback
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy

import verifuse
from verifuse import VerifuseError
from verifuse.tables import read, read_sources
from verifuse.tables.address import Address
from verifuse.tables.database import write_database

PASSWORD = "s3cr3t-pw"
ROWS = [("0071", "1.5", "2024-01-31"), ("0071", "1.5", "2024-01-31"), ("72", None, None)]


@pytest.fixture(scope="module")
def server():
    """A throwaway PostgreSQL on loopback. It refuses to run as root, so there its own user runs it."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        pytest.skip("PostgreSQL is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-E", "UTF8", "--no-locale", "-U", "me", "-A", "scram-sha-256", "--pwfile=password")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        yield f"postgresql+psycopg://me:{PASSWORD}@127.0.0.1:{port}/postgres"
        run("pg_ctl", "-m", "immediate", "stop")


def filled(url):
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql("DROP TABLE IF EXISTS shop")
        connection.exec_driver_sql("CREATE TABLE shop (id text, kg numeric, seen date)")
        connection.execute(
            sqlalchemy.text("INSERT INTO shop VALUES (:id, :kg, :seen)"),
            [dict(zip(("id", "kg", "seen"), row, strict=True)) for row in ROWS],
        )
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    return filled(f"sqlite:///{tmp_path}/a.db" if request.param == "sqlite" else request.getfixturevalue("server"))


def test_a_table_or_a_query_is_a_source(url):
    query, table = read_sources([f"{url}#table=shop", f"a={url}#query=SELECT id FROM shop WHERE id LIKE '7%'"])
    assert (table.name, table.frame.rows()) == ("shop", ROWS)
    assert query.frame.rows() == [("72",)]
    with pytest.raises(VerifuseError, match=r"no table 'shops'. Its tables are .*'shop'"):
        read(f"{url}#table=shops")


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("numeric(20,8)", ["0.00000000", "1.50000000"]),
        ("numeric", ["NaN", "0.00000000", "1" + "0" * 45]),
        ("jsonb", ['{"x": true, "price": 1.10}', "[1, null]"]),
        ("date", ["2024-01-31", "infinity", "-infinity", "0044-03-15 BC"]),
        ("timestamp", ["2024-01-31 12:00:00", "infinity"]),
        ("time", ["24:00:00", "09:30:00"]),
        ("interval", ["1 mon", "37:30"]),
        ("uuid", ["00000000-0000-4000-8000-000000000071"]),
    ],
)
def test_postgresql_values_are_read_as_the_server_shows_them(server, kind, texts):
    values = ", ".join(f"('{text}'::{kind})" for text in texts)
    assert read(f"{server}#query=VALUES {values}").frame.to_series().to_list() == texts


def test_materialized_views_and_names_with_dots_are_found(server):
    with sqlalchemy.create_engine(server, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql(
            """CREATE SCHEMA sales; CREATE MATERIALIZED VIEW sales.latest AS SELECT 1 AS n;
            CREATE TABLE "prices.2024" AS SELECT 2 AS n; CREATE TABLE sales."v1.2" AS SELECT 3 AS n"""
        )
    names = ["sales.latest", "prices.2024", "sales.v1.2", '"sales"."v1.2"']
    assert [read(f"{server}#table={name}").frame.item() for name in names] == ["1", "2", "3", "3"]


def test_typed_columns_are_written_exactly(url):
    columns = {
        "price": pl.Series([Decimal("12345678901234567.89")]),
        "on": [dt.date(2024, 1, 31)],
        "at": [dt.datetime(2024, 1, 31, 9, 30)],
        "hours": [dt.timedelta(hours=37.5)],
        "big": pl.Series([2**64 - 1], dtype=pl.UInt64),
    }
    write_database(pl.DataFrame(columns), Address.parse(f"{url}#table=typed"))
    assert read(f"{url}#table=typed").frame.equals(read(pl.DataFrame(columns)).frame)


def test_a_query_changes_nothing(url):
    with pytest.raises(VerifuseError, match=r"read-?only"):
        read(f"{url}#query=DELETE FROM shop")
    assert read(f"{url}#table=shop").frame.rows() == ROWS


def test_a_result_goes_to_a_new_table_only(url):
    frame = pl.DataFrame({"select": ["0071", None], 'a "b" (%)': ["=1", "'); DROP TABLE shop; --"], "p": [0.5, 0.25]})
    write_database(frame, Address.parse(f"{url}#table=fused"))
    assert read(f"{url}#table=fused").frame.equals(frame.cast(pl.String))
    with pytest.raises(VerifuseError, match="already has a table 'shop'"):
        write_database(frame, Address.parse(f"{url}#table=shop"))


def test_the_password_is_in_no_log_and_no_file(server, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "verifuse")
    result = verifuse.rules(f"{filled(server)}#table=shop", rule="id -> kg", out=tmp_path, formats=f"{server}#table=r")
    assert read(f"{server}#table=r").frame["rule"].to_list() == ["id -> kg"]
    assert PASSWORD not in caplog.text + repr(result)
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        content = pl.read_parquet(file).write_csv() if file.suffix == ".parquet" else file.read_text()
        assert PASSWORD not in content


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("me:", "you:"),
        ("/postgres#", "/none#"),
        ("://", ":/"),
        ("postgresql+", "postgre+"),
        ("me:", "me:x@"),
        ("=s", "=x"),
    ],
)
def test_the_password_is_in_no_message(server, old, new):
    with pytest.raises(VerifuseError) as caught:
        read(f"{server}#table=shop".replace(old, new))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
