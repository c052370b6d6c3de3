"""Fuse generated claims on two Dask workers of limited memory, and count the bytes that travel in each step.

python benchmarks/cluster.py [--values 54e6] [--memory 4GB]
"""

import argparse
import pickle
import resource
import tempfile
import time
from collections import defaultdict
from multiprocessing import get_context
from pathlib import Path

import polars as pl

import verifuse
from verifuse.cluster import Remote, local_cluster
from verifuse.simulation.sources import generate

COLUMNS, SOURCES, PER_OBJECT = 3, 20, 5


def write_claims(folder, values):
    """One world, cut into files of a million rows that each hold a part of most keys."""
    world = generate(int(values / COLUMNS / PER_OBJECT), SOURCES, per_object=PER_OBJECT, copiers=2, seed=0)
    for number, part in enumerate(world.claims.sample(fraction=1, shuffle=True, seed=0).iter_slices(1_000_000)):
        part.write_parquet(folder / "claims" / f"{number:03}.parquet")
    world.truth.write_parquet(folder / "truth.parquet")


def count_traffic():
    """Record, by step, the pickled size of what the client sends to a partition and gets back from it."""
    traffic, gather = defaultdict(list), Remote.gather

    def counting(self, step, *args, **kwargs):
        results = gather(self, step, *args, **kwargs)
        sent = len(pickle.dumps((args, kwargs))) * len(results)
        traffic[getattr(step, "__name__", "other")].append((len(results), sent + len(pickle.dumps(results))))
        return results

    Remote.gather = counting
    return traffic


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def two_workers(memory):
    return local_cluster(n_workers=2, memory_limit=memory)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=float, default=54e6)
    parser.add_argument("--memory", default="4GB", help="each worker's limit")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("claims").mkdir()
        writer = get_context("spawn").Process(target=write_claims, args=(folder, options.values))
        writer.start()  # in a process of its own, so that the client's peak is that of the run
        writer.join()
        with two_workers(options.memory) as client:
            traffic, workers, start = count_traffic(), set(client.nthreads()), time.perf_counter()
            result = verifuse.fuse(
                folder / "claims", key="model", source="source", scheduler=client, out=folder / "out"
            )
            seconds, client_peak = time.perf_counter() - start, peak_megabytes()
            worker_peak, lost = max(client.run(peak_megabytes).values()), len(workers - set(client.nthreads()))
        both = result.table.join(pl.read_parquet(folder / "truth.parquet").cast(pl.String), on="model")
        right = sum((both[column] == both[f"{column}_right"]).mean() for column in result.table.columns[1:]) / COLUMNS
    partitions, sample = traffic["_draw"][0]
    figures = {
        "Values": f"{result.sources['claims'].sum():,} in {partitions} partitions",
        "Time": f"{seconds:.0f} s",
        "Right cells": f"{right:.2%}",
        "A worker's peak memory": f"{worker_peak:,.0f} MB; {lost} workers lost",
        "The client's peak memory": f"{client_peak:,.0f} MB",
        "The sample that the sources are fitted on": f"{sample / 1e6:,.1f} MB",
        "All that the client gathers": f"{sum(size for calls in traffic.values() for _, size in calls) / 1e6:,.1f} MB",
    }
    print("| Measure | Result |", "|---|---|", *(f"| {name} | {text} |" for name, text in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
