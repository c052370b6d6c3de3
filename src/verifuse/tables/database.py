"""Tables in SQL databases. No message and no origin holds more of a URL than its driver, host and database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from verifuse.errors import VerifuseError, needs_extra
from verifuse.phrases import listed
from verifuse.tables.address import Address
from verifuse.tables.frames import frame_of, from_objects, read_frame
from verifuse.tables.names import find_name
from verifuse.tables.table import Table

with needs_extra("sql", "A database"):
    import sqlalchemy as sql

BATCH_ROWS = 20_000
CONNECT_SECONDS = 10


def read_database(address: Address) -> Table:
    """A table, a view or the rows of a query. Nothing is committed."""
    url, hints = _url(address), address.hints
    file = Path(url.database or "").resolve() if url.get_backend_name() == "sqlite" else None
    if file and not file.is_file():
        raise VerifuseError(f"{url.database} does not exist. Check the name and the folder.")
    with _connected(url) as connection:
        connection.execution_options(postgresql_readonly=True, no_parameters="query" in hints)
        if file:
            connection.exec_driver_sql("PRAGMA query_only = ON")
        if "query" in hints:
            name, origin = Path(url.database or "query").stem, f"a query of {_shown(url)}"
            result = connection.exec_driver_sql(hints["query"])
        else:
            table = _find_table(connection, hints.get("table"))
            name, origin = table.name, f"{_shown(url)}#table={table.fullname}"
            result = connection.execute(sql.select(sql.text("*")).select_from(table))
        names, rows = list(result.keys()), result.fetchall()
    columns = [(header, from_objects([row[n] for row in rows])) for n, header in enumerate(names)]
    return replace(read_frame(frame_of(columns), origin), name=name, path=file)


def write_database(frame: pl.DataFrame, address: Address) -> str:
    """Create a table in one transaction, and say where it is. An existing table is never touched."""
    url = _url(address)
    schema, _, name = address.hints.get("table", "").rpartition(".")
    if not name:
        raise VerifuseError(f"Name the new table in {_shown(url)} by adding #table=NAME to its URL.")
    with _connected(url) as connection:
        if url.get_backend_name() == "sqlite":
            connection.exec_driver_sql("BEGIN")  # its driver would commit CREATE TABLE at once
        if sql.inspect(connection).has_table(name, schema or None):
            raise VerifuseError(f"{_shown(url)} already has a table {name!r}. Choose a new name, or drop that table.")
        limit = connection.dialect.max_identifier_length
        if long := [header for header in (name, *frame.columns) if len(header.encode()) > limit]:
            raise VerifuseError(f"{_shown(url)} would cut the name {long[0]!r} to {limit} bytes. Shorten it.")
        # The keys stand in for the headers wherever the driver would take a sign in them for a placeholder.
        keys = [f"c{n}" for n in range(frame.width)]
        columns = (sql.Column(c.name, _type(c.dtype), key=key) for c, key in zip(frame, keys, strict=True))
        table = sql.Table(name, sql.MetaData(), *columns, schema=schema or None)
        table.create(connection)
        for batch in frame.iter_slices(BATCH_ROWS):
            connection.execute(table.insert(), [dict(zip(keys, row, strict=True)) for row in batch.iter_rows()])
        connection.commit()
    return f"the table {table.fullname} in {_shown(url)}"


def _url(address: Address) -> sql.URL:
    try:
        url = sql.make_url(address.target.replace("postgres://", "postgresql://", 1))
        url.get_dialect()
        # After a second @, part of the password would pass for the host.
        if address.target.count("@") < 2 or url.get_backend_name() == "sqlite":
            return url
    except (sql.exc.ArgumentError, ValueError):
        pass
    raise VerifuseError(
        "That URL names no known database. Write it as postgresql://USER:PASSWORD@HOST/DATABASE#table=NAME, "
        "with %40 for an @ in the user or password. A file on the web has to be downloaded first."
    )


def _shown(url: sql.URL) -> str:
    return f"{url.drivername}://{url.host or ''}{f':{url.port}' if url.port else ''}/{url.database or ''}"


@contextmanager
def _connected(url: sql.URL) -> Iterator[sql.Connection]:
    if url.get_driver_name().startswith("psycopg") and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS)})
    try:
        with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
            yield connection
    except ImportError:
        raise VerifuseError(f"{_shown(url)} needs its driver. Run: pip install {url.get_driver_name()}") from None
    except sql.exc.SQLAlchemyError as error:
        reason = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        raise VerifuseError(f"{_shown(url)}: {_without_secrets(reason, url)}") from None


def _without_secrets(text: str, url: sql.URL) -> str:
    values = (value for name, values in url.normalized_query.items() if name != "connect_timeout" for value in values)
    for secret in filter(None, (url.password, *values)):
        text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return text


def _find_table(connection: sql.Connection, wanted: str | None) -> sql.Table:
    schema, _, name = (wanted or "").rpartition(".")
    inspector, where = sql.inspect(connection), _shown(connection.engine.url)
    names = sorted(inspector.get_table_names(schema or None) + inspector.get_view_names(schema or None))
    if not name or (found := find_name(name, names, where)) is None:
        fault = f"has no table {wanted!r}" if wanted else "needs #table=NAME or #query=SELECT... after it"
        raise VerifuseError(f"{where} {fault}. Its tables are {listed(names) or 'none'}.")
    return sql.Table(found, sql.MetaData(), schema=schema or None)


def _type(kind: pl.DataType) -> Any:
    if kind.is_numeric():
        return sql.BigInteger if kind.is_integer() else sql.Double
    return sql.Boolean if kind == pl.Boolean else sql.UnicodeText
