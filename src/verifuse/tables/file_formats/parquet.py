"""Parquet files."""

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address


def read_parquet(data: bytes, address: Address) -> pl.DataFrame:
    try:
        return pl.read_parquet(data)
    except (pl.exceptions.PolarsError, OSError):
        raise VerifuseError(f"{address.target} is a damaged or unfinished Parquet file. Export it again.") from None
