"""XSD, OWL and JSON Schema files as tables that have a header and no rows."""

import json
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import polars as pl

from verifuse.errors import VerifuseError, needs_extra
from verifuse.tables import Input, Sources, Table, as_inputs, read_bytes, read_sources
from verifuse.tables.address import Address, named
from verifuse.tables.limits import MAX_COLUMNS
from verifuse.tables.markup import local_name, parse_xml

DEEPEST = 30
MAX_STEPS = 100_000
"""References can multiply without adding a column, so following them is bounded too."""
_SCHEMA_WORDS = re.compile(rb'"(\$schema|properties)"')


def read_tables(given: Sources) -> list[Table]:
    """Sources as `read_sources` gives them, among which there may be schema files."""
    if isinstance(given, Mapping):
        return read_sources({name: _schema(item) or item for name, item in given.items()})
    return read_sources([_schema(item) or item for item in as_inputs(given)])


def _schema(given: Input) -> Table | None:
    if not isinstance(given, str | os.PathLike):
        return None
    name, file = named(given) if isinstance(given, str) else (None, os.fspath(given))
    address = Address(file)
    readers = {".xsd": _xsd, ".owl": _ontology, ".rdf": _ontology, ".ttl": _ontology, ".json": _json_schema}
    if address.is_database or address.suffix not in readers or (paths := readers[address.suffix](address)) is None:
        return None
    header = list(dict.fromkeys(islice(paths, MAX_COLUMNS + 1)))
    if not header:
        raise VerifuseError(f"{file} declares no elements, classes or properties. Give the file that does.")
    table = Table.of(pl.DataFrame(schema=dict.fromkeys(header, pl.String)), file)
    return replace(table, name=name or address.stem.removesuffix(".schema"), path=address.path.resolve())


def _xsd(address: Address) -> Iterable[str]:
    """Each element and attribute by its dotted path. Only files in the schema's own folder are included."""
    with needs_extra("schemas", "Reading an XSD file"):
        import xmlschema

    def paths(element: Any, above: str, types: tuple[Any, ...]) -> Iterator[str]:
        yield (path := above + element.local_name)
        if element.type not in types and len(types) < DEEPEST:
            for child in element.iterchildren():
                if child.local_name:
                    yield from paths(child, f"{path}.", (*types, element.type))
            yield from (f"{path}.{local_name(name)}" for name in element.attributes if name)

    parse_xml(read_bytes(address), address.target)
    try:
        with warnings.catch_warnings(action="ignore"):
            schema = xmlschema.XMLSchema(
                str(address.path.resolve()), validation="lax", allow="sandbox", defuse="always"
            )
    except (xmlschema.XMLSchemaException, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise VerifuseError(
            f"{address.target} cannot be read as an XSD: {cause} Put the files that it includes in its folder."
        ) from None
    return (path for root in schema.root_elements for path in paths(root, "", ()))


def _ontology(address: Address) -> Iterable[str]:
    """The local names of the classes and properties."""
    with needs_extra("schemas", "Reading an ontology"):
        from rdflib import OWL, RDF, RDFS, Graph, URIRef

    data = read_bytes(address)
    is_xml = address.suffix != ".ttl" and not re.search(rb"(?im)^@?prefix\s", data)
    if is_xml:
        parse_xml(data, address.target)
    try:
        graph = Graph().parse(data=data, format="xml" if is_xml else "turtle")
    except Exception as error:  # rdflib's parsers share no base class
        raise VerifuseError(f"{address.target} is not RDF/XML or Turtle: {error}. Save it as one of them.") from None
    kinds = [OWL.Class, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.FunctionalProperty, RDFS.Class, RDF.Property]
    kinds += [OWL.InverseFunctionalProperty, OWL.TransitiveProperty, OWL.SymmetricProperty]
    declared = (item for kind in kinds for item in graph.subjects(RDF.type, kind) if isinstance(item, URIRef))
    return sorted({local_name(item) for item in declared if item not in (OWL.Thing, OWL.Nothing)} - {""})


def _json_schema(address: Address) -> Iterable[str] | None:
    """Each property by its dotted path, or None if the file holds data. References to other files are not followed."""
    data = read_bytes(address)
    try:
        root = json.loads(data) if _SCHEMA_WORDS.search(data) else None
    except (ValueError, RecursionError):
        return None  # the reader of data names the fault
    if not isinstance(root, dict):
        return None
    declared = "json-schema.org" in str(root.get("$schema"))
    return _properties(root, address) if declared or (root.get("type") == "object" and "properties" in root) else None


def _properties(root: dict[str, Any], address: Address) -> Iterator[str]:
    steps = 0

    def paths(node: Any, above: str, trail: tuple[int, ...]) -> Iterator[str]:
        nonlocal steps
        if (steps := steps + 1) > MAX_STEPS:
            raise VerifuseError(f"{address.target} unfolds past the limit of {MAX_STEPS:,} parts. Give a part of it.")
        if id(node) in trail or len(trail) > 3 * DEEPEST:
            return
        trail, parts = (*trail, id(node)), node if isinstance(node, list) else []
        if isinstance(node, dict):
            properties = node.get("properties")
            for name, child in properties.items() if isinstance(properties, dict) else ():
                yield (path := above + name.encode(errors="replace").decode())
                yield from paths(child, f"{path}.", trail)
            parts = [_referred(root, node), *(node.get(word) for word in ("items", "allOf", "anyOf", "oneOf"))]
        for part in filter(None, parts):
            yield from paths(part, above, trail)

    return paths(root, "", ())


def _referred(root: dict[str, Any], node: dict[str, Any]) -> Any:
    file, *steps = str(node.get("$ref")).split("/")
    target: Any = root if file == "#" else None
    for step in steps:
        target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
    return target
