"""Following one source's records across partitions, in rounds. Each brings likely partners together and pairs them.

1. By digest: the unchanged records.
2. While the rest is too large for one partition: by the column that brings the most pairs together in a sample.
3. What is left, in one partition.
4. By own id and name: the records that return after an absence.

Rounds 2 and 3 run `register.following` as one machine does. A frame holds old and new records: the old ones have the
columns of the register, the new ones a `number`, and both their `cells`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from operator import getitem

import polars as pl

from verifuse.cluster import Remote, concatenated, exchange, pieces, spread
from verifuse.linkage.register.following import follow
from verifuse.linkage.register.parameters import FOLLOWING
from verifuse.linkage.register.register import RECORDS
from verifuse.linkage.register.versions import PAIRS

IS_NEW = pl.col("number").is_not_null()
WAS_PRESENT = pl.col("row").is_not_null()

Pairing = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]
"""From old and new records, the places of those that are the same."""


def pair_records(
    records: Remote[pl.DataFrame], columns: Sequence[str], own_id: str | None
) -> tuple[Remote[pl.DataFrame], Remote[pl.DataFrame]]:
    """The register's entries with the `number` of their record today, and those of the records that are absent."""
    rounds = _Rounds(records, len(columns))
    rounds.run(pl.col("digest"), _by_digest)
    by_content = partial(_by_content, own_id)
    unused = list(columns)
    for _ in range(FOLLOWING.shuffles):
        if not rounds.has_both(WAS_PRESENT) or rounds.partitions() == 1:
            break
        if (column := own_id if own_id in unused else _best_column(rounds.open, unused)) is None:
            break
        unused.remove(column)
        rounds.run(_value_hash(column), by_content)
    if columns and rounds.has_both(WAS_PRESENT) and rounds.partitions() == 1:
        rounds.run(pl.col("digest"), by_content)
    if rounds.has_both(~WAS_PRESENT & pl.col("identity").is_not_null()):
        rounds.run(pl.col("identity"), _by_identity)
    return concatenated(rounds.paired), rounds.open.derive(_absent)


class _Rounds:
    def __init__(self, records: Remote[pl.DataFrame], width: int) -> None:
        self.open = records
        self.paired: list[Remote[pl.DataFrame]] = []
        self._width = width

    def has_both(self, is_wanted: pl.Expr) -> bool:
        """Whether some new record is open, and some old one of this kind."""
        return all(sum(self.open.gather(_count, side)) for side in (IS_NEW, ~IS_NEW & is_wanted))

    def partitions(self) -> int:
        cells = sum(self.open.gather(len)) * max(self._width, 1)
        return max(ceil(cells / pieces.PARTITION_CELLS), 1)

    def run(self, mark: pl.Expr, pairing: Pairing) -> None:
        """Records with one `mark` meet. Those without any are spread evenly."""
        count = self.partitions()
        addressed = self.open.derive(_addressed, mark.fill_null(pl.col("digest")) % count)
        met = exchange(spread(self.open, range(count)), addressed, bound_for, partial(_paired, pairing))
        self.paired.append(met.derive(getitem, 0))
        self.open = met.derive(getitem, 1)


def bound_for(addressed: pl.DataFrame, partition: int) -> pl.DataFrame:
    return addressed.filter(partition=partition).drop("partition")


def _addressed(records: pl.DataFrame, partition: pl.Expr) -> pl.DataFrame:
    return records.with_columns(partition=partition)


def _count(records: pl.DataFrame, condition: pl.Expr) -> int:
    return int(records.select(condition.sum()).item())


def _absent(records: pl.DataFrame) -> pl.DataFrame:
    return records.filter(~IS_NEW).select(RECORDS.names())


def _paired(pairing: Pairing, parts: Sequence[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The entries that were paired, and the records that stay open."""
    old, new = _sides(pl.concat(parts))
    pairs = pairing(old, new)
    entries = old[pairs["old"]].select(RECORDS.names()).with_columns(new["number"].gather(pairs["new"]))
    still_open = (
        side.filter(~pl.int_range(pl.len()).is_in(pairs[name].cast(int).implode()))
        for name, side in zip(PAIRS, (old, new), strict=True)
    )
    return entries, pl.concat(still_open)


def _sides(records: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The old records, with those of the last run first, and the new ones."""
    ordered = records.sort(~WAS_PRESENT, "digest", "record")
    return ordered.filter(~IS_NEW), ordered.filter(IS_NEW)


def _by_digest(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    before = old.select("digest").with_row_index("old").unique("digest", keep="first")
    return before.join(new.select("digest").with_row_index("new"), on="digest")


def _by_identity(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    before = old.with_row_index("old").filter(~WAS_PRESENT).unique("identity", keep="none")
    return before.join(new.with_row_index("new").unique("identity", keep="none"), on="identity")


def _by_content(own_id: str | None, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    present = old.filter(WAS_PRESENT)
    before, after = (side["cells"].struct.unnest() for side in (present, new))
    return follow(before, after, PAIRS.to_frame(), present["key"], own_id, is_whole=False)


def _value_hash(column: str) -> pl.Expr:
    value = pl.col("cells").struct.field(column).str.strip_chars().str.to_lowercase()
    return pl.when(value.is_not_null()).then(value.hash())


def _best_column(records: Remote[pl.DataFrame], columns: Sequence[str]) -> str | None:
    """The one by whose values the most records are followed in a coordinated sample; None if none are."""
    variety = pl.concat(records.gather(_variety, columns)).sum() if columns else pl.DataFrame()
    varied = sorted(columns, key=lambda column: -variety[column].item())[: FOLLOWING.blocking_columns]
    followed = {}
    for column in varied:
        sample = _lowest_hashes(pl.concat(records.gather(_lowest_hashes, column)), column)
        followed[column] = _by_content(None, *_sides(sample)).height
    return max(followed, key=followed.__getitem__) if any(followed.values()) else None


def _variety(records: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    return records["cells"].struct.unnest().head(FOLLOWING.sample).select(pl.col(columns).n_unique())


def _lowest_hashes(records: pl.DataFrame, column: str) -> pl.DataFrame:
    return records.filter(_value_hash(column).is_not_null()).bottom_k(
        FOLLOWING.sample, by=[_value_hash(column), "digest"]
    )
