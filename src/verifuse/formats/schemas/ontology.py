"""OWL and RDF Schema: the local names of the classes and properties."""

import re

from verifuse.errors import VerifuseError, needs_extra
from verifuse.formats.schemas.paths import SchemaColumns
from verifuse.phrases import listed
from verifuse.tables import Note, read_bytes
from verifuse.tables.address import Address
from verifuse.tables.markup import local_name, parse_xml


def read_ontology(address: Address) -> SchemaColumns:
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
    names = sorted({local_name(item) for item in declared if item not in (OWL.Thing, OWL.Nothing)} - {""})
    imported = sorted(map(str, graph.objects(None, OWL.imports)))
    reason = f"the ontologies that it imports are no part of it, and can be given as sources: {listed(imported)}"
    return SchemaColumns(names, [Note(address.target, None, None, reason)] if imported else [])
