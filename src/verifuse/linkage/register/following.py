"""Following the changed records of one source from its last version to this one.

Each step pairs some of the records that are still open:

1. Those that are equal in all the columns that both versions have.
2. Those with the same own id, unless the rest of the row shows that a stranger has been given it.
3. Those that are equal but for volatile columns, which changed in most records: an export date, a row number.
4. Mutual favourites that keep most of their information (see `versions`), and more than a stranger would by chance.

Steps 3 and 4 never pair a record whose own id has gone with one whose own id is new.
"""

from collections.abc import Callable, Sequence
from functools import cache
from math import log

import polars as pl

from verifuse.linkage.register import roles
from verifuse.linkage.register.ids import among
from verifuse.linkage.register.parameters import FOLLOWING
from verifuse.linkage.register.versions import PAIRS, Versions

KEEPS_NAME = (pl.col("name") >= FOLLOWING.kept_name).fill_null(False)
KEEPS_MOST = pl.col("share") > (
    pl.when(pl.col("name") < FOLLOWING.kept_name).then(FOLLOWING.renamed_share).otherwise(FOLLOWING.same_share)
)


def follow(
    old: pl.DataFrame,
    new: pl.DataFrame,
    unchanged: pl.DataFrame,
    entity: pl.Series,
    own_id: str | None = None,
    *,
    is_whole: bool = True,
) -> pl.DataFrame:
    """The numbers of the `old` and `new` records that are the same, each at most once.

    `unchanged` has the pairs that are known already, and `entity` each old record's key. An `own_id` that the user
    names is believed whatever the rest of the row says. Where the records are only part of a source, a row number
    cannot be told by its range, so any number is doubted like one.
    """
    columns = [name for name in new.columns if name in old.columns]
    if not columns or unchanged.height == min(old.height, new.height):
        return unchanged
    is_counter = roles.is_counter if is_whole else roles.may_count
    pairing = _Pairing(Versions(old.select(columns), new.select(columns)), unchanged, entity, is_counter)
    pairing.add(pairing.equal(columns))
    if pairing.is_done():
        return pairing.pairs

    is_named = own_id in columns
    old_ids = roles.id_columns(pairing.versions.old)
    ids = [name for name in roles.id_columns(pairing.versions.new) if name in old_ids]
    ids = [own_id, *ids] if own_id is not None and is_named else ids
    name = roles.name_column(pairing.versions.old.drop(ids))
    volatile = pairing.volatile(columns, name)
    content = [column for column in columns if column not in volatile and column not in ids]
    name = name if name in content else None
    if not is_named:
        own_id = next((each for each in ids if each not in volatile and not pairing.renumbers(each, content)), None)

    if own_id is not None:
        pairing.own_id = own_id
        pairing.add(pairing.equal([own_id]) if is_named else pairing.borne_out(own_id, content, name))
    content += [each for each in ids if each not in (own_id, *volatile) and not pairing.counts(each)]
    pairing.add(pairing.equal(content))
    pairing.add_favourites(content, name)
    return pairing.pairs


class _Pairing:
    """The pairs so far, and the records that are still open."""

    def __init__(
        self, versions: Versions, pairs: pl.DataFrame, entity: pl.Series, is_counter: Callable[[pl.Series], bool]
    ) -> None:
        self.versions = versions
        self.entity = entity
        self.own_id: str | None = None
        self.counts = cache(lambda column: is_counter(versions.old[column]))
        self.pairs = PAIRS.to_frame()
        self.old = pl.int_range(versions.old.height, dtype=pl.UInt32, eager=True).alias("old")
        self.new = pl.int_range(versions.new.height, dtype=pl.UInt32, eager=True).alias("new")
        self.add(pairs)

    def add(self, pairs: pl.DataFrame) -> None:
        self.pairs = pl.concat([self.pairs, pairs.select(PAIRS.names())])
        self.old = self.old.filter(~among(self.old, pairs["old"]))
        self.new = self.new.filter(~among(self.new, pairs["new"]))

    def is_done(self) -> bool:
        return self.old.is_empty() or self.new.is_empty()

    def equal(self, columns: Sequence[str]) -> pl.DataFrame:
        if not columns:
            return PAIRS.to_frame()
        return self._allowed(self.versions.equal(self.old, self.new, columns, self.entity))

    def volatile(self, columns: Sequence[str], name: str | None) -> set[str]:
        """The columns that changed in most records, as the likeliest partners of a sample show."""
        sample = self.new.head(FOLLOWING.sample)
        telling = [column for column in columns if not self.counts(column)]
        pairs = self.versions.compare(self.versions.candidates(self.old, sample, telling, name), telling, name)
        pairs = pairs.filter(KEEPS_NAME | KEEPS_MOST, self._is_beyond_chance(FOLLOWING.odds_to_sample))
        pairs = self._favourites(pairs)
        stands_for = len(self.new) / len(sample)
        records = min(self.versions.old.height, self.versions.new.height)
        changed = {column: int(self.versions.differ(pairs, column).sum()) * stands_for for column in columns}
        return {column for column in columns if changed[column] > records / 2}

    def renumbers(self, column: str, content: Sequence[str]) -> bool:
        """Whether a counter is only a row number: some record has kept its content and got another."""
        return self.counts(column) and self.versions.differ(self.equal(content), column).any()

    def borne_out(self, own_id: str, content: Sequence[str], name: str | None) -> pl.DataFrame:
        """The pairs with one id that are no strangers. Without a name to show that, only a counter is doubted."""
        pairs = self.versions.compare(self.equal([own_id]), content, name)
        unopposed = pl.col("share" if self.counts(own_id) else "name").is_null()
        keeps_some = KEEPS_NAME & ((pl.col("name") >= FOLLOWING.slip) | (pl.col("share") > FOLLOWING.own_id_share))
        return pairs.filter(keeps_some | (pl.col("share") > FOLLOWING.same_share) | unopposed)

    def add_favourites(self, content: Sequence[str], name: str | None) -> None:
        pairs = self._allowed(self.versions.candidates(self.old, self.new, content, name))
        pairs = self.versions.compare(pairs, content, name)
        pairs = pairs.filter(KEEPS_MOST, self._is_beyond_chance(FOLLOWING.odds_to_follow))
        for _ in range(FOLLOWING.rounds):
            self.add(self._favourites(pairs))
            pairs = pairs.filter(pl.col("old").is_in(self.old.implode()), pl.col("new").is_in(self.new.implode()))

    def _favourites(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs that both ends prefer. A new record that is torn between two entities takes neither."""
        pairs = pairs.with_columns(entity=self.entity.gather(pairs["old"]))
        is_best = {side: pl.col("score") == pl.col("score").max().over(side) for side in PAIRS}
        pairs = pairs.filter(*is_best.values()).filter(pl.col("entity").n_unique().over("new") == 1)
        return pairs.sort("old", "new").filter(pl.col("old").is_first_distinct()).unique("new", keep="first")

    def _is_beyond_chance(self, odds: float) -> pl.Expr:
        """Each open old record agrees by chance with probability exp(-information). Few new ones need lesser odds."""
        return pl.col("information") >= log(len(self.old) * min(len(self.new), odds) + 1)

    def _allowed(self, pairs: pl.DataFrame) -> pl.DataFrame:
        if self.own_id is None:
            return pairs
        before = self.versions.old[self.own_id]
        after = self.versions.new[self.own_id]
        has_gone = ~among(before.gather(pairs["old"]), after)
        is_new = ~among(after.gather(pairs["new"]), before)
        return pairs.filter(~(has_gone & is_new).fill_null(False))
