"""Finding a name as people type it: exactly first, then regardless of case and spacing."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import get_close_matches

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+|[#%]")


def fold(name: str) -> str:
    """A name without its case and spacing, so that `Unit Price` and `unit_price` are equal."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def fold_all(names: pl.Expr) -> pl.Expr:
    """The same for a whole column."""
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_]+", "")


def find_name(name: str, names: Collection[str], where: str) -> str | None:
    """The one of `names` that `name` means. `where` starts the message if it could mean several."""
    if name in names:
        return name
    folded = fold(name)
    alike = [other for other in names if fold(other) == folded]
    if len(alike) > 1:
        raise VerifuseError(f"{where}: {name!r} could mean any of {listed(alike)}. Spell it exactly.")
    return alike[0] if alike else None


def missing_name(name: str, names: Collection[str], where: str) -> VerifuseError:
    """The error for a column that is not among `names`."""
    close = get_close_matches(name, list(names), n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return VerifuseError(f"{where} has no column {name!r}.{guess} Its columns are {listed(names)}.")


def distinct(headers: Iterable[str]) -> list[str]:
    """Headers made unique: the second `price` becomes `price (2)`.

    Polars takes `*` and `^...$` for patterns wherever they name a column, so those get a space after them.
    """
    headers = [f"{header} " if re.fullmatch(r"(?s)\*|\^.*\$", header) else header for header in headers]
    given, names = set(headers), dict[str, None]()
    for header in headers:
        name, number = header, 1
        while name in names or (number > 1 and name in given):
            number += 1
            name = f"{header} ({number})"
        names[name] = None
    return list(names)


def split(name: str) -> list[str]:
    """The words of a name in any case style, in lower case and without accents."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    plain = re.sub(r"(?<![^\W_])([^\W\d_])[.-](?=[^\W\d_])", r"\1", plain)  # D.O.B, e-mail
    return [word.casefold() for word in WORD.findall(plain)]
