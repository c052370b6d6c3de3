"""Whether a column shows a variation to be mere spelling.

It does when claims about one key differ in nothing else on several keys: two sources that give `Müller` and `Muller`,
`José` and `Jose`, `Peña` and `Pena` differ in their keyboards. Even then such texts agree only on the same key, so
that no rule ever joins two keys by a loose match.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints
from verifuse.values.kinds.base import Kind


def mixed_cells(kind: Kind, parsed: pl.DataFrame, row: Ints, keys: Ints) -> Counter[str]:
    """For each variation, on how many keys one value is written both ways. `row` is each claim's row of `parsed`."""
    names = [each.name for each in kind.variations if each.name in parsed.columns and parsed[each.name].count()]
    if not names or parsed["core"].n_unique() == parsed.height:
        return Counter()
    hashed = parsed.select(pl.col("core", *names).hash())
    varied = hashed.group_by("core").agg(pl.col(names).min() != pl.col(names).max())
    varied_cores = varied.filter(pl.any_horizontal(names))["core"]
    telling = hashed["core"].is_in(varied_cores.implode()).to_numpy()[row]
    claims = hashed[row[telling]].with_columns(key=keys[telling])
    mixed = claims.group_by("key", "core").agg(pl.col(names).min() != pl.col(names).max())
    return Counter(mixed.select(pl.col(names).sum()).row(0, named=True))


@dataclass(frozen=True)
class Padding:
    """How each source pads decimals with zeros. That of several partitions adds up.

    Who writes measurements pads all to one length (3.10, 3.90) or none (3.1, 3.9). Who writes both 3.10 and 3.9 is
    writing codes, in which the zero counts.
    """

    longest_padded: Ints
    shortest: Ints
    """The decimals of each source's longest number that ends in a zero, and of its shortest with any."""

    @classmethod
    def none(cls, sources: int) -> Self:
        return cls(np.zeros(sources, dtype=np.int8), np.full(sources, 127, dtype=np.int8))

    @classmethod
    def of(cls, parsed: pl.DataFrame, row: Ints, source: Ints, sources: int) -> Self:
        padding = cls.none(sources)
        if "decimals" in parsed.columns:
            decimals = parsed["decimals"].to_numpy()
            padded = decimals * (parsed["zeros"].to_numpy() > 0) * ~parsed["ambiguous"].to_numpy()  # 1.250 may be whole
            np.maximum.at(padding.longest_padded, source, padded[row])
            np.minimum.at(padding.shortest, source, np.where(decimals > 0, decimals, np.int8(127))[row])
        return padding

    def __add__(self, other: Self) -> Self:
        return type(self)(
            np.maximum(self.longest_padded, other.longest_padded), np.minimum(self.shortest, other.shortest)
        )

    @property
    def shows_codes(self) -> bool:
        """People who check and answer, the last source, have no say."""
        return bool((self.longest_padded > self.shortest)[:-1].any())
