import json

import pytest

from verifuse import VerifuseError
from verifuse.formats.schemas import read_tables

SCHEMA = '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:p="urn:parts" {}>{}</xs:schema>'
PARTY = '<xs:element name="Party"><xs:complexType><xs:attribute name="city"/></xs:complexType></xs:element>'


def header(path):
    return read_tables(path)[0].frame.columns


@pytest.fixture(params=["xsd", "json"])
def invoice(request, write, tmp_path):
    """Writes `main/invoice`, which takes its Party from a location, and `common/parts`, which declares it."""
    (tmp_path / "main").mkdir()
    (tmp_path / "common").mkdir()
    write("common/parts.xsd", SCHEMA.format('targetNamespace="urn:parts"', PARTY))
    write("common/parts.json", '{"$defs": {"party": {"$ref": "#/$defs/place"}, "place": {"properties": {"city": {}}}}}')

    def invoice(location):
        location = f"{location}.{request.param}"
        if request.param == "json":
            party = {"properties": {"Party": {"$ref": f"{location}#/$defs/party"}}}
            return write("main/invoice.json", json.dumps({"type": "object", "properties": {"Invoice": party}}))
        body = f"""<xs:import namespace="urn:parts" schemaLocation="{location}"/><xs:element name="Invoice">
            <xs:complexType><xs:sequence><xs:element ref="p:Party"/></xs:sequence></xs:complexType></xs:element>"""
        return write("main/invoice.xsd", SCHEMA.format("", body))

    return invoice


def test_imports_from_outside_the_folder_are_named_until_the_user_allows_them(invoice, tmp_path):
    path = invoice("../common/parts")
    with pytest.raises(VerifuseError, match=rf"imports '../common/parts.* from outside .*#imports={tmp_path}'"):
        header(path)
    assert header(f"{path}#imports={tmp_path}") == ["Invoice", "Invoice.Party", "Invoice.Party.city"]


@pytest.mark.parametrize("location", ["parts", "https://schemas.invalid/v2/parts"])
def test_missing_imports_are_named_and_a_copy_in_the_folder_serves(invoice, tmp_path, location):
    path = invoice(location)
    with pytest.raises(VerifuseError, match=f"imports '{location}.*lacks"):
        header(path)
    assert header(f"{path}#imports={tmp_path / 'common'}")[-1] == "Invoice.Party.city"


@pytest.mark.parametrize("part", ['ref="p:Party"', 'name="to" type="p:Party"'])
def test_a_part_that_nothing_declares_is_named(write, part):
    body = f"""<xs:import namespace="urn:parts"/><xs:element name="Invoice">
        <xs:complexType><xs:sequence><xs:element {part}/></xs:sequence></xs:complexType></xs:element>"""
    with pytest.raises(VerifuseError, match=r"lacks a part .*Party"):
        header(write("a.xsd", SCHEMA.format("", body)))


def test_a_tree_with_too_many_paths_is_cut_at_a_level_and_says_so(write):
    def level(number):
        kind = f"t{number + 1}" if number < 6 else "xs:string"
        children = "".join(f'<xs:element name="e{n}" type="{kind}"/>' for n in range(8))
        return f'<xs:complexType name="t{number}"><xs:sequence>{children}</xs:sequence></xs:complexType>'

    path = write("a.xsd", SCHEMA.format("", '<xs:element name="Root" type="t0"/>' + "".join(map(level, range(7)))))
    [table] = read_tables(path)
    assert table.frame.width == 1 + 8 + 8**2 + 8**3
    assert "#depth=5" in table.notes[0].reason
    assert len(header(f"{path}#depth=2")) == 9
