"""Instance-based matching: TF-IDF vectors and statistics of each column's values.

The values are a bottom-k sample: the distinct ones with the lowest hash. So two columns that overlap keep the same
values, and the order of the rows has no effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse import values
from verifuse.inference.arrays import Floats
from verifuse.inference.partitions import map_in_threads
from verifuse.inference.tfidf import Sparse, normalized, plain, term_counts, tfidf
from verifuse.schema.similarity.parameters import PARAMETERS

SHOWN = 5
"""Values that a question shows of a column."""
BOUNDING_ROWS = 20_000
"""It changes the speed of sampling, and not the sample."""
TEXT = pl.col("text")


@dataclass(frozen=True)
class ContentProfiles:
    vectors: dict[str, Sparse]
    """By feature, a vector of length at most one for each column."""
    statistics: dict[str, Floats]
    """Numbers from 0 to 1 that are close for like columns; NaN for an empty column."""
    summary: pl.DataFrame
    """For each column, the count of `filled` cells and a few `samples`."""
    sample: pl.DataFrame
    """The sampled values of each column (`item`): their `text`, their count as `weight`, and `is_missing`."""


def profile_contents(frames: Sequence[pl.DataFrame]) -> ContentProfiles:
    """Describe the columns of all tables, in order."""
    columns = [column for frame in frames for column in frame]
    sample = _sample(columns)
    folded = sample.select("item", "weight", text=plain(TEXT))

    def counts(token: pl.Expr) -> Sparse:
        return term_counts(folded.select("item", "weight", token=token), len(columns)).sqrt()

    def statistic(measure: pl.Expr) -> Floats:
        found = folded.group_by("item").agg(measure=measure)
        by_column = np.full(len(columns), np.nan)
        by_column[found["item"].to_numpy()] = found["measure"].to_numpy()
        return by_column

    letters = np.nan_to_num(statistic(TEXT.str.len_chars().sum()))
    informative = (letters / np.hypot(letters, PARAMETERS.few_letters))[:, None]
    beginnings = TEXT.str.extract_all(r"\p{L}+").list.eval(pl.element().str.head(3))
    log_bin = (pl.element().cast(pl.Float64, strict=False).log1p() * PARAMETERS.bins_per_e).floor()
    shape = TEXT.str.replace_all(r"\p{L}+", "a").str.replace_all(r"\d", "9").str.slice(0, 12)
    vectors = {
        "values": Sparse(tfidf(counts(TEXT.str.extract_all(r"\p{L}+|\d+"))) * informative),
        "beginnings": Sparse(tfidf(counts(beginnings)) * informative),
        "magnitudes": tfidf(counts(TEXT.str.extract_all(r"\d+(\.\d+)?").list.eval(log_bin))),
        "shapes": tfidf(counts(shape)),
        "lengths": normalized(counts((TEXT.str.len_chars().log() * PARAMETERS.coarse_bins_per_e).floor())),
    }
    statistics = {
        "variety": statistic((pl.len() + 1).log() / (pl.col("weight").sum() + 1).log()),
        "digits": statistic((TEXT.str.count_matches(r"\d") / TEXT.str.len_chars().clip(1)).mean()),
    }
    return ContentProfiles(vectors, statistics, _summary(columns, sample), sample)


def _sample(columns: Sequence[pl.Series]) -> pl.DataFrame:
    nothing = _bottom_k(pl.Series([], dtype=pl.String), 0)
    filled = [item for item, column in enumerate(columns) if column.count()]
    rows = max(map(len, columns), default=0)
    sample = pl.concat(
        [nothing, *map_in_threads(lambda n: _bottom_k(columns[filled[n]], filled[n]), len(filled), rows)]
    )
    sample = sample.with_columns(TEXT.str.strip_chars().str.slice(0, PARAMETERS.longest_value)).sort("item", "text")
    return sample.with_columns(is_missing=values.is_missing(sample["text"]))


def _bottom_k(column: pl.Series, item: int) -> pl.DataFrame:
    texts = column.rename("text").drop_nulls()
    hashes = texts.str.to_lowercase().hash()
    # The first rows' bottom k bound the whole column's, which spares counting most values.
    lowest = hashes.head(BOUNDING_ROWS).unique().bottom_k(PARAMETERS.sampled_values)
    kept = pl.DataFrame({"text": texts, "hash": hashes})
    if len(lowest) == PARAMETERS.sampled_values:
        kept = kept.filter(hashes <= lowest.max())
    counts = kept.group_by("text").agg(pl.col("hash").first(), weight=pl.len(), item=pl.lit(item))
    return counts.filter(pl.col("hash").rank("dense") <= PARAMETERS.sampled_values)


def _summary(columns: Sequence[pl.Series], sample: pl.DataFrame) -> pl.DataFrame:
    real = sample.filter(~pl.col("is_missing"))
    commonest = dict(real.group_by("item").agg(TEXT.top_k_by(["weight", "hash", "text"], SHOWN)).iter_rows())
    rows = [(column.count(), commonest.get(item, [])) for item, column in enumerate(columns)]
    return pl.DataFrame(rows, schema={"filled": pl.Int64, "samples": pl.List(pl.String)}, orient="row")
