import contextlib
import json
from collections import namedtuple

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import verifuse
from verifuse import VerifuseError
from verifuse.feedback import PAIR
from verifuse.formats.exports import export
from verifuse.formats.mappings import read_mappings
from verifuse.formats.schemas import read_tables
from verifuse.tables import read

with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

XSD = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{}
  <xs:element name="Order"><xs:complexType>
    <xs:sequence><xs:element name="Part" type="Part"/></xs:sequence><xs:attribute name="date"/>
  </xs:complexType></xs:element>
  <xs:complexType name="Part"><xs:sequence>
    <xs:element name="name" type="xs:string"/><xs:element name="Inner" type="Part" minOccurs="0"/>
  </xs:sequence></xs:complexType>
</xs:schema>"""
OWL = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xml:base="urn:shop"><owl:Class rdf:about="urn:shop#Order"/><owl:ObjectProperty rdf:about="urn:shop#hasPart"/>
</rdf:RDF>"""
ALIGNMENT = """<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
  xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment>
  <map><Cell><entity1 rdf:resource="http://a#alpha"/><entity2 rdf:resource="http://example.org/b.owl#bravo"/>
    <measure rdf:datatype="xsd:float">0.9</measure><relation>=</relation></Cell></map>
  <map><Cell><entity1 rdf:resource="http://a#x"/><entity2 rdf:resource="http://b#y"/><relation>&lt;</relation></Cell></map>
</Alignment></rdf:RDF>"""
SSSOM = """# curie_map:
#   a: http://example.org/a/
subject_id\tpredicate_id\tobject_id\tpredicate_modifier\tconfidence
a:alpha\tskos:exactMatch\tb:bravo\t\t0.9
a:unit%20price\tskos:exactMatch\tb:price\tNot\t
a:x\tskos:broadMatch\tb:y
a:x\tskos:exactMatch\tsssom:NoTermFound
"""


def header(path):
    return read_tables(path)[0].frame.columns


def rows(mapping):
    return read(read_mappings(mapping)).frame.rows()


def test_xsd_gives_paths_and_stops_at_recursion(write):
    paths = ["Order", "Order.Part", "Order.Part.name", "Order.Part.Inner", "Order.date"]
    assert header(write("a.xsd", XSD.format(""))) == paths


def test_ontologies_give_their_classes_and_properties(write):
    assert header(write("a.owl", OWL)) == ["Order", "hasPart"]
    assert header(write("a.ttl", "@prefix owl: <http://www.w3.org/2002/07/owl#> . <urn:x#Bill> a owl:Class .")) == [
        "Bill"
    ]


def test_json_schema_is_told_from_json_data(write):
    part = {"properties": {"name": {}, "parts": {"items": {"$ref": "#/$defs/part"}}}}
    schema = {"type": "object", "properties": {"part": {"$ref": "#/$defs/part"}}, "$defs": {"part": part}}
    assert header(write("a.json", json.dumps(schema))) == ["part", "part.name", "part.parts"]
    assert read_tables(write("b.json", '[{"type": "object", "properties": 3}]'))[0].frame.height == 1


def test_schema_files_and_tables_are_matched_together(write, table):
    result = verifuse.match([f"po={write('a.xsd', XSD.format(''))}", table("order date|colour")])
    assert result.columns.filter(column="Order.date")["merged"].item() == result.columns["merged"][-2]


