"""Reading matches in other tools' forms: SSSOM/TSV, the Alignment API's RDF/XML, and Valentine's results."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, TypeAlias
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR
from verifuse.formats.exports import BASE
from verifuse.phrases import count
from verifuse.tables import Input, Inputs, Note, Table, as_inputs, read_bytes, read_text
from verifuse.tables.address import Address
from verifuse.tables.file_formats.delimited import read_delimited
from verifuse.tables.markup import local_name, parse_xml
from verifuse.tables.names import fold

Mappings: TypeAlias = Inputs | Mapping[Any, float]
Row: TypeAlias = tuple[str | None, ...]

SAME = ("skos:exactMatch", "owl:equivalentClass", "owl:equivalentProperty", "owl:sameAs")
METADATA_LENGTH = 1 << 20
_ENDS = ("subjectid", "objectid")
_SSSOM_HEADER = re.compile(r'(?im)^(?!"?#)(?=.*\bpredicate.id\b).*\b(subject|object).id\b')
_OTHER_RELATION = "of another relation than equivalence"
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
    table = None
    if address.suffix in (".rdf", ".xml"):
        table = _alignment(parse_xml(read_bytes(address), address.target), address.target)
    elif address.suffix == ".tsv" or ".sssom" in address.path.name:
        table = _sssom(address)
    if table is None:
        return given
    return replace(table, name=address.stem, path=address.path.resolve())


def _table(rows: Sequence[Row], origin: str, lines: Sequence[int] | None = None) -> Table:
    frame = pl.DataFrame(rows, schema=dict.fromkeys([*PAIR, "score", "label"], pl.String), orient="row")
    return Table.of(frame, origin, rows=1 if lines is None else pl.Series(lines, dtype=pl.UInt32))


def _notes(skipped: Counter[str], origin: str) -> list[Note]:
    return [Note(origin, None, None, f"set aside {count(n, 'mapping')} {why}") for why, n in skipped.items()]


def _valentine(pair: Any, score: float) -> Row:
    """Valentine names a pair by four texts; before its version 1, by two pairs of texts."""
    given = pair if isinstance(pair, tuple) else ()
    ends = [part for end in given for part in (end if isinstance(end, tuple) else [end])]
    if len(ends) != len(PAIR):
        raise VerifuseError(f"A matcher's result is keyed by (table, column, table, column), not by {pair!r}.")
    return (*map(str, ends), str(score), "yes")


def _alignment(root: Element, origin: str) -> Table:
    """Tags are known by their local names, since files spell the namespace in two ways."""
    if not any(local_name(element.tag) == "Alignment" for element in root.iter()):
        raise VerifuseError(f"{origin} has no Alignment element. Give a file in the Alignment API's format.")
    cells = (element for element in root.iter() if local_name(element.tag) == "Cell")
    rows: list[Row] = []
    skipped = Counter[str]()
    for number, cell in enumerate(cells, 1):
        parts = {local_name(part.tag): next(iter(part.attrib.values()), None) for part in cell}
        texts = {local_name(part.tag): (part.text or "").strip() for part in cell}
        one, other = parts.get("entity1"), parts.get("entity2")
        if not one or not other:
            raise VerifuseError(f"{origin}: Cell {number} lacks entity1 or entity2. Give each as an rdf:resource.")
        if texts.get("relation", "=") in ("=", "Equivalence"):
            rows.append((*_item(one), *_item(other), texts.get("measure") or "1", "yes"))
        else:
            skipped[_OTHER_RELATION] += 1
    return _table(rows, origin).noting(*_notes(skipped, origin))


def _item(iri: str) -> tuple[str, str]:
    """The source and the column that an IRI names."""
    space = iri.removesuffix(column := local_name(iri)).rstrip("#/")
    source = space.removeprefix(BASE) if space.startswith(BASE) else PurePosixPath(space).stem
    return unquote(source), unquote(column)


def _sssom(address: Address) -> Table | None:
    """The metadata, in comments above the table, tells which source each prefix stands for."""
    text = re.sub(r"\r(?!\n)", "\n", read_text(address.text))
    if (header := _SSSOM_HEADER.search(text, 0, METADATA_LENGTH)) is None:
        return None
    sources = {prefix: unquote(source) for prefix, source in _PREFIX.findall(text)}
    above, comments = re.subn(r'(?m)^"?#.*\n', "", text[: header.start()])
    data = (above + text[header.start() :]).encode()
    given = read_delimited(data, replace(address, hints={**address.hints, "encoding": "utf-8"}))
    given = replace(given, places=given.places.with_columns(pl.col("row") + comments))
    rows: list[Row] = []
    places = []
    skipped = Counter[str]()
    for index, cells in enumerate(given.frame.iter_rows(named=True)):
        row = {fold(name): cell.strip() for name, cell in cells.items() if cell}
        if why := _why_skipped(row):
            skipped[why] += 1
            continue
        if not all(re.fullmatch(r"[^:]+:.+", row.get(name, "")) for name in _ENDS):
            raise VerifuseError(
                f"{given.where(index)}: subject_id and object_id must each be prefix:name. Mend that row."
            )
        left, right = (_curie(row[name], sources) for name in _ENDS)
        is_denied = row.get("predicatemodifier", "").lower() == "not"
        rows.append((*left, *right, *(("0", "no") if is_denied else (row.get("confidence", "1"), "yes"))))
        places.append(given.places["row"][index])
    notes = (note._replace(row=note.row and note.row + comments) for note in given.notes)
    return _table(rows, given.origin, places).noting(*notes, *_notes(skipped, given.origin))


def _why_skipped(row: Mapping[str, str]) -> str | None:
    """The row's filled cells are given by their folded names."""
    if any("literal" in row.get(f"{side}type", "").lower() for side in ("subject", "object")):
        return "of a literal, which is no column"
    if "sssom:NoTermFound" in map(row.get, _ENDS):
        return "that found no partner"
    return _OTHER_RELATION if row.get("predicateid", "").lower() not in map(str.lower, SAME) else None


def _curie(curie: str, sources: Mapping[str, str]) -> tuple[str, str]:
    """The source and the column that `prefix:name` names."""
    prefix, _, name = curie.partition(":")
    return _item(curie) if name.startswith("//") else (sources.get(prefix, prefix), unquote(name))
