"""Finding the task or pair that a row means, after a person or a spreadsheet has changed its name."""

from collections.abc import Callable, Sequence

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.tables.names import fold_all

Arrange = Callable[[pl.DataFrame], pl.DataFrame]


def loosely(names: pl.DataFrame, arrange: Arrange = pl.DataFrame.clone) -> pl.Series:
    """Each row's name without case, spacing and leading zeros. `arrange` gives equal names one order of columns."""
    return arrange(names.select(fold_all(pl.all()).str.strip_chars_start("0"))).to_struct("loose")


def as_known(
    said: pl.DataFrame, known: pl.DataFrame, feedback: Feedback, arrange: Arrange = pl.DataFrame.clone
) -> pl.DataFrame:
    """Rows of feedback under the `known` names that they mean: exactly first, then loosely. Other names stay."""
    name: Sequence[str] = known.columns
    strange = said.join(known, on=name, how="anti")
    if strange.is_empty() or known.is_empty():
        return said
    known = known.unique()
    meant = strange.select("entry", loosely(strange.select(name), arrange))
    meant = meant.join(known.with_columns(loosely(known, arrange)), on="loose").drop("loose")
    if len(unclear := meant.filter(pl.col("entry").is_duplicated()).sort("entry", *name)):
        first, second = (" ".join(filter(None, row)) for row in unclear.select(name).head(2).rows())
        raise VerifuseError(
            f"{feedback.where(unclear['entry'][0])} could mean {first!r} or {second!r}. Spell it exactly."
        )
    return said.update(meant, on="entry")
