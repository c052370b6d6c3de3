"""How well and how fast `lookup` finds new records.

    python benchmarks/lookup.py agreement DATA/link    # each folder has sources/ and truth.csv
    python benchmarks/lookup.py speed [--records 1000000]

Agreement: every twentieth row is held back from a merge and then looked up. A row agrees with a merge of all rows if
that puts it with the record that the lookup found, or with no earlier record where the lookup found none.
"""

import argparse
import resource
import statistics
import tempfile
import time
from pathlib import Path

import polars as pl
from workloads.people import people

import verifuse
from verifuse.tables import read_sources

HELD_BACK = 20
MOST_MILLISECONDS = 20
LEAST_AGREEMENT = 0.98


def held_back(files: list[Path], out: Path, every: int) -> dict[str, pl.DataFrame]:
    """Merge all but some rows. Those come back with their `row`."""
    is_new = pl.col("row") % every == 0
    tables = {table.name: table.frame.with_row_index("row", 1) for table in read_sources(files)}
    verifuse.merge({name: rows.filter(~is_new).drop("row") for name, rows in tables.items()}, out=out)
    return {name: rows.filter(is_new) for name, rows in tables.items()}


def judged(folder: Path, out: Path) -> pl.DataFrame:
    """For each row that was held back, whether the lookup `agrees`, and whether it and the full run are right."""
    files = sorted((folder / "sources").iterdir())
    new = held_back(files, out, HELD_BACK)
    finder = verifuse.Lookup(out)
    found = pl.concat(
        finder.find({name: rows.drop("row")}).found.select(rows["row"], "key", "record", source=pl.lit(name))
        for name, rows in new.items()
    )
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False).cast({"row": pl.UInt32})
    full = verifuse.merge(files).records.join(truth, on=["source", "row"])
    full = full.select("source", "row", "entity", id="record", group="key")
    earlier = full.join(found, on=["source", "row"], how="anti").unique("id")
    rows = full.join(found, on=["source", "row"]).join(earlier, left_on="record", right_on="id", how="left")

    def is_as(column: str) -> pl.Expr:
        alone = ~pl.col(column).is_in(earlier[column].implode())
        return pl.when(pl.col("key").is_null()).then(alone).otherwise(pl.col(column) == pl.col(f"{column}_right"))

    together = pl.struct("group", "entity").is_in(earlier.select(pl.struct("group", "entity")).to_series().implode())
    has_none = [~pl.col(column).is_in(earlier[column].implode()) for column in ("group", "entity")]
    return rows.with_columns(agrees=is_as("group"), right=is_as("entity"), full=together | pl.all_horizontal(has_none))


def agreement(data: Path, names: list[str], work: Path) -> None:
    print("| Set | Rows | Agree with a full run | Right | The full run right |\n|---|---|---|---|---|")
    means = []
    for folder in sorted(each for each in data.iterdir() if not names or each.name in names):
        rows = judged(folder, work / folder.name)
        means.append(rows.select("agrees", "right", "full").mean().row(0))
        print(f"| {folder.name} | {rows.height:,} | " + " | ".join(f"{share:.3f}" for share in means[-1]) + " |")
    overall = [statistics.mean(shares) for shares in zip(*means, strict=True)]
    print("| Mean | | " + " | ".join(f"{share:.3f}" for share in overall) + f" |\n\nTarget: {LEAST_AGREEMENT}")


def speed(records: int, work: Path) -> None:
    every = max(records // 3000, 2)
    new = held_back(people(work, records // 3 + 1100).files, work / "out", every)
    start = time.perf_counter()
    finder = verifuse.Lookup(work / "out")
    print(f"Loading {records:,} records: {time.perf_counter() - start:.1f} s")

    wall, cpu = [], []
    for name, rows in new.items():
        for record in rows.drop("row").head(100).iter_rows(named=True):
            start, spent = time.perf_counter(), time.process_time()
            finder.find_one(record, name)
            wall.append(1000 * (time.perf_counter() - start))
            cpu.append(1000 * (time.process_time() - spent))
    for clock, times in (("wall", wall), ("CPU", cpu)):
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"One record, {clock}: median {statistics.median(times):.1f} ms, 95th percentile {slow:.1f} ms")
    start = time.perf_counter()
    total = sum(finder.find({name: rows.drop("row")}).found.height for name, rows in new.items())
    print(f"In files: {total / (time.perf_counter() - start):,.0f} records a second")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"Peak memory, with the merge: {peak:.1f} GB\n\nTarget: {MOST_MILLISECONDS} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["agreement", "speed"])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--records", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "speed":
            speed(arguments.records, Path(scratch))
        else:
            agreement(arguments.data, arguments.sets, Path(scratch))
