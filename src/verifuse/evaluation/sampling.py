"""Drawing a stratified random sample of a result's decisions.

A population is a frame of blocks. A block stands for `size` decisions of one `subject` that were all `decided` alike
and have one `confidence`, such as all pairs between two entities. So no group, however large, is spelled out in pairs.

The strata are the bands of confidence within each subject's matches, non-matches or values. Matches tell the precision
and non-matches the recall, so each gets half of a subject's sample. Of that, stratum h gets a share
in proportion to N_h sqrt(e_h (1 - e_h)), where e_h is its expected share of errors (Neyman, 1934).
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats, Ints


@dataclass(frozen=True)
class SamplingParameters:
    bands: tuple[float, ...] = (0.7, 0.9, 0.99, 0.999, 0.9999)
    """The bounds of confidence between strata: about a tenfold fall in errors for each."""
    least_error: float = 0.02
    """An audit tests the model, so matches and values are never expected to be wrong less often than this."""
    shares: tuple[tuple[str, float], ...] = (("columns", 0.2), ("duplicates", 0.3))
    """The weight of these subjects in a sample, where the others have 1."""


PARAMETERS = SamplingParameters()


def draw(population: pl.DataFrame, count: int, rng: np.random.Generator) -> pl.DataFrame:
    """The blocks of `count` decisions in random order, with each one's `offset` in its block and its stratum's
    number (`stratum`), `stratum_size` and `stratum_error`."""
    blocks = _stratified(population)
    strata = blocks.group_by("stratum", maintain_order=True).agg(
        pl.col("subject", "non_match").first(),
        stratum_size=pl.col("size").sum(),
        stratum_error=(pl.col("error") * pl.col("size")).sum() / pl.col("size").sum(),
    )
    sizes = strata["stratum_size"].to_numpy()
    counts = _allocate(_priorities(strata), sizes, count)
    starts = sizes.cumsum() - sizes
    units = np.concatenate(
        [start + rng.choice(size, n, replace=False) for start, size, n in zip(starts, sizes, counts, strict=True)]
    )
    units = rng.permutation(units)
    ends = blocks["size"].cum_sum().to_numpy()
    block = np.searchsorted(ends, units, side="right")
    drawn = blocks[block].with_columns(offset=pl.Series(units - ends[block]) + pl.col("size"))
    return drawn.join(strata.drop("subject", "non_match"), "stratum", maintain_order="left").drop("size", "error")


def _stratified(population: pl.DataFrame) -> pl.DataFrame:
    """Sorted by `stratum`. Non-matches are nearly all right and very many, so their `error` has no floor."""
    band = pl.Series(np.digitize(population["confidence"].to_numpy(), PARAMETERS.bands))
    error = 1 - pl.col("confidence")
    blocks = population.with_columns(
        band=band, error=pl.when("non_match").then(error).otherwise(error.clip(PARAMETERS.least_error))
    )
    blocks = blocks.sort("subject", "non_match", "band", maintain_order=True)
    return blocks.with_columns(stratum=pl.struct("subject", "non_match", "band").rle_id()).drop("band")


def _priorities(strata: pl.DataFrame) -> Floats:
    error = pl.col("stratum_error").clip(1e-9, 0.5)
    spread = pl.col("stratum_size") * (error * (1 - error)).sqrt()
    share = pl.col("subject").replace_strict(dict(PARAMETERS.shares), default=1.0)
    sides = pl.col("non_match").n_unique().over("subject")
    return strata.select(share / sides * spread / spread.sum().over("subject", "non_match")).to_series().to_numpy()


def _allocate(priority: Floats, sizes: Ints, count: int) -> Ints:
    """Whole numbers in these proportions, by the Huntington-Hill method, which first gives every stratum one."""
    counts = np.zeros(len(sizes), dtype=int)
    for _ in range(min(count, int(sizes.sum()))):
        claim = priority / np.sqrt(np.maximum(counts * (counts + 1), 1e-30))
        counts[np.argmax(np.where(counts < sizes, claim, -1))] += 1
    return counts
