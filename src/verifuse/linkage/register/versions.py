"""Two versions of one source, and how much of an old record a new one keeps.

A cell's information is its surprisal, -log u, where u is the chance that another record has the same value: its other
occurrences over the number of records. A value that occurs once has no others, and gets Good and Turing's estimate of
them, 2 N2 / N1, from the numbers of values that occur twice and once. So an email address weighs more than a surname,
and a date that every row has weighs nothing. A pair's `share` is the part of its information that agrees.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from verifuse.inference.arrays import Bools, Floats, run_starts
from verifuse.linkage.register.parameters import FOLLOWING

PAIRS = pl.Schema({"old": pl.UInt32, "new": pl.UInt32})
WORD = r"[\p{L}\d]+"


class Versions:
    """Pairs are frames of `old` and `new`: the numbers of two records."""

    def __init__(self, old: pl.DataFrame, new: pl.DataFrame) -> None:
        """Both have the same columns. Case and the spaces around a value do not count."""
        folded = pl.all().str.strip_chars().str.to_lowercase()
        self.old = old.select(folded)
        self.new = new.select(folded)
        self._counts = cache(lambda name: (_ValueCounts(self.old[name]), _ValueCounts(self.new[name])))

    def equal(self, old: pl.Series, new: pl.Series, columns: Sequence[str], entity: pl.Series) -> pl.DataFrame:
        """Pair those of these records that are equal in the columns. Several that are alike pair off in order, if
        the old ones are of one `entity`; otherwise nothing tells which is which."""
        before = _blocks(self.old, old, columns).drop_nulls("block")
        alike = before.filter(pl.col("block").is_duplicated())
        mixed = alike.with_columns(entity=entity.gather(alike["old"])).unique(["block", "entity"])
        before = before.join(mixed.filter(pl.col("block").is_duplicated()), "block", "anti", maintain_order="left")
        after = _blocks(self.new, new, columns).drop_nulls("block")
        return _placed(before).join(_placed(after), on=["block", "place"]).select(PAIRS.names())

    def candidates(self, old: pl.Series, new: pl.Series, columns: Sequence[str], name: str | None) -> pl.DataFrame:
        """The pairs that share a rare value, a rare word of their name, or all their values but one."""
        varied = sorted(columns, key=lambda column: self._counts(column)[0].distinct, reverse=True)[
            : FOLLOWING.blocking_columns
        ]
        choices = [[column] for column in varied]
        if len(varied) > 2:
            choices += [[column for column in varied if column != changed] for changed in varied]
        found = [_small_blocks(_blocks(self.old, old, each), _blocks(self.new, new, each)) for each in choices]
        if name is not None:
            found.append(_small_blocks(_words(self.old[name], old), _words(self.new[name], new)))
        return pl.concat([PAIRS.to_frame(), *found]).unique()

    def compare(self, pairs: pl.DataFrame, columns: Sequence[str], name: str | None) -> pl.DataFrame:
        """The pairs with the `information` that agrees, its `share`, a `score` to rank them by, and the similarity of
        their `name`. A cell that is blank on one side counts only in the score, and half. A variant adds no
        information, since strangers too have variants of each other's values."""
        old, new = pairs.select(PAIRS.names())
        information, kept, compared, blanked = np.zeros((4, pairs.height))
        names = np.full(pairs.height, np.nan)
        for column in columns:
            old_cells = self.old[column].gather(old)
            new_cells = self.new[column].gather(new)
            alike, is_variant = similarity(old_cells, new_cells)
            before, after = self._counts(column)
            surprisal = np.maximum(before.surprisal(old_cells), after.surprisal(new_cells))
            weight = surprisal * (FOLLOWING.name_weight if column == name else 1)
            information += surprisal * np.nan_to_num(alike) * ~is_variant
            kept += weight * np.nan_to_num(alike)
            compared += weight * ~np.isnan(alike)
            blanked += weight * np.isnan(alike)
            if column == name:
                names = alike
        share = np.divide(kept, compared, out=np.full(pairs.height, np.nan), where=compared > 0)
        score = (kept - (compared - kept) - blanked / 2).round(6)
        figures = {"information": information, "share": share.round(6), "score": score, "name": names}
        return pairs.hstack(pl.DataFrame(figures, nan_to_null=True))

    def differ(self, pairs: pl.DataFrame, column: str) -> pl.Series:
        return self.old[column].gather(pairs["old"]).ne_missing(self.new[column].gather(pairs["new"]))


