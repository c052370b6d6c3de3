"""Tables whose rows have a known entity: public sets, and other shapes cut from them."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from verifuse.feedback import read_feedback
from verifuse.linkage.records import Records
from verifuse.linkage.register.ids import SourceRecords
from verifuse.pipeline import matching
from verifuse.tables import read_sources

LABELS = ["_source", "_entity"]


def public_set(folder: Path) -> pl.DataFrame:
    """All rows of `sources/` under the columns that `merge` matches them into, with the entities of `truth.csv`."""
    tables = read_sources(sorted((folder / "sources").iterdir()))
    schema = matching.match(tables, read_feedback([], [], ["pairs"]), matching.MatchOptions())
    records = Records([SourceRecords.of(table) for table in tables], schema.mapping)
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False).cast({"row": pl.UInt32})
    rows = records.rows.join(truth, on=["source", "row"], how="left", maintain_order="left")
    return records.frame.with_columns(_source=rows["source"], _entity=rows["entity"])


def shapes(table: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """The same kind of data with other rates of duplicates, in other numbers of files, and with fewer rows."""
    table = table.sample(fraction=1, shuffle=True, seed=0)
    entities = table["_entity"].unique(maintain_order=True)
    draw = pl.col("_entity").replace_strict(entities, pl.int_range(len(entities), eager=True) / len(entities))
    place = pl.int_range(pl.len()).over("_entity")
    one_file = pl.lit("a").alias("_source")

    def about(rows: int, of: pl.DataFrame) -> pl.DataFrame:
        return of.filter(draw < rows / of.height)

    few_twice = table.filter((place == 0) | ((place == 1) & (draw * 997 % 1 < 0.12)))
    yield "few twice", about(4000, few_twice).with_columns(one_file)
    if table["_source"].n_unique() > 1:
        yield "stacked", about(4000, table).with_columns(one_file)
        yield "little overlap", about(4000, table.filter((place == 0) | (draw * 997 % 1 < 0.2)))
        main_source = table.filter(pl.col("_source") == table["_source"].mode().sort()[0])
        yield "none twice", about(3000, main_source.filter(place == 0))
    else:
        halves = pl.when(place % 2 == 0).then(pl.lit("a")).otherwise(pl.lit("b")).alias("_source")
        yield "two lists", table.filter(place < 2, (place == 0) | (draw * 997 % 1 < 0.7)).with_columns(halves)
        one_clean = pl.when(place == 0).then(pl.lit("a")).otherwise(pl.lit("b")).alias("_source")
        yield "one clean list", about(3000, table.filter(place < 5)).with_columns(one_clean)
    yield "small", about(150, table.filter(place < 6))
    yield "tiny", about(24, table.filter(place < 3))
