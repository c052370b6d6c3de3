"""What a lookup says of each new record, as values and as tables."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

FOUND = pl.Schema(
    {
        "row": pl.UInt32,
        "key": pl.String,
        "probability": pl.Float64,
        **dict.fromkeys(("nearest", "other_keys", "source", "record", "evidence"), pl.String),
    }
)
COMPARISONS = pl.Schema(
    {
        "row": pl.UInt32,
        **dict.fromkeys(("column", "value", "found_value", "agreement"), pl.String),
        "weight": pl.Float64,
    }
)


class ColumnEvidence(NamedTuple):
    """How a new record's value compares with that of the record that it was found by."""

    column: str
    value: str | None
    found_value: str | None
    agreement: str
    weight: float | None
    """What the column says by itself, in bits: above 0 it speaks for the match. None where no model was needed."""

    def __str__(self) -> str:
        return f"{self.column}: {self.agreement}" + ("" if self.weight is None else f" ({self.weight:+.1f})")


class FoundRecord(NamedTuple):
    """What a lookup says of one new record."""

    key: str | None = None
    """The entity that it belongs to, or None if it is new."""
    probability: float = 0.0
    """That it belongs to the `nearest` entity."""
    nearest: str | None = None
    """The likeliest entity's key, even if that is not likely enough."""
    other_keys: tuple[str, ...] = ()
    """Further entities that it is likely enough to belong to."""
    source: str | None = None
    record: str | None = None
    """With `source`, the nearest entity's record that is most like it."""
    evidence: tuple[ColumnEvidence, ...] = ()
    """For each column that both records fill."""


def found_table(found: Sequence[FoundRecord]) -> pl.DataFrame:
    rows = [
        (row, key, chance, nearest, " | ".join(others) or None, source, record, "; ".join(map(str, evidence)) or None)
        for row, (key, chance, nearest, others, source, record, evidence) in enumerate(found, 1)
    ]
    return pl.DataFrame(rows, FOUND, orient="row")


def comparisons_table(found: Sequence[FoundRecord]) -> pl.DataFrame:
    rows = [(row, *column) for row, record in enumerate(found, 1) for column in record.evidence]
    return pl.DataFrame(rows, COMPARISONS, orient="row")
