"""Options from `verifuse.toml`, as the defaults of every command."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from verifuse.errors import VerifuseError

FILE = Path("verifuse.toml")
Settings = Annotated[
    Path | None,
    typer.Option("--settings", metavar="FILE", help="Take options from this file in place of ./verifuse.toml."),
]


def apply(context: typer.Context, settings: Settings = None) -> None:
    # The application's callback; a docstring would replace its help.
    file = settings or FILE
    if settings is None and not file.is_file():
        return
    assert isinstance(context.command, TyperGroup)
    commands = {name: _parameters(command) for name, command in context.command.commands.items()}
    given = {_name(name): value for name, value in _read(file).items()}
    tables = {name: value for name, value in given.items() if name in commands and isinstance(value, dict)}
    shared = {name: value for name, value in given.items() if name not in tables}
    tables = {command: {_name(name): value for name, value in table.items()} for command, table in tables.items()}
    if faults := list(_unknown(shared, tables, commands)):
        raise VerifuseError(f"{file}: {'; '.join(faults)}. See the options with: verifuse COMMAND --help")
    command = str(context.invoked_subcommand)
    parameters = commands[command]
    # A lone argument, such as the KEY of explain, is not what an option of the same name means.
    lone = {name for name, each in parameters.items() if each.param_type_name == "argument" and each.nargs == 1}
    chosen = {name: value for name, value in shared.items() if name not in lone} | tables.get(command, {})
    defaults = {
        parameters[name].name: _value(parameters[name], value, file)
        for name, value in chosen.items()
        if name in parameters
    }
    context.default_map = {command: defaults}
    if defaults:
        print(f"Using the options in {file}.", file=sys.stderr)


def _read(file: Path) -> dict[str, Any]:
    import tomllib

    from verifuse.tables import read_text

    try:
        return tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VerifuseError(
            f"{file} is not TOML: {error}. Text goes in quotes, and a Windows path in single quotes."
        ) from None


def _name(text: str) -> str:
    return text.strip().lower().replace("_", "-")


def _parameters(command: Any) -> dict[str, Any]:
    """A command's parameters, by the names that they have on the command line and in Python."""
    return {_name(name.lstrip("-")): each for each in command.params for name in (each.name, *each.opts)}


def _unknown(shared: Mapping[str, Any], tables: Mapping[str, Any], commands: Mapping[str, Any]) -> Iterator[str]:
    for name in shared:
        if not any(name in parameters for parameters in commands.values()):
            yield f"no command has the option {name!r}"
    for command, table in tables.items():
        yield from (f"{command} has no option {name!r}" for name in table if name not in commands[command])


def _value(parameter: Any, value: Any, file: Path) -> Any:
    """A setting as it would be typed. A table stands for repeated NAME=VALUE, and paths start at the file's folder."""
    is_path = parameter.param_type_name == "argument" and parameter.name not in ("key", "column")
    is_path |= parameter.metavar in ("FILE", "DIR")

    def typed(item: Any) -> str:
        text = ",".join(map(typed, item)) if isinstance(item, list) else str(item)
        return _beside(file, text) if is_path and not isinstance(item, list) else text

    if parameter.multiple or parameter.nargs == -1:
        if isinstance(value, dict):
            return [f"{name}={typed(item)}" for name, item in value.items()]
        return [typed(item) for item in (value if isinstance(value, list) else [value])]
    if isinstance(value, list | dict):
        raise VerifuseError(f"{file}: {parameter.name} takes one value, not several.")
    return typed(value)


def _beside(file: Path, given: str) -> str:
    from verifuse.tables.address import Address, named

    name, text = named(given)
    if file.parent == Path() or Address.parse(text).is_database or Path(text).expanduser().is_absolute():
        return given
    return f"{f'{name}=' if name else ''}{file.parent}/{text}"
