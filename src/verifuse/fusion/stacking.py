"""One table from many columns' arrays. A call to Polars for each column would be most of a wide table's time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from verifuse.inference.arrays import Ints

Arrays = Mapping[str, NDArray[Any]]
"""Of equal length, by name."""


def stacked(parts: Sequence[Arrays]) -> pl.DataFrame:
    """Each column's arrays below the last one's, with the `column`'s number. There is at least one column."""
    sizes = [len(next(iter(part.values()))) for part in parts]
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pl.DataFrame({**arrays, "column": np.arange(len(parts), dtype=np.uint16).repeat(sizes)})


def gathered(texts: Sequence[pl.Series], rows: Sequence[Ints]) -> pl.Series:
    """Some rows of each column's texts, one column after the other."""
    starts = np.cumsum([0, *map(len, texts[:-1])])
    places = np.concatenate([start + some for start, some in zip(starts, rows, strict=True)])
    return pl.concat(texts, rechunk=True).gather(places)
