"""The floor: read, take each cell's commonest text, write. Arguments: OUT CLAIMS [KEY]."""

import sys

import polars as pl

out, file, *key = sys.argv[1:]
claims = pl.read_csv(file, infer_schema=False)
claims.group_by(key or "key").agg(pl.exclude("source").mode().first()).write_csv(f"{out}/table.csv")
