"""The manual is complete and true: its examples run, its links resolve and its reference is current.

A page's blocks run from top to bottom, in one folder and one namespace:
- python is run, as a doctest if it has `>>>` lines;
- a block below a line that ends like "`shop.csv`:" is written to that file, if it is of a language in FILES;
- console runs its `$ ` lines and compares the output shown, in which `...` stands for anything;
- sh, like everything else, is not run.
"""

import doctest
import os
import re
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer
from markdown_it import MarkdownIt

import verifuse
from verifuse.cli import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FILES = {"csv", "tsv", "json", "text", "toml"}
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PROGRAM = typer.main.get_command(app)
WITH_EXAMPLES = sorted(
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for file in ROOT.glob("src/**/*.py")
    if ">>> " in file.read_text(encoding="utf-8")
)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture(autouse=True)
def as_a_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "120")


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def run_page(page):
    namespace, above = {"__name__": "__main__"}, ""
    for token in parse(page):
        if token.type == "fence":
            run_block(token.info.strip(), "\n" * (token.map[0] + 1) + token.content, above, namespace, page)
        above = token.content or above


def run_block(language, text, above, namespace, page):
    """`text` begins with blank lines, so that a failure gives the line's number in the page."""
    if language in FILES and (named := re.search(r"`([\w./-]+\.\w+)`:$", above)):
        Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
        Path(named[1]).write_text(text.lstrip("\n"), encoding="utf-8")
    elif language == "console":
        for example in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            run_command(*example.split("\n", 1))
    elif language == "python" and ">>> " in text:
        test = doctest.DocTestParser().get_doctest(text, namespace, page.name, str(page), 0)
        assert not doctest.DocTestRunner(optionflags=LOOSELY).run(test, clear_globs=False).failed
        namespace.update(test.globs)
    elif language == "python":
        exec(compile(text, page, "exec"), namespace)


def run_command(command, shown):
    done = subprocess.run(
        command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", timeout=120
    )
    problem = f"$ {command}\n{done.stdout}"
    assert "Traceback" not in done.stdout, problem
    if shown.replace("...", "").strip():
        assert doctest.OutputChecker().check_output(shown.strip(), done.stdout.strip(), LOOSELY), problem
    else:
        assert done.returncode == 0, problem


def anchors(page):
    tokens = parse(page)
    headings = [tokens[number + 1].content for number, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    tokens = [each for token in parse(page) for each in [token, *(token.children or ())]]
    links = [token.attrs.get("href") or token.attrs.get("src") for token in tokens]
    links += [
        link for token in tokens if "html" in token.type for link in re.findall(r'(?:href|src)="(.*?)"', token.content)
    ]
    for link in filter(None, links):
        file, _, anchor = unquote(link).partition("#")
        target = page.parent / file if file else page
        if ":" not in file and not (target.exists() and (not anchor or anchor in anchors(target))):
            yield link


@every_page
def test_examples_run(page):
    run_page(page)


@every_page
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples_run(module):
    failed, attempted = doctest.testmod(import_module(module), optionflags=LOOSELY)
    assert attempted and not failed


def test_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "Run: make docs"


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_command_has_help_and_is_in_the_manual(name):
    command = PROGRAM.commands[name]
    assert command.help
    assert [each.name for each in [*PROGRAM.params, *command.params] if not each.help] == []
    written = "".join(page.read_text(encoding="utf-8") for page in PAGES if page.name != "reference.md")
    assert f"verifuse {name}" in written, f"No page but the reference shows 'verifuse {name}'"


def test_each_command_but_demo_is_a_documented_function():
    functions = set(verifuse.__all__) - {"VerifuseError", "Lookup"}
    assert functions == set(PROGRAM.commands) - {"demo"}
    assert [name for name in functions if not getattr(verifuse, name).__doc__] == []


def test_a_wrong_page_is_noticed(write):
    page = "# A title\n\nSave `a.csv`:\n\n```csv\nx,y\n1,2\n```\n\n```console\n$ cat a.csv\nx,...\n{}\n```\n"
    run_page(write("right.md", page.format("1,2")))
    for wrong in (page.format("1,3"), "```console\n$ false\n```", "```python\n>>> 1 + 1\n3\n```"):
        with pytest.raises(AssertionError):
            run_page(write("wrong.md", wrong))
    links = write("links.md", "[a](right.md#a-title) [b](right.md#other) ![c](gone.png) [d](https://example.org)")
    assert list(broken_links(links)) == ["right.md#other", "gone.png"]
