"""Tables in SQL databases. No message and no origin holds more of a URL than its driver, host and database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from verifuse.errors import VerifuseError, needs_extra
from verifuse.phrases import listed
from verifuse.tables.address import Address
from verifuse.tables.column_types import to_text
from verifuse.tables.frames import frame_of, from_objects, read_frame
from verifuse.tables.names import find_name
from verifuse.tables.table import Table

with needs_extra("sql", "A database"):
    import sqlalchemy as sql

BATCH_ROWS = 20_000
CONNECT_SECONDS = 10
_HUGE_INTEGERS = (pl.UInt64, pl.Int128)
_PLAIN_TYPES: dict[Any, Any] = {
    pl.Boolean: sql.Boolean,
    pl.Date: sql.Date,
    pl.Time: sql.Time,
    pl.Duration: sql.Interval,
    pl.Binary: sql.LargeBinary,
}


def read_database(address: Address) -> Table:
    """A table, a view or the rows of a query. Nothing is committed."""
    url = _url(address)
    hints = address.hints
    file = Path(url.database or "").resolve() if url.get_backend_name() == "sqlite" else None
    if file and not file.is_file():
        raise VerifuseError(f"{url.database} does not exist. Check the name and the folder.")
    with _connected(url) as connection:
        connection.execution_options(postgresql_readonly=True, no_parameters="query" in hints)
        if file:
            connection.exec_driver_sql("PRAGMA query_only = ON")
        if url.get_driver_name() == "psycopg":
            from verifuse.tables.postgresql import keep_exact_values

            keep_exact_values(connection.connection.driver_connection)
        if "query" in hints:
            name = Path(url.database or "query").stem
            origin = f"a query of {_shown(url)}"
            result = connection.exec_driver_sql(hints["query"])
        else:
            table = _find_table(connection, hints.get("table"))
            name = table.name
            origin = f"{_shown(url)}#table={table.fullname}"
            result = connection.execute(sql.select(sql.text("*")).select_from(table))
        names = list(result.keys())
        rows = result.fetchall()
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
            frame = frame.with_columns(to_text(column) for column in frame if _is_inexact_in_sqlite(column.dtype))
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
    """`a.b` is a table of that name, or else the table `b` in the schema `a`."""
    inspector = sql.inspect(connection)
    where = _shown(connection.engine.url)
    text = (wanted or "").replace('"', "")
    places: list[tuple[str | None, str]] = [(None, wanted or "")]
    for dot in re.finditer(r"\.", text):
        if schema := find_name(text[: dot.start()], inspector.get_schema_names(), where):
            places.append((schema, text[dot.end() :]))
    for schema, name in places:
        names = _table_names(inspector, schema)
        if name and (found := find_name(name, names, where) or find_name(name.strip('"'), names, where)):
            return sql.Table(found, sql.MetaData(), schema=schema)
    fault = f"has no table {wanted!r}" if wanted else "needs #table=NAME or #query=SELECT... after it"
    raise VerifuseError(f"{where} {fault}. Its tables are {listed(names) or 'none'}.")


def _table_names(inspector: sql.Inspector, schema: str | None) -> list[str]:
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    with suppress(NotImplementedError):
        names += inspector.get_materialized_view_names(schema)
    if hasattr(inspector, "get_foreign_table_names"):
        names += inspector.get_foreign_table_names(schema)
    return sorted(names)


def _is_inexact_in_sqlite(kind: pl.DataType) -> bool:
    return kind.is_decimal() or kind.is_temporal() or kind in _HUGE_INTEGERS


def _type(kind: pl.DataType) -> Any:
    if isinstance(kind, pl.Decimal):
        return sql.Numeric(kind.precision, kind.scale)
    if isinstance(kind, pl.Datetime):
        return sql.DateTime(timezone=kind.time_zone is not None)
    if kind in _HUGE_INTEGERS:
        return sql.Numeric(39, 0)
    if kind.is_numeric():
        return sql.BigInteger if kind.is_integer() else sql.Double
    return _PLAIN_TYPES.get(kind.base_type(), sql.UnicodeText)
