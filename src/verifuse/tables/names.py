"""Finding a name as people type it: exactly first, then regardless of case and spacing.

`find_name` looks up one header or sheet. `locate` looks up whole columns of keys, tasks or items, and since those
pass through spreadsheets, it also forgives lost leading zeros and an added `.0`.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+|[#%]")

Arrange = Callable[[pl.DataFrame], pl.DataFrame]
"""For names whose parts may come in any order, such as the two ends of a pair: puts the parts in one order."""


def fold(name: str) -> str:
    """A name without its case and spacing, so that `Unit Price` and `unit_price` are equal."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _fold_all(names: pl.Expr) -> pl.Expr:
    """The same for a whole column."""
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_]+", "")


def _loosest(names: pl.Expr) -> pl.Expr:
    """Also without the leading zeros that a spreadsheet drops, and the `.0` that pandas puts after whole numbers."""
    return _fold_all(names).str.replace(r"^([0-9]+)\.0$", "${1}").str.strip_chars_start("0")


_FORMS: tuple[Callable[[pl.Expr], pl.Expr], ...] = (
    lambda names: names,
    lambda names: names.str.to_lowercase(),
    _fold_all,
    _loosest,
)
"""The forms in which names are compared, the strictest first."""


def candidates(written: pl.DataFrame, known: pl.DataFrame, arrange: Arrange = pl.DataFrame.clone) -> pl.DataFrame:
    """Row numbers `written` and `known`: what each written name could mean, in the strictest form that finds any.

    A name is a row, with a part in each of the columns of `known`.
    """
    pending = pl.int_range(written.height, dtype=pl.UInt32, eager=True).alias("written")
    found = [pl.DataFrame(schema={"written": pl.UInt32, "known": pl.UInt32})]
    for form in _FORMS:
        if pending.is_empty():
            break
        parts = form(pl.col(known.columns).cast(pl.String))
        asked = arrange(written[pending].select(parts)).with_columns(pending)
        offered = arrange(known.select(parts)).with_row_index("known")
        found.append(asked.join(offered, on=known.columns).select("written", "known"))
        pending = pending.filter(~pending.is_in(found[-1]["written"].implode()))
    return pl.concat(found).sort("written", "known")


def locate(
    written: pl.DataFrame | pl.Series, known: pl.DataFrame | pl.Series, arrange: Arrange = pl.DataFrame.clone
) -> pl.Series:
    """For each written name, the number of the one known name that it means, or null if there are none or several."""
    asked, offered = (names.to_frame("name") if isinstance(names, pl.Series) else names for names in (written, known))
    sure = candidates(asked, offered, arrange).unique("written", keep="none")
    return pl.repeat(None, len(written), dtype=pl.Int64, eager=True).scatter(sure["written"], sure["known"])


def find_name(name: str, names: Collection[str], where: str) -> str | None:
    """The one of `names` that `name` means. `where` starts the message if it could mean several."""
    if name in names:
        return name
    alike = [other for other in names if other.lower() == name.lower()]
    folded = fold(name)
    alike = alike or [other for other in names if fold(other) == folded]
    if len(alike) > 1:
        raise VerifuseError(f"{where}: {name!r} could mean any of {listed(alike)}. Spell it exactly.")
    return alike[0] if alike else None


def missing_name(name: str, names: Collection[str], where: str) -> VerifuseError:
    """The error for a column that is not among `names`."""
    names = [each for each in names if not each.startswith("\0")]  # such a column is ours, and in no file
    close = get_close_matches(name, names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return VerifuseError(f"{where} has no column {name!r}.{guess} Its columns are {listed(names)}.")


def distinct(headers: Iterable[str]) -> list[str]:
    """Headers made unique: the second `price` becomes `price (2)`.

    Polars takes `*` and `^...$` for patterns wherever they name a column, so those get a space after them.
    """
    headers = [f"{header} " if re.fullmatch(r"(?s)\*|\^.*\$", header) else header for header in headers]
    given = set(headers)
    names: dict[str, None] = {}
    for header in headers:
        name = header
        number = 1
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
