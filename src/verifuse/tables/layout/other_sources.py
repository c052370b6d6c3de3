"""A header of words that is really a first row shows in the other sources, which have those words as values."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.names import fold
from verifuse.tables.table import Table

SEARCHED_CELLS = 200_000
"""Of each source."""


def refuse_values_as_names(guessed: Sequence[Table], sources: Sequence[Table]) -> None:
    """Of the tables whose header was `guessed`, only those that share no name with another source are in doubt."""
    owners = defaultdict(set)
    for table in sources:
        for name in table.frame.columns:
            owners[fold(name)].add(table)
    doubtful = [table for table in guessed if all(len(owners[fold(name)]) == 1 for name in table.frame.columns)]
    names = [name for table in doubtful for name in table.frame.columns]
    for other in sources if names and len(sources) > 1 else ():
        top = other.frame.head(SEARCHED_CELLS // max(other.frame.width, 1))
        if top.is_empty():
            continue
        for row in top.filter(pl.sum_horizontal(pl.all().is_in(pl.lit(pl.Series(names)).implode())) > 1).iter_rows():
            for table in doubtful:
                shared = set(row).intersection(table.frame.columns)
                if table is not other and len(shared) > 1 and 2 * len(shared) > table.frame.width:
                    raise VerifuseError(
                        f"{table.origin}: its column names {', '.join(table.frame.columns)[:60]!r} are a row of "
                        f"{other.origin}. Add a row of names; or {Address(table.origin).advice('header=0')} to read "
                        "them as data, or with #header=ROW to read them as names."
                    )
