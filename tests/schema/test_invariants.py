"""Of any mapping: no cell is lost, order does not matter, and handing it back changes nothing."""

import random

import numpy as np
import polars as pl
import pytest

from verifuse.feedback import read_feedback
from verifuse.pipeline import matching
from verifuse.tables import Table, read_sources

FIRST = ["Ann", "Bo", "Mary Ann", "İlk", "J.", "(x)", "太郎", "d'Arc", "NA"]
LAST = ["Varga", "van der Berg", "O*Neil", "Quist", "Marsh-Pike", "Null", "a|b", "{z}", "\\"]
COUNTRIES = [("DE", "Germany"), ("NA", "Namibia"), ("US", "USA"), ("TD", "Chad"), ("??", "Atlantis")]


def sources(seed):
    """Two or three views of the same things, with awkward texts, headers and gaps."""
    rng = random.Random(seed)
    things = [
        (rng.choice(FIRST), f"{rng.choice(LAST)}{rng.choice(['', n])}", rng.choice(COUNTRIES), rng.uniform(-3, 90), n)
        for n in range(rng.choice([1, 3, 8, 40]))
    ]
    between = rng.choice([" ", ", ", "", " / ", "$", " ["])
    views = [
        {"first name": lambda x: x[0], "last name": lambda x: x[1]},
        {"{a}": lambda x: x[0], "^b$": lambda x: x[1]},
        {"name": lambda x: x[0] + between + x[1]},
        {"who": lambda x: x[1] + between + x[0], "last name": lambda x: x[1]},
    ]
    countries = [{"country": lambda x: x[2][0]}, {"*": lambda x: x[2][1]}, {"country": lambda x: None}]
    weights = [
        {"weight (kg)": lambda x: f"{x[3]:.1f}"},
        {"weight_lb": lambda x: f"{x[3] * 2.20462:.2f}".replace(".", ",")},
        {"weight": lambda x: f"{x[3] * 1000:.0f} g"},
        {"weight [1e999]": lambda x: rng.choice(["1e999", "nan", "0", "-"])},
    ]
    files = {}
    for name in "abc"[: rng.choice([2, 3])]:
        view = {"code": lambda x: f"k{x[4] * 7}z"} | rng.choice(views) | rng.choice(countries) | rng.choice(weights)
        rows = [[cell(x) if rng.random() < 0.97 else None for cell in view.values()] for x in things]
        files[name] = pl.DataFrame(rows, dict.fromkeys(view, pl.String), orient="row")
    return files


def learn(files, **options):
    tables = read_sources(files)
    schema = matching.match(tables, read_feedback([], []), matching.MatchOptions(**options))
    codes = pl.concat(table.frame["code"] for table in tables).rank("dense").cast(pl.Int64)
    groups = np.where(codes.is_null(), -1 - np.arange(len(codes)), codes.fill_null(0))
    return tables, matching.refine(schema, groups)


@pytest.mark.parametrize("seed", range(12))
def test_any_mapping(seed):
    files = sources(seed)
    tables, schema = learn(files)
    assert list(schema.summary())
    for table in tables:
        mapped = schema.mapping.apply(table.name, table.frame)
        routes = schema.mapping.sources[table.name].routes()
        for cells in table.frame:
            outputs = [mapped.get_column(output).is_not_null() for header, output in routes if header == cells.name]
            assert (np.any(outputs, axis=0) >= cells.is_not_null().to_numpy()).all(), cells.name

    assert learn({name: files[name].reverse() for name in reversed(files)})[1].mapping == schema.mapping

    written = {"columns": schema.columns(), "values": schema.values()}
    again = learn(files, **{name: [Table.of(frame.cast(pl.String), name)] for name, frame in written.items()})[1]
    assert again.columns().equals(schema.columns())
    for table in tables:
        assert again.mapping.apply(table.name, table.frame).equals(schema.mapping.apply(table.name, table.frame))