@pytest.mark.parametrize("name", ["a.xsd", "a.owl", "a.rdf"])
@pytest.mark.parametrize("value", ['"word"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_refused(write, name, value):
    write("secret.txt", "hidden")
    path = write(name, f"<!DOCTYPE x [<!ENTITY e {value}>]><x>&e;</x>")
    with pytest.raises(VerifuseError, match="entities"):
        rows(path) if name == "a.rdf" else header(path)


def test_references_that_multiply_are_refused_quickly(write):
    parts = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"} for _ in range(9)]} for n in range(12)}
    schema = {"type": "object", "properties": {"x": {"$ref": "#/$defs/d0"}}, "$defs": parts | {"d12": {}}}
    with pytest.raises(VerifuseError, match="past the limit"):
        header(write("a.json", json.dumps(schema)))


def test_other_tools_mappings_are_read(write):
    found = ("a", "alpha", "b", "bravo", "0.9", "yes")
    assert rows(write("m.rdf", ALIGNMENT)) == [found]
    assert rows(write("m.sssom.tsv", SSSOM)) == [found, ("a", "unit price", "b", "price", "0", "no")]
    assert rows(write("m.sssom.csv", SSSOM.replace("\t", ";"))) == rows(write("m.tsv", "#\n" * 300 + SSSOM))
    pair = namedtuple("ColumnPair", "source_table source_column target_table target_column")
    assert rows({pair(*found[:4]): 0.9}) == rows({(found[:2], found[2:4]): 0.9}) == [found]


def test_mappings_that_are_about_no_two_columns_are_counted(write):
    content = SSSOM.replace("confidence\n", "confidence\tsubject_type\tsubject_label\n")
    [table] = read_mappings(write("m.tsv", content + "\tskos:exactMatch\tb:price\t\t\trdfs literal\tcost\n" * 2))
    assert table.frame.height == 2
    assert [note.reason for note in table.notes] == [
        "set aside 1 mapping of another relation than equivalence",
        "set aside 1 mapping that found no partner",
        "set aside 2 mappings of a literal, which is no column",
    ]


def test_the_exported_set_has_a_web_address_for_its_id():
    matches = pl.DataFrame([("a", "x", "b", "y")], schema=list(PAIR), orient="row")
    [text] = export(matches.with_columns(match=True, probability=0.75, checked=False), ["sssom"]).values()
    assert "\n#mapping_set_id: https://" in text


def test_mappings_serve_as_candidates_and_as_checks(write, table):
    files = {"a": table("alpha|unit price"), "b": table("bravo|price")}
    checked = verifuse.match(files, checked=write("m.sssom.tsv", SSSOM)).matches
    assert checked.select("left", "match").rows() == [("alpha", True), ("unit price", False)]
    suggested = verifuse.match(files, candidates=write("m.rdf", ALIGNMENT)).matches
    assert suggested.filter("match", left="alpha")["right"].to_list() == ["bravo"]
    with pytest.raises(VerifuseError, match="Name the tables as the matcher did"):
        verifuse.match(files, candidates={("aaa", "alpha", "bbb", "bravo"): 1.0})


def test_a_broken_mapping_names_its_row(write):
    with pytest.raises(VerifuseError, match=r"m\.tsv, row 8: subject_id"):
        rows(write("m.tsv", SSSOM + "alpha\tskos:exactMatch\tb:bravo\n"))


names = st.text(min_size=1, max_size=8).filter(str.isprintable).filter(lambda name: name == name.strip())


@with_files
@given(st.tuples(names, names, names, names), st.sampled_from(["sssom", "alignment"]))
def test_what_is_exported_is_read_back(write, pair, form):
    matches = pl.DataFrame([pair], schema=list(PAIR), orient="row")
    [(name, text)] = export(matches.with_columns(match=True, probability=0.75, checked=False), [form]).items()
    assert rows(write(name, text)) == [(*pair, "0.7500", "yes")]


@with_files
@pytest.mark.parametrize(
    ("name", "text"),
    [("m.rdf", ALIGNMENT), ("m.tsv", SSSOM), ("s.xsd", XSD.format("")), ("s.owl", OWL)],
    ids=lambda each: each[:5],
)
@given(data=st.data())
def test_a_damaged_file_gives_a_table_or_our_own_error(write, name, text, data):
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.text('<>/"=:#%&\t\n\r\0 xé', max_size=4))
    path = write(name, text[:start] + patch + text[start + data.draw(st.integers(0, 30)) :])
    with contextlib.suppress(VerifuseError):
        assert header(path) if name.startswith("s") else rows(path) is not None


words = st.sampled_from(["properties", "items", "allOf", "$ref", "$defs", "x", "", "#", "#/properties/x"])
nodes = st.recursive(
    words | st.none() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=12
)


@with_files
@given(nodes)
def test_any_json_schema_gives_a_header_or_our_own_error(write, node):
    with contextlib.suppress(VerifuseError):
        assert header(write("s.json", json.dumps({"type": "object", "properties": node})))
