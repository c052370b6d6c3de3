"""Reading matches in other tools' forms: SSSOM/TSV, the Alignment API's RDF/XML, and Valentine's results."""

import csv
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, TypeAlias
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR
from verifuse.formats.exports import BASE
from verifuse.tables import Input, Inputs, Table, as_inputs, read_bytes, read_text
from verifuse.tables.address import Address
from verifuse.tables.markup import local_name, parse_xml

Mappings: TypeAlias = Inputs | Mapping[Any, float]
Row: TypeAlias = tuple[str | None, ...]

SAME = ("skos:exactMatch", "owl:equivalentClass", "owl:equivalentProperty", "owl:sameAs")
_PREFIX = re.compile(rf"""^#\s+([\w.-]+):\s*["']?{BASE}([^#\s]*)#""", re.MULTILINE)


def read_mappings(given: Mappings) -> list[Input]:
    """Turn the mappings among these inputs into tables of PAIR, `score` and `label`. Other inputs pass through."""
    return [_read(item) for item in as_inputs(given)]


def _read(given: Input | Mapping[Any, float]) -> Input:
    if isinstance(given, Mapping):
        return _table([_valentine(pair, score) for pair, score in given.items()], "the matcher's results")
    if not isinstance(given, str | os.PathLike):
        return given
    address = Address.parse(given)
    if address.suffix in (".rdf", ".xml"):
        table = _table(list(_alignment(parse_xml(read_bytes(address), address.target), address.target)), address.target)
    elif address.suffix == ".tsv" and "predicate_id" in (text := read_text(address.path)):
        table = _sssom(text, address.target)
    else:
        return given
    return replace(table, name=address.stem, path=address.path.resolve())


def _table(rows: Sequence[Row], origin: str, lines: Sequence[int] | None = None) -> Table:
    frame = pl.DataFrame(rows, schema=dict.fromkeys([*PAIR, "score", "label"], pl.String), orient="row")
    return Table.of(frame, origin, rows=1 if lines is None else pl.Series(lines, dtype=pl.UInt32))


def _valentine(pair: Any, score: float) -> Row:
    """Valentine names a pair by four texts; before its version 1, by two pairs of texts."""
    given = pair if isinstance(pair, tuple) else ()
    ends = [part for end in given for part in (end if isinstance(end, tuple) else [end])]
    if len(ends) != len(PAIR):
        raise VerifuseError(f"A matcher's result is keyed by (table, column, table, column), not by {pair!r}.")
    return (*map(str, ends), str(score), "yes")


def _alignment(root: Element, origin: str) -> Iterator[Row]:
    """Tags are known by their local names, since files spell the namespace in two ways."""
    if not any(local_name(element.tag) == "Alignment" for element in root.iter()):
        raise VerifuseError(f"{origin} has no Alignment element. Give a file in the Alignment API's format.")
    cells = (element for element in root.iter() if local_name(element.tag) == "Cell")
    for number, cell in enumerate(cells, 1):
        parts = {local_name(part.tag): next(iter(part.attrib.values()), None) for part in cell}
        texts = {local_name(part.tag): (part.text or "").strip() for part in cell}
        one, other = parts.get("entity1"), parts.get("entity2")
        if not one or not other:
            raise VerifuseError(f"{origin}: Cell {number} lacks entity1 or entity2. Give each as an rdf:resource.")
        if texts.get("relation", "=") == "=":
            yield (*_item(one), *_item(other), texts.get("measure") or "1", "yes")


def _item(iri: str) -> tuple[str, str]:
    """The source and the column that an IRI names."""
    space = iri.removesuffix(column := local_name(iri)).rstrip("#/")
    source = space.removeprefix(BASE) if space.startswith(BASE) else PurePosixPath(space).stem
    return unquote(source), unquote(column)


def _sssom(text: str, origin: str) -> Table:
    sources = {prefix: unquote(source) for prefix, source in _PREFIX.findall(text)}
    lines = io.StringIO(text, newline=None).readlines()
    start = next((number for number, line in enumerate(lines) if line.strip() and line[0] != "#"), 0)
    reader, rows, places = csv.DictReader(lines[start:], delimiter="\t", restval=""), [], []
    try:
        for row in reader:
            ends = [row.get(name, "").strip() for name in ("subject_id", "object_id")]
            if row.get("predicate_id") not in SAME or "sssom:NoTermFound" in ends:
                continue
            if not all(re.fullmatch(r"[^:]+:.+", end) for end in ends):
                raise csv.Error("subject_id and object_id must each be prefix:name")
            curies = (end.split(":", 1) for end in ends)
            left, right = ((sources.get(prefix, prefix), unquote(name)) for prefix, name in curies)
            said = ("0", "no") if row.get("predicate_modifier") == "Not" else (row.get("confidence") or "1", "yes")
            rows.append((*left, *right, *said))
            places.append(start + reader.line_num)
    except csv.Error as error:
        raise VerifuseError(f"{origin}, row {start + reader.reader.line_num}: {error}. Mend that row.") from None
    return _table(rows, origin, places)
