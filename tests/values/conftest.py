import polars as pl
import pytest

import verifuse


@pytest.fixture(scope="session")
def fuse_column():
    """Fuse one column `v`. Each argument has the values of one source, `a`, `b`, ..., for the keys 0, 1, ..."""

    def fuse_column(*sources, **options):
        frames = {
            name: pl.DataFrame({"id": [str(n) for n in range(len(texts))], "v": pl.Series(texts, dtype=pl.String)})
            for name, texts in zip("abcdefgh", sources, strict=False)
        }
        return verifuse.fuse(frames, key="id", **options)

    return fuse_column


@pytest.fixture(scope="session")
def disputed():
    """The keys on which a result's column has rival values."""

    def disputed(result, column="v"):
        rivals = result.rivals(result.cells.filter(column=column))
        return rivals.filter(pl.col("key").is_duplicated())["key"].unique().sort().to_list()

    return disputed
