"""Two shops' catalogues with long descriptions. Models come in families that differ in one letter or digit."""

from pathlib import Path

import numpy as np
import polars as pl

from workloads.people import Linkable
from workloads.texts import skewed, words

FAMILY = 4
DESCRIPTION = 60
"""Words in a description. Each shop keeps about two thirds of them."""


def products(folder: Path, rows: int) -> Linkable:
    rng = np.random.default_rng(0)
    count = rows * 3 // 2
    family = np.arange(count) // FAMILY
    vocabulary = words(20_000, rng).str.to_lowercase()
    brand = words(300, rng).gather(skewed(300, count, rng)[family])
    kind = vocabulary.gather(skewed(500, count, rng)[family])
    letters = words(count, rng).str.slice(2, 3).str.to_uppercase().gather(family)
    digits = pl.Series(rng.integers(100, 9000, count)[family] + np.arange(count) % FAMILY).cast(str)
    described = skewed(len(vocabulary), count * DESCRIPTION, rng).reshape(count, DESCRIPTION)[family]
    price = rng.lognormal(4, 1, count)
    titles = {
        "north": brand + " " + kind + " " + letters + "-" + digits,
        "south": letters + digits + " " + kind + " by " + brand,
    }
    files, truth = [], []
    for source, title in titles.items():
        product = rng.choice(count, rows, replace=False)
        kept = [
            vocabulary.gather(column).set(pl.Series(rng.random(rows) < 1 / 3), None) for column in described[product].T
        ]
        table = pl.select(
            title=title.gather(product),
            description=pl.concat_str(kept, separator=" ", ignore_nulls=True),
            price=pl.Series(price[product] * rng.uniform(0.9, 1.1, rows)).round(2),
        )
        files.append(folder / f"{source}.csv")
        table.write_csv(files[-1])
        truth.append(pl.DataFrame({"source": source, "row": np.arange(rows) + 1, "entity": product}))
    return Linkable(files, pl.concat(truth))
