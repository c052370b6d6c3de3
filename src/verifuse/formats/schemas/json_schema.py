"""JSON Schema: each property by its dotted path."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from verifuse.errors import VerifuseError
from verifuse.formats.schemas.imports import Imports
from verifuse.formats.schemas.paths import DEEPEST, SchemaColumns, unfold
from verifuse.tables import read_bytes
from verifuse.tables.address import Address

MAX_STEPS = 100_000
"""References can multiply without adding a column, so following them is bounded too."""
_SCHEMA_WORDS = re.compile(rb'"(\$schema|properties)"')
_SAME_LEVEL = ("items", "prefixItems", "allOf", "anyOf", "oneOf", "then", "else")
"""The keywords whose subschemas add properties at the path where they stand."""


def read_json_schema(address: Address) -> SchemaColumns | None:
    """None if the file holds data."""
    data = read_bytes(address)
    try:
        root = json.loads(data) if _SCHEMA_WORDS.search(data) else None
    except (ValueError, RecursionError):
        return None  # the reader of data names the fault
    if not isinstance(root, dict):
        return None
    is_declared = "json-schema.org" in str(root.get("$schema"))
    if not is_declared and not (root.get("type") == "object" and "properties" in root):
        return None
    documents = _Documents(address, root)
    columns = unfold(documents.paths, address)
    documents.imports.refuse_unfound()
    return columns


class _Documents:
    """A schema and the files that it refers to."""

    def __init__(self, address: Address, root: dict[str, Any]) -> None:
        self.address = address
        self.imports = Imports(address)
        self.first = address.path.resolve()
        self.roots: dict[Path, Any] = {self.first: root}
        self.targets: dict[tuple[str, Path], tuple[Any, Path]] = {}
        self.steps = 0

    def paths(self, depth: int) -> Iterator[str]:
        self.steps = 0
        return self._paths(self.roots[self.first], self.first, "", (), depth)

    def _paths(self, node: Any, file: Path, above: str, trail: tuple[int, ...], depth: int) -> Iterator[str]:
        """`trail` holds the nodes above, none of which is unfolded again inside itself."""
        if not node or not depth or id(node) in trail or len(trail) > 3 * DEEPEST:
            return
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise VerifuseError(
                f"{self.address.target} unfolds past the limit of {MAX_STEPS:,} parts. Give a part of it."
            )
        trail = (*trail, id(node))
        parts = node if isinstance(node, list) else []
        if isinstance(node, dict):
            properties = node.get("properties")
            for name, child in properties.items() if isinstance(properties, dict) else ():
                yield (path := above + name.encode(errors="replace").decode())
                yield from self._paths(child, file, f"{path}.", trail, depth - 1)
            if isinstance(reference := node.get("$ref"), str):
                if (reference, file) not in self.targets:
                    self.targets[reference, file] = self._target(reference, file)
                yield from self._paths(*self.targets[reference, file], above, trail, depth)
            parts = [node.get(word) for word in _SAME_LEVEL]
        for part in parts:
            yield from self._paths(part, file, above, trail, depth)

    def _target(self, reference: str, file: Path) -> tuple[Any, Path]:
        """What a reference names, by an id, an anchor or a JSON Pointer, and the file that holds it."""
        location, _, fragment = reference.partition("#")
        target = _identified(self.roots[file], location) if location else self.roots[file]
        if target is None:
            if (found := self.imports.find(location, file)) is None:
                return None, file
            file = found
            target = self._root(file)
        if fragment and not fragment.startswith("/"):
            target = _identified(target, f"#{fragment}")
        for step in fragment.split("/")[1:]:
            children = {str(n): item for n, item in enumerate(target)} if isinstance(target, list) else target
            target = (
                children.get(unquote(step).replace("~1", "/").replace("~0", "~"))
                if isinstance(children, dict)
                else None
            )
        if target is None:
            raise VerifuseError(f"{self.address.target} refers to {reference!r}, which is not there. Mend that $ref.")
        return target, file

    def _root(self, file: Path) -> Any:
        if file not in self.roots:
            try:
                self.roots[file] = json.loads(read_bytes(file))
            except (ValueError, RecursionError):
                raise VerifuseError(f"{self.address.target} refers to {file}, which is not JSON. Mend it.") from None
        return self.roots[file]


def _identified(root: Any, name: str) -> Any:
    """The node with this id or anchor."""
    nodes = [root]
    for node in nodes:  # the list grows
        if isinstance(node, dict):
            if name in (str(node.get("$id", node.get("id"))).removesuffix("#"), f"#{node.get('$anchor')}"):
                return node
            nodes += node.values()
        elif isinstance(node, list):
            nodes += node
    return None
