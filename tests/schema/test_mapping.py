"""A mapping is learned from a sample, is stored as JSON, and maps any partition of a source as it maps the whole."""

import json

import polars as pl
import pytest

from verifuse.feedback import read_feedback
from verifuse.pipeline import matching
from verifuse.schema.mapping import SchemaMapping
from verifuse.tables import read_sources


@pytest.fixture
def files(people):
    common = people.with_columns(code=pl.format("k{}x", "number"), sex=pl.Series(["F", "M"] * 150))
    words = pl.col("name").str.split_exact(" ", 1).struct.rename_fields(["first", "last"]).struct.unnest()
    born = pl.col("born").str.split_exact("-", 2).struct.rename_fields(["y", "m", "d"]).struct.unnest()
    one = common.select("code", "name", born, "sex", pl.col("pay").alias("Pay (USD cents)"))
    pay = (pl.col("pay").cast(int) // 100).cast(pl.String).alias("Pay (USD)")
    return {
        "a": one,
        "b": common.select("code", words, "born", pl.col("sex").replace({"F": "female", "M": "male"}), pay),
    }


@pytest.fixture
def mapping(files):
    sample = read_sources({name: frame[:60] for name, frame in files.items()})
    return matching.match(sample, read_feedback([], []), matching.MatchOptions()).mapping


def test_a_mapping_from_a_sample_makes_the_whole_sources_equal(files, mapping):
    assert mapping.apply("a", files["a"]).equals(mapping.apply("b", files["b"]))


@pytest.mark.parametrize("rows", [0, 1, 77])
def test_a_stored_mapping_maps_partitions_as_it_maps_the_whole(files, mapping, rows):
    stored = SchemaMapping.from_stored(json.loads(json.dumps(mapping.stored())))
    parts = [stored.apply("a", part) for part in (files["a"][:rows], files["a"][rows:])]
    assert pl.concat(parts).equals(mapping.apply("a", files["a"]))


def test_a_missing_header_counts_as_blank(mapping):
    found = mapping.apply("a", pl.DataFrame({"sex": ["F"]}))
    assert {cells.name: cells.item() for cells in found if cells.count()} == {"sex": "female"}


def test_the_originals_are_the_cells_before_they_were_rewritten(files, mapping):
    row = files["a"].row(0, named=True)
    originals = mapping.originals("a", files["a"]).row(0, named=True)
    assert (originals["sex"], originals["last"], originals["Pay (USD)"]) == ("F", row["name"], row["Pay (USD cents)"])
