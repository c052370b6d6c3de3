"""XML Schema: each element and attribute by its dotted path."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from verifuse.errors import VerifuseError, needs_extra
from verifuse.formats.schemas.imports import Imports
from verifuse.formats.schemas.paths import SchemaColumns, unfold
from verifuse.tables import read_bytes
from verifuse.tables.address import Address
from verifuse.tables.markup import local_name, parse_xml

_IMPORTING = ("import", "include", "redefine", "override")
_UNDECLARED = ("unknown element", "unknown type", "unknown attribute", "missing group", "missing base type", "global ")
_BUILT_IN = ("http://www.w3.org/", "http://schemas.xmlsoap.org/")
"""The library has its own copies of these namespaces' common schemas."""


def read_xsd(address: Address) -> SchemaColumns:
    with needs_extra("schemas", "Reading an XSD file"):
        import xmlschema

    try:
        copies = _check_imports(address)
        with warnings.catch_warnings(action="ignore"):
            schema = xmlschema.XMLSchema(
                str(address.path.resolve()), validation="lax", allow="local", defuse="always", uri_mapper=copies
            )
    except (xmlschema.XMLSchemaException, RecursionError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise VerifuseError(f"{address.target} cannot be read as an XSD: {cause} Mend it there.") from None
    for fault in (each.message for each in schema.maps.all_errors):
        if fault.startswith(_UNDECLARED):
            raise VerifuseError(
                f"{address.target} lacks a part ({fault}). Import the file that declares it, by schemaLocation."
            )
    return unfold(
        lambda depth: (path for root in schema.root_elements for path in _paths(root, "", (), depth)), address
    )


def _check_imports(address: Address) -> dict[str, str]:
    """Refuse imports that cannot be followed. For each location that has a copy in the folder, give the copy's URL."""
    imports = Imports(address)
    copies: dict[str, str] = {}
    files: list[Path] = [address.path.resolve()]
    for number, file in enumerate(files):  # the list grows
        root = parse_xml(read_bytes(file if number else address), str(file) if number else address.target)
        for part in root:
            location = part.get("schemaLocation", "").strip()
            if local_name(part.tag) not in _IMPORTING or not location:
                continue
            found = imports.find(location, file, is_needed=not part.get("namespace", "").startswith(_BUILT_IN))
            if found and found != (beside := (file.parent / location).resolve()):
                copies |= dict.fromkeys([location, beside.as_uri()], found.as_uri())
            if found and found not in files:
                files.append(found)
    imports.refuse_unfound()
    return copies


def _paths(element: Any, above: str, types: tuple[Any, ...], depth: int) -> Iterator[str]:
    """A type is not unfolded again inside itself."""
    yield (path := above + element.local_name)
    if element.type not in types and depth > 1:
        for child in element.iterchildren():
            if child.local_name:
                yield from _paths(child, f"{path}.", (*types, element.type), depth - 1)
        yield from (f"{path}.{local_name(name)}" for name in element.attributes if name)
