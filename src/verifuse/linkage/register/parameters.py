"""The numbers by which records are followed from one run to the next."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FollowingParameters:
    """None is fitted to data. Each leans towards taking a record for new, since that mistake is listed and the other
    gives a stranger a key and answers that are not theirs."""

    name_weight: float = 1.5
    """Above 1, so that of a name and one other cell the name decides; below 2, so that two other cells outweigh it."""
    same_share: float = 1 / 2
    """A record that keeps more than this share of its information is the same record: a majority."""
    renamed_share: float = 2 / 3
    """What it must keep if its name has changed beyond recognition."""
    own_id_share: float = 1 / 4
    """What it must keep under its own id, if its name is recognised but has changed."""
    kept_name: float = 1 / 2
    """The similarity of a name that is recognised: one word of two, as after a marriage."""
    slip: float = 3 / 4
    """The edit similarity from which two texts differ by a slip: one letter of four."""
    slip_edits: int = 2
    """The most letters that a slip changes, however long the text."""
    odds_to_follow: float = 20
    """The odds against a stranger agreeing as well by chance; the usual 5% level."""
    odds_to_sample: float = 3
    """The same for the pairs that show volatile columns. Chance then explains a third of the rows, not the majority."""
    filled_id: float = 0.9
    """The share of records that an id column must fill."""
    sample: int = 2_000
    """The records that show which columns are volatile. A share is then known to within two points."""
    block_pairs: int = 25
    """A value that more pairs than this share proposes none of them, which keeps the work linear."""
    blocking_columns: int = 8
    """Only the most varied columns propose pairs, for the same reason."""
    rounds: int = 3
    """Of pairing mutual favourites. Each round frees the second choices."""
    shuffles: int = 3
    """The columns by which a cluster brings changed records together. An edit seldom changes that many."""
    renamed_overlap: float = 0.2
    """The share of distinct values that a renamed column or source keeps. It is low, since a column of times or amounts
    that all changed can hold most of a source's."""
    shape_sample: int = 1_000
    """The cells that show what a column's values look like."""
    sketch: int = 256
    """The values that stand for a renamed column or source. An overlap is then known to within six points."""


FOLLOWING = FollowingParameters()
