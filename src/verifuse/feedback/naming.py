"""Finding the task or pair that a row means, after a person or a spreadsheet has changed its name."""

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.tables.names import Arrange, candidates


def as_known(
    said: pl.DataFrame, known: pl.DataFrame, feedback: Feedback, arrange: Arrange = pl.DataFrame.clone
) -> pl.DataFrame:
    """Rows of feedback under the `known` names that they mean: exactly first, then loosely. Other names stay."""
    name = known.columns
    strange = said.join(known, on=name, how="anti")
    if strange.is_empty() or known.is_empty():
        return said
    known = known.unique()
    found = candidates(strange, known, arrange)
    meant = known[found["known"]].with_columns(strange["entry"][found["written"]])
    if len(unclear := meant.filter(pl.col("entry").is_duplicated()).sort("entry", *name)):
        first, second = (" ".join(filter(None, row)) for row in unclear.select(name).head(2).rows())
        raise VerifuseError(
            f"{feedback.where(unclear['entry'][0])} could mean {first!r} or {second!r}. Spell it exactly."
        )
    return said.update(meant, on="entry")
