"""XSD, OWL and JSON Schema files as tables that have a header and no rows."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.formats.schemas.json_schema import read_json_schema
from verifuse.formats.schemas.ontology import read_ontology
from verifuse.formats.schemas.paths import SchemaColumns
from verifuse.formats.schemas.xsd import read_xsd
from verifuse.tables import Input, Sources, Table, as_inputs, read_sources
from verifuse.tables.address import Address, named
from verifuse.tables.names import distinct

READERS: dict[str, Callable[[Address], SchemaColumns | None]] = {
    ".xsd": read_xsd,
    ".owl": read_ontology,
    ".rdf": read_ontology,
    ".ttl": read_ontology,
    ".json": read_json_schema,
}
"""By the file's extension. A reader gives None for a file that holds data."""


def read_tables(given: Sources) -> list[Table]:
    """Sources as `read_sources` gives them, among which there may be schema files."""
    if isinstance(given, Mapping):
        return read_sources({name: _schema(item) or item for name, item in given.items()})
    return read_sources([_schema(item) or item for item in as_inputs(given)])


def _schema(given: Input) -> Table | None:
    if not isinstance(given, str | os.PathLike):
        return None
    name, file = named(given) if isinstance(given, str) else (None, os.fspath(given))
    address = Address.parse(file)
    if address.is_database or address.suffix not in READERS or (found := READERS[address.suffix](address)) is None:
        return None
    if not found.names:
        raise VerifuseError(f"{address.target} declares no elements, classes or properties. Give the file that does.")
    table = Table.of(pl.DataFrame(schema=dict.fromkeys(distinct(found.names), pl.String)), address.target)
    name = name or address.stem.removesuffix(".schema")
    return replace(table, name=name, path=address.path.resolve(), notes=found.notes)
