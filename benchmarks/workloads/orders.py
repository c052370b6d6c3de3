"""A table of twenty columns that obeys planted rules, but for some cells that hold another row's value."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from workloads.scores import f1

DIRT = 0.02
PLANTED = [
    "zip -> city, district",
    "city -> state",
    "state -> region",
    "product -> brand, category, weight",
    "customer -> name, phone, zip",
    "product, region -> price",
    "channel = channel0, category -> discount",
]


@dataclass(frozen=True)
class Orders:
    file: Path
    clean: pl.DataFrame

    def f1(self, out: Path) -> float:
        """Of a repair's changes, against all the wrong cells, also those in columns that no rule reaches."""
        dirty, mended = (pl.read_csv(file, infer_schema=False) for file in (self.file, out / "table.csv"))
        right = changed = wrong = 0
        for before, after, true in zip(dirty, mended, self.clean, strict=True):
            right += ((after != before) & (after == true)).sum()
            changed += after.ne_missing(before).sum()
            wrong += (before != true).sum()
        return f1(right, changed, wrong)


def orders(folder: Path, rows: int) -> Orders:
    random = np.random.default_rng(0)
    sizes = {"customer": rows // 10, "product": 500, "channel": 3, "day": 365, "clerk": 50, "quantity": 20}
    table = {name: random.integers(size, size=rows) for name, size in sizes.items()} | {"order": np.arange(rows)}

    def follows(left: np.ndarray, size: int) -> np.ndarray:
        return random.integers(size, size=left.max() + 1)[left]

    for right, left, size in [
        *[("name", "customer", rows), ("phone", "customer", rows), ("zip", "customer", 2000)],
        *[("city", "zip", 300), ("district", "zip", 40), ("state", "city", 30), ("region", "state", 4)],
        *[("brand", "product", 40), ("category", "product", 12), ("weight", "product", 60)],
    ]:
        table[right] = follows(table[left], size)
    table["price"] = follows(table["product"] * 4 + table["region"], 200)
    table["discount"] = np.where(table["channel"] == 0, follows(table["category"], 9), random.integers(9, size=rows))
    table["remark"] = random.integers(rows, size=rows)
    dirty = {name: np.where(random.random(rows) < DIRT, random.permutation(c), c) for name, c in table.items()}
    _texts(dirty).write_csv(file := folder / "orders.csv")
    return Orders(file, _texts(table))


def _texts(codes: dict[str, np.ndarray]) -> pl.DataFrame:
    return pl.DataFrame(codes).select(pl.format(name + "{}", pl.col(name)).alias(name) for name in codes)
