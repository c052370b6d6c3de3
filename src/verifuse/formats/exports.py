"""Matches as SSSOM/TSV and Alignment API files. A column's IRI is `urn:verifuse:SOURCE#COLUMN`."""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from urllib.parse import quote

import polars as pl

from verifuse.arguments import one_of
from verifuse.feedback import PAIR

BASE = "urn:verifuse:"
SET_BASE = "https://w3id.org/sssom/mappings/"
"""Where SSSOM's own tools put the sets that have no address. They take a URN for a CURIE with an unknown prefix."""
SSSOM_HEADER = "subject_id predicate_id predicate_modifier object_id mapping_justification confidence"
ALIGNMENT = """<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
         xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<Alignment>
  <xml>yes</xml>
  <level>0</level>
  <type>**</type>
  <onto1><Ontology rdf:about="{one}"/></onto1>
  <onto2><Ontology rdf:about="{other}"/></onto2>
{cells}</Alignment>
</rdf:RDF>
"""
CELL = """  <map><Cell>
    <entity1 rdf:resource="{one}"/>
    <entity2 rdf:resource="{other}"/>
    <relation>=</relation>
    <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{probability:.4f}</measure>
  </Cell></map>
"""


def export(matches: pl.DataFrame, formats: Iterable[str]) -> dict[str, str]:
    """Files by name, from PAIR, `match`, `probability` and `checked`."""
    writers = {"sssom": _sssom, "alignment": _alignments}
    files: dict[str, str] = {}
    for name in formats:
        one_of("export", name, writers)
        files |= writers[name](matches)
    return files


def _sssom(matches: pl.DataFrame) -> dict[str, str]:
    """The matches, and the pairs that were checked and are none."""
    said = matches.filter(pl.col("match") | pl.col("checked"))
    prefixes = _short_names([*matches["left_source"], *matches["right_source"]])
    rows = [SSSOM_HEADER.split()]
    for one, left, other, right, match, probability, checked in said[[*PAIR, "match", "probability", "checked"]].rows():
        ends = f"{prefixes[one]}:{_encoded(left)}", f"{prefixes[other]}:{_encoded(right)}"
        reason = "semapv:ManualMappingCuration" if checked else "semapv:CompositeMatching"
        confidence = probability if match else 1 - probability
        rows.append([ends[0], "skos:exactMatch", "" if match else "Not", ends[1], reason, f"{confidence:.4f}"])
    table = "".join("\t".join(row) + "\n" for row in rows)
    about = [
        "curie_map:",
        *(f'  {prefix}: "{BASE}{_encoded(source)}#"' for source, prefix in prefixes.items()),
        f"mapping_set_id: {SET_BASE}verifuse-{blake2b(table.encode(), digest_size=8).hexdigest()}",
        "license: https://w3id.org/sssom/license/unspecified",
        "mapping_tool: verifuse",
    ]
    return {"matches.sssom.tsv": "".join(f"#{line}\n" for line in about) + table}


def _alignments(matches: pl.DataFrame) -> dict[str, str]:
    """One file for each two sources that have matches."""
    names = _short_names([*matches["left_source"], *matches["right_source"]])
    files = {}
    for sources, pairs in matches.filter("match").group_by("left_source", "right_source", maintain_order=True):
        one, other = (BASE + _encoded(str(source)) for source in sources)
        cells = "".join(
            CELL.format(one=f"{one}#{_encoded(left)}", other=f"{other}#{_encoded(right)}", probability=probability)
            for left, right, probability in pairs[["left", "right", "probability"]].rows()
        )
        name = "-".join(names[str(source)] for source in sources)
        files[f"alignment-{name}.rdf"] = ALIGNMENT.format(one=one, other=other, cells=cells)
    return files


def _encoded(name: str) -> str:
    return quote(name, safe="")


def _short_names(sources: Sequence[str]) -> dict[str, str]:
    """For each source, a distinct word that is safe as a prefix and in a file's name."""
    names = {}
    taken = {"linkml", "owl", "rdf", "rdfs", "semapv", "skos", "sssom", "xsd"}
    for source in sorted(set(sources)):
        name = re.sub(r"^(?![A-Za-z])|\W", "_", source, flags=re.ASCII)[:60]
        while name.lower() in taken:
            name += "_"
        names[source] = name
        taken.add(name.lower())
    return names
