"""Merge three generated lists of people on two Dask workers of limited memory.

python benchmarks/cluster_merge.py [--records 10e6] [--memory 4GB]
"""

import argparse
import logging
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import polars as pl
from cluster import peak_megabytes, two_workers
from workloads.people import HEADERS, Linkable, aligned, people

import verifuse


def write_people(folder, rows):
    made = people(folder, rows)
    for file in made.files:
        aligned(file).unlink()
    made.truth.write_parquet(folder / "truth.parquet")


def link_f1(folder):
    return Linkable([], pl.read_parquet(folder / "truth.parquet")).f1(folder / "out")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=float, default=10e6)
    parser.add_argument("--memory", default="4GB", help="each worker's limit")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("verifuse").setLevel(logging.INFO)
    # The data is made and judged in a process of its own, so that the client's peak is that of the run.
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart,
    ):
        folder = Path(name)
        apart.submit(write_people, folder, int(options.records / len(HEADERS))).result()
        with two_workers(options.memory) as client:
            workers = set(client.nthreads())
            start = time.perf_counter()
            result = verifuse.merge(
                [folder / f"{source}.csv" for source in HEADERS], scheduler=client, out=folder / "out"
            )
            seconds = time.perf_counter() - start
            worker_peak = max(client.run(peak_megabytes).values())
            worked = sum(client.run(time.process_time).values())
            lost = len(workers - set(client.nthreads()))
            figures = {
                "Records": f"{result.figures['records']:,}",
                "Time": f"{seconds:.0f} s",
                "The workers' CPU time": f"{worked:.0f} s",
                "Link F1": f"{apart.submit(link_f1, folder).result():.3f}",
                "A worker's peak memory": f"{worker_peak:,.0f} MB; {lost} workers lost",
                "The client's peak memory, with the scheduler": f"{peak_megabytes():,.0f} MB",
            }
    print("| Measure | Result |", "|---|---|", *(f"| {name} | {text} |" for name, text in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
