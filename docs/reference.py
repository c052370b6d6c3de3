"""Writes reference.md from the command line's help and the public functions' source. Run it with `make docs`."""

import ast
import inspect
import re
import typing
from collections.abc import Iterator
from pathlib import Path

import typer

import verifuse
from verifuse.cli import app
from verifuse.results import Result

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """\
# Reference

<!-- Written by `make docs`. Edit the help texts and the docstrings instead. -->

A command exits with 2 and one message on input that it cannot use, and its function raises `verifuse.VerifuseError`.
The functions take paths, pandas frames or Polars frames. They write files only when given `out`."""


def page() -> str:
    root = typer.main.get_command(app)
    index = [f"| [`{name}`](#{name}) | {_line(command.help)} |" for name, command in root.commands.items()]
    parts = [INTRODUCTION, "\n".join(["| Command | Does |", "|---|---|", *index])]
    parts += ["Before the command's name:", _parameters(root)]
    for name, command in root.commands.items():
        parts += [f"## {name}", _line(command.help), f"```sh\n{_usage(name, command)}\n```", _parameters(command)]
        if name in verifuse.__all__:
            parts += _function(getattr(verifuse, name))
        if name == "lookup":
            parts += _class(verifuse.Lookup)
    parts += ["## Results", "Every result has these fields too.", _fields([Result])]
    return "\n\n".join(parts) + "\n"


def _usage(name: str, command) -> str:
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    named = [_name(each) if each.required else f"[{_name(each)}]" for each in arguments]
    return " ".join(["verifuse", name, *named, *(["[OPTIONS]"] if len(arguments) < len(command.params) else [])])


def _parameters(command) -> str:
    rows = [f"| `{_name(each)}` | {_line(each.help)} | {_default(each)} |" for each in command.params]
    return "\n".join(["| Argument or option | Meaning | Default |", "|---|---|---|", *rows])


def _name(parameter) -> str:
    if parameter.param_type_name == "argument":
        return (parameter.metavar or parameter.name.upper()) + "..." * (parameter.nargs == -1)
    value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
    return ", ".join(parameter.opts) + value


def _default(parameter) -> str:
    return "" if parameter.default is None or parameter.default is False else f"`{parameter.default}`"


def _class(kind) -> Iterator[str]:
    yield f"### {kind.__name__} in Python"
    yield from _paragraphs(kind)
    methods = [each for name, each in vars(kind).items() if not name.startswith("_")]
    rows = [f"| `{each.__name__}({_arguments(each)})` | {_line(each.__doc__)} |" for each in methods]
    yield "\n".join(["| Method | Gives |", "|---|---|", *rows])
    yield _fields([inspect.signature(kind.find_one).return_annotation])


def _arguments(method) -> str:
    return ", ".join(list(inspect.signature(method).parameters)[1:])


def _paragraphs(documented) -> Iterator[str]:
    for paragraph in inspect.getdoc(documented).split("\n\n"):
        yield f"```pycon\n{paragraph}\n```" if paragraph.startswith(">>>") else paragraph


def _function(function) -> Iterator[str]:
    """The signature as it stands in the source, where the types have short names; then the docstring and the result."""
    source = inspect.getsource(function)
    [definition] = ast.parse(source).body
    signature = "\n".join(source.splitlines()[: definition.body[0].lineno - 1])
    yield f"### {function.__name__} in Python"
    yield f"```py\n{signature} ...\n```"
    yield from _paragraphs(function)
    returned = inspect.signature(function).return_annotation
    for each in typing.get_args(returned) or [returned]:
        if issubclass(each, Result):
            yield _fields(each.__mro__[: each.__mro__.index(Result)][::-1])


def _fields(classes) -> str:
    """Each field with the text that stands below it in the source."""
    fields = {}
    for each in classes:
        body = ast.parse(inspect.getsource(each)).body[0].body
        for node, below in zip(body, [*body[1:], None], strict=True):
            if isinstance(node, ast.AnnAssign):
                fields[node.target.id] = below.value.value if isinstance(below, ast.Expr) else ""
    rows = [f"| `{name}` | {_line(text)} |" for name, text in fields.items() if not name.startswith("_")]
    return "\n".join([f"| Field of `{classes[-1].__name__}` | Holds |", "|---|---|", *rows])


def _line(text: str | None) -> str:
    """Text for a table's cell."""
    return re.sub(r"([|<])", r"\\\1", " ".join((text or "").split()))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
