"""The experiments of Sun, Li, Gao and Wang (2018) on generated claims, with `joint` beside the published methods.

python benchmarks/cells_paper.py [--objects N] [--repeats N]

The paper has 10,000 objects, and repeats each test 10 times.
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

import verifuse
from verifuse.simulation.sources import RULES, Generated, generate

WITHOUT_RULES = ("vote", "crh", "catd")
METHODS = (*WITHOUT_RULES, "vote+clean", "crh+clean", "catd+clean", "sdtd", "joint")
ERRORS = (0.01, 0.04, 0.07, 0.1, 0.3)
"""The last is beyond the paper's range."""
CONCENTRATIONS = (5, 20)
ITERATIONS = 8
SCALES = (1, 2, 5, 10)


def cells(made: Generated, method: str, iterations: int = 3) -> pl.DataFrame:
    rules = () if method in WITHOUT_RULES else RULES
    return verifuse.fuse(
        made.claims, key="model", source="source", rule=rules, method=method, iterations=iterations
    ).cells


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def accuracy(objects: int, repeats: int, concentration: int) -> None:
    def row(error: float) -> list[str]:
        sets = [generate(objects, error=error, concentration=concentration, seed=seed) for seed in range(repeats)]
        wrong = (np.mean([1 - made.accuracy(cells(made, method)) for made in sets]) for method in METHODS)
        return [f"{error:.0%}", *(f"{share:.2%}" for share in wrong)]

    show(f"Wrong cells, with α + β = {concentration}", ["Source error", *METHODS], map(row, ERRORS))


def convergence(objects: int) -> None:
    made = generate(objects, error=0.1)

    def row(method: str) -> list[object]:
        results = [cells(made, method, n).select("key", "column", "value") for n in range(1, ITERATIONS + 1)]
        return [method, *(new.join(old, on=new.columns, how="anti").height for old, new in pairwise(results))]

    header = ["Iteration", *map(str, range(2, ITERATIONS + 1))]
    show("Cells that change in each iteration, at 10% source error", header, map(row, ("crh", "catd", "sdtd")))


def scaling(objects: int) -> None:
    sets = [generate(objects * scale) for scale in SCALES]
    sizes = [made.claims.height for made in sets]

    def seconds(made: Generated, method: str) -> float:
        start = time.process_time()
        cells(made, method)
        return time.process_time() - start

    def row(method: str) -> list[str]:
        times = [seconds(made, method) for made in sets]
        return [method, *(f"{each:.2f}" for each in times), f"{np.corrcoef(sizes, times)[0, 1]:.4f}"]

    show("CPU seconds by size", ["Claimed rows", *(f"{size:,}" for size in sizes), "Correlation"], map(row, METHODS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--objects", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    for concentration in CONCENTRATIONS:
        accuracy(given.objects, given.repeats, concentration)
    convergence(given.objects)
    scaling(given.objects)


if __name__ == "__main__":
    main()
