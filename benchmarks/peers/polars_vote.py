"""The floor: read, take each cell's commonest text, write. Arguments: OUT CLAIMS."""

import sys

import polars as pl

out, file = sys.argv[1:]
claims = pl.read_csv(file, infer_schema=False)
claims.group_by("key").agg(pl.exclude("source").mode().first()).write_csv(f"{out}/table.csv")
