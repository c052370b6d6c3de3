"""Imports run one way, and private names stay in their modules."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/verifuse"


def layers():
    """The layout table of the contributors' page, from the top down."""
    page = (ROOT / "docs/contributing.md").read_text(encoding="utf-8")
    return re.findall(r"^\| `(\w+)(?:/|\.py)` \|", page, re.MULTILINE)


def modules():
    """The source of each module, by its dotted name within the package."""
    return {
        ".".join(file.relative_to(PACKAGE).with_suffix("").parts): file.read_text(encoding="utf-8")
        for file in PACKAGE.rglob("*.py")
        if file != PACKAGE / "__init__.py"
    }


def imports(source):
    """The dotted name of all that a source imports from the package, also inside functions."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "Imports are absolute."
            above = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (above + alias.name for alias in node.names)
            yield from (name.removeprefix("verifuse.") for name in names if re.match(r"verifuse\b", name))


def upward(module, source):
    """What a module imports from the layers above its own. The public functions are the commands."""
    order = layers()
    above = order[: order.index(module.partition(".")[0])]
    tops = (name.partition(".")[0] for name in imports(source))
    return sorted({top if top in order else "commands" for top in tops}.intersection(above))


def test_the_layout_table_names_every_layer_once():
    assert sorted(layers()) == sorted({name.partition(".")[0] for name in modules()})


def test_no_layer_imports_one_above_it():
    assert {name: found for name, source in modules().items() if (found := upward(name, source))} == {}


def test_no_modules_import_each_other():
    sources = modules()
    needs = {
        module: {each for name in imports(source) for each in (name, name.rpartition(".")[0]) if each in sources}
        for module, source in sources.items()
    }
    assert set(TopologicalSorter(needs).static_order()) == set(sources)


def test_no_two_classes_have_one_name():
    names = Counter(re.findall(r"^class (\w+)", "\n".join(modules().values()), re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_private_name_is_imported():
    assert [(module, name) for module, source in modules().items() for name in imports(source) if "._" in name] == []


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("from verifuse.errors import VerifuseError", []),
        ("import verifuse.report.page", ["report"]),
        ("from verifuse import runs", ["runs"]),
        ("from verifuse import fuse", ["commands"]),
        ("import verifuse", ["commands"]),
        ("def late():\n    from verifuse.web.desk import Desk", ["web"]),
    ],
)
def test_an_upward_import_is_noticed(source, found):
    assert upward("tables.table", source) == found
