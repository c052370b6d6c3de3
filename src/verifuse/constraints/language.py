"""Reading rules, such as `cpu = Kirin935, cores -> frequency`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from verifuse.arguments import as_texts
from verifuse.constraints.rule import Rule
from verifuse.errors import VerifuseError
from verifuse.tables import read_text

MAX_RULES = 10_000
MAX_LINE = 100_000
FAULTS_SHOWN = 20
LINE_SHOWN = 100

Term = tuple[str, str | None]
"""A column's name, and its constant if it has one."""

# Word processors curl quotes and turn arrows into other signs.
_ARROW = r"(?:[-–—]>|=>|→)"
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<end>\#.*|\Z) | (?P<arrow>{_ARROW}) | (?P<comma>,) | (?P<equals>=)
        | "(?P<quoted>(?:[^"]|"")*+)" | [“„](?P<curled>[^“”]*+)[”“] | '(?P<single>[^']*+)'(?=\s*(?:[,=\#]|{_ARROW}|\Z))
        | (?P<bare>(?:(?!{_ARROW}|\s\#)[^,="“„])++)
    )""",
    re.VERBOSE | re.DOTALL,
)


def read_rules(
    file: str | os.PathLike[str] | None, texts: str | Sequence[str] | None, resolve_column: Callable[[str], str]
) -> list[Rule]:
    """The distinct rules of a file and of some texts, or one error with every fault.

    `resolve_column` gives the header that a name means, or raises a `VerifuseError`, as `Table.column` does.
    """
    rules: dict[Rule, None] = {}
    faults = []
    for place, line in _lines(file, texts):
        try:
            rules |= dict.fromkeys(parse(line, place, resolve_column))
        except VerifuseError as fault:
            faults.append(f"{place}: {line.strip()[:LINE_SHOWN]}\n  " + str(fault).replace("\n", "\n  "))
        if len(rules) + len(faults) > MAX_RULES:
            raise VerifuseError(f"{place}: there are more rules than the limit of {MAX_RULES:,}. Is this a rules file?")
    if len(faults) > 1:
        rest = [f"... and {len(faults) - FAULTS_SHOWN:,} more."] if len(faults) > FAULTS_SHOWN else []
        faults = [f"{len(faults):,} rules cannot be used.", *faults[:FAULTS_SHOWN], *rest]
    if faults:
        raise VerifuseError("\n".join(faults))
    return list(rules)


def parse(line: str, place: str = "", resolve_column: Callable[[str], str] = str) -> list[Rule]:
    """The rules of one line: one for each column on the right, and none for a comment."""
    if len(line) > MAX_LINE:
        raise VerifuseError(f"The line is longer than the limit of {MAX_LINE:,} characters.")
    if not (tokens := list(_tokens(line))):
        return []
    sides = _split(tokens, "arrow")
    if len(sides) != 2:
        raise VerifuseError("A rule has one arrow, as in: zip -> city")
    terms = [[_term(part, side) for part in _split(sides[n], "comma")] for n, side in enumerate(("left", "right"))]
    headers = _resolve([name for side in terms for name, _ in side], resolve_column)
    left, right = ([(headers[name], constant) for name, constant in side] for side in terms)
    names = [name for name, _ in left + right]
    if len(set(names)) < len(names):
        raise VerifuseError(f"The column {max(names, key=names.count)!r} appears twice. Name it once in a rule.")
    conditions = {name: constant for name, constant in left if constant is not None}
    return [Rule(tuple(dict(left)), name, conditions, constant, place) for name, constant in right]


def _lines(file: str | os.PathLike[str] | None, texts: str | Sequence[str] | None) -> Iterator[tuple[str, str]]:
    if file is not None:
        if not (content := read_text(file)).strip():
            raise VerifuseError(f"{file} is empty. Write one rule a line, as in: zip -> city")
        for number, line in enumerate(re.split(r"\r\n|\r|\n", content), 1):
            yield f"{file}, line {number}", line
    for text in as_texts(texts):
        for line in re.split(r"[\r\n]", str(text)):
            yield "--rule", line


def _tokens(line: str) -> Iterator[tuple[str, str]]:
    position = 0
    while match := _TOKEN.match(line, position):
        kind = str(match.lastgroup)
        position = match.end()
        if kind == "end":
            return
        if kind in ("arrow", "comma", "equals"):
            yield kind, ""
        else:
            yield "word", match[kind].strip() if kind == "bare" else match[kind].replace('""', '"')
    raise VerifuseError('A quote is never closed. Inside quotes, write a quote twice: "15"" screen"')


def _split(tokens: Sequence[tuple[str, str]], kind: str) -> list[list[tuple[str, str]]]:
    parts: list[list[tuple[str, str]]] = [[]]
    for token in tokens:
        if token[0] == kind:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _term(tokens: Sequence[tuple[str, str]], side: str) -> Term:
    match tokens:
        case [("word", name)]:
            return name, None
        case [("word", name), ("equals", _), ("word", constant)] if constant.strip():
            return name, constant
        case []:
            raise VerifuseError(f"A column is missing on the {side} of the arrow.")
        case [("word", name), ("equals", _)] | [("word", name), ("equals", _), ("word", _)]:
            raise VerifuseError(f"A value is missing after '{name} ='. One that starts with # goes in double quotes.")
    raise VerifuseError(
        f"On the {side} of the arrow, write COLUMN or COLUMN = VALUE, with commas between them. "
        "A name or a value with a sign in it goes in double quotes."
    )


def _resolve(names: Sequence[str], resolve_column: Callable[[str], str]) -> dict[str, str]:
    headers = {}
    faults = []
    for name in dict.fromkeys(names):
        try:
            headers[name] = resolve_column(name)
        except VerifuseError as fault:
            faults.append(str(fault))
        if len(faults) == FAULTS_SHOWN:
            break
    if faults:
        raise VerifuseError("\n".join(faults))
    return headers
