import itertools

import polars as pl
import pytest

from verifuse.feedback import PAIR


@pytest.fixture
def together():
    """The pairs of places whose labels are equal."""

    def together(labels):
        labels = list(labels)
        return {(a, b) for a, b in itertools.combinations(range(len(labels)), 2) if labels[a] == labels[b]}

    return together


@pytest.fixture
def check():
    """A check on two rows of a result, each given as a source and a row number."""

    def check(result, one, other, label):
        rows = [result.records.filter(source=source, row=row) for source, row in (one, other)]
        ends = [name for row in rows for name in row.select("source", "record").row(0)]
        return pl.DataFrame([(*ends, label)], schema=[*PAIR, "label"], orient="row")

    return check


@pytest.fixture
def repeated(people):
    """One file in which a third of the people stand again with a slip, and some a third time. `number` is the truth."""
    slipped = people[:100].with_columns(pl.col("name").str.head(-1))
    bare = people[:30].with_columns(pl.col("name").str.to_uppercase(), town=None)
    return pl.concat([people, slipped, bare]).sample(fraction=1, shuffle=True, seed=0)