def similarity(one: pl.Series, other: pl.Series) -> tuple[Floats, Bools]:
    """From 0 to 1, or NaN for a blank; and whether two texts are variants, as `black lamp` and `white lamp`.

    It is the share of words in common, or the edit similarity where a slip explains the difference. Texts with
    different numbers are not alike at all, since `Galaxy S24` is no edit of `Galaxy S23`.
    """
    texts = pl.DataFrame({"one": one, "other": other}).with_row_index("place").filter(pl.col("one") != pl.col("other"))
    digits = [pl.col(side).str.replace_all(r"\D+", "") for side in ("one", "other")]
    texts = texts.filter((digits[0] == digits[1]) | (digits[0] == "") | (digits[1] == ""))
    words = [texts[side].str.extract_all(WORD).list.unique() for side in ("one", "other")]
    own = [words[side].list.set_difference(words[1 - side]) for side in (0, 1)]
    dice = 1 - (own[0].list.len() + own[1].list.len()) / (words[0].list.len() + words[1].list.len())
    edits = process.cpdist(
        texts["one"].to_list(), texts["other"].to_list(), scorer=OSA.distance, score_cutoff=FOLLOWING.slip_edits
    )
    by_edits = 1 - edits / np.maximum(*(texts[side].str.len_chars().to_numpy() for side in ("one", "other")))
    in_code = own[0].list.join("").str.contains(r"\d").to_numpy()
    is_slip = (edits <= FOLLOWING.slip_edits) & (by_edits >= FOLLOWING.slip) & ~in_code

    places = texts["place"].to_numpy()
    alike = (one == other).cast(pl.Float64).to_numpy(writable=True)
    alike[places] = np.maximum(dice.fill_nan(0).to_numpy(), by_edits * is_slip)
    is_variant = np.zeros(len(one), dtype=bool)
    is_variant[places] = ((own[0].list.len() > 0) & (own[1].list.len() > 0)).to_numpy() & ~is_slip
    return alike, is_variant


class _ValueCounts:
    """How often each value of a column occurs."""

    def __init__(self, cells: pl.Series) -> None:
        self._size = len(cells) + 1
        self._hashes = np.sort(cells.drop_nulls().hash().to_numpy())
        counts = np.diff(np.flatnonzero(run_starts(self._hashes)), append=len(self._hashes))
        self.distinct = len(counts)
        good_turing = 2 * int((counts == 2).sum()) / max(int((counts == 1).sum()), 1)
        self._unseen = np.clip(good_turing, 1 / self._size, 1)

    def surprisal(self, cells: pl.Series) -> Floats:
        """Of some of the column's cells; zero for a blank."""
        hashes = cells.hash().to_numpy()
        occurrences = np.searchsorted(self._hashes, hashes, "right") - np.searchsorted(self._hashes, hashes, "left")
        return np.where(occurrences > 0, np.log(self._size / np.maximum(occurrences - 1.0, self._unseen)), 0)


def _blocks(frame: pl.DataFrame, records: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
    """The records, each with a `block` that is equal where these columns are, and null where all are blank."""
    cells = frame.select(columns)[records]
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return records.to_frame().with_columns(block=pl.when(filled).then(cells.hash_rows()))


def _placed(blocks: pl.DataFrame) -> pl.DataFrame:
    """With each record's `place` in its block."""
    ordered = blocks.sort("block", maintain_order=True)
    return ordered.with_columns(place=pl.int_range(pl.len()) - pl.col("block").search_sorted(pl.col("block"), "left"))


def _words(cells: pl.Series, records: pl.Series) -> pl.DataFrame:
    return records.to_frame().with_columns(block=cells.gather(records).str.extract_all(WORD)).explode("block")


def _small_blocks(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    sizes = old.group_by("block").len().join(new.group_by("block").len(), on="block")
    small = sizes.filter(pl.col("len").cast(pl.Int64) * pl.col("len_right") <= FOLLOWING.block_pairs)
    return old.join(new.join(small, on="block", how="semi"), on="block").select(PAIRS.names())
