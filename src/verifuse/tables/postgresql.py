"""PostgreSQL's values that Python's types cannot hold, as the text that the server sends."""

import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.types.string import TextLoader

_TEMPORAL = ("date", "time", "timetz", "timestamp", "timestamptz", "interval")


class _TemporalOrText(Loader):
    """Text for `infinity`, years before 1 and after 9999, `24:00`, and months, which have no fixed number of days."""

    def __init__(self, oid: int, context: Any = None) -> None:
        super().__init__(oid, context)
        self.usual = (psycopg.adapters.get_loader(oid, Format.TEXT) or TextLoader)(oid, context)

    def load(self, data: Buffer) -> Any:
        text = bytes(data).decode()
        try:
            return text if re.search(r"mon|year", text) else self.usual.load(data)
        except (psycopg.DataError, NotImplementedError):
            return text


def keep_exact_values(connection: Any) -> None:
    """For one connection of the driver psycopg."""
    for name in _TEMPORAL:
        connection.adapters.register_loader(name, _TemporalOrText)
    for name in ("json", "jsonb"):
        connection.adapters.register_loader(name, TextLoader)
