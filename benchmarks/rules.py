"""How well and how quickly `rules` finds dependencies.

python benchmarks/rules.py [--rows N] [--data FOLDER]

FOLDER holds a real table as dirty.csv, clean.csv and rules.txt.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import verifuse
from verifuse.constraints import parse, read_rules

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


def orders(rows: int) -> pl.DataFrame:
    """Twenty columns that obey the planted rules, but for some cells that hold another row's value."""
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
    return pl.DataFrame(dirty).select(pl.format(name + "{}", pl.col(name)).alias(name) for name in dirty)


def implied(wanted: list, given: list) -> float:
    """The share of the wanted rules that follow from the given ones."""

    def follows(rule) -> bool:
        known = set(rule.left)
        usable = [other for other in given if other.conditions.items() <= rule.conditions.items()]
        while more := {other.right for other in usable if known.issuperset(other.left)} - known:
            known |= more
        return rule.right in known

    return sum(map(follows, wanted)) / len(wanted)


def generated(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file, command = Path(folder, "orders.csv"), Path(sys.executable).with_name("verifuse")
        orders(rows).write_csv(file)
        start = time.perf_counter()
        listing = subprocess.run([command, "rules", file], capture_output=True, text=True, check=True).stdout
        seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    found, planted = read_rules(None, listing, str), read_rules(None, PLANTED, str)
    print(f"{rows:,} rows of 20 columns: {seconds:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU), ", end="")
    print(f"{usage.ru_maxrss / 1e6:.1f} GB; {len(found)} suggestions imply {implied(planted, found):.0%} of the rules")


def real(folder: Path) -> None:
    texts = verifuse.rules(folder / "dirty.csv").rules["rule"].to_list()
    hold = (verifuse.rules(folder / "clean.csv", rule=texts).rules["violations"] == 0).mean()
    share = implied(read_rules(folder / "rules.txt", None, str), [parse(text)[0] for text in texts])
    print(f"{folder.name}: {len(texts)} suggestions imply {share:.0%} of its rules; {hold:.0%} hold in the clean table")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    if arguments.data:
        real(arguments.data)
    generated(arguments.rows)
