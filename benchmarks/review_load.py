"""Many workers at once on one review server: how long the next question takes, and whether every answer is kept.

python benchmarks/review_load.py [--workers 100] [--pairs 15000] [--seconds 30] [--think 1]
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl

import verifuse
from verifuse.feedback import PAIR
from verifuse.runs import answers
from verifuse.simulation.networks import network

SOURCES, PAIRS_PER_ITEM, ACCURACY = 6, 26, 0.9


def work(link, truth, number, seconds, think):
    """One worker's acknowledged answers, and the wait from sending each until the next question had arrived."""
    random, name, link = np.random.default_rng(number), f"w{number}", urlsplit(link)
    given, waits, end = [], [], time.monotonic() + seconds
    with closing(HTTPConnection(link.netloc)) as connection:

        def post(path, **body):
            connection.request("POST", path, json.dumps(body))
            response = connection.getresponse()
            assert response.status == 200, response.read()
            return json.load(response)

        desk = "/work/" + post(link.path, name=name)["token"]
        screen = post(f"{desk}/next")
        while time.monotonic() < end and screen["card"]:
            time.sleep(random.uniform(0, 2 * think))
            pair = tuple(screen["card"]["subject"][part] for part in PAIR)
            yes = (pair in truth) == (random.random() < ACCURACY)
            start = time.perf_counter()
            screen = post(f"{desk}/answer", question=screen["question"], choice=int(not yes))
            waits.append(time.perf_counter() - start)
            assert screen["saved"]
            given.append((name, *pair, "yes" if yes else "no"))
    return given, waits


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=100)
    parser.add_argument("--pairs", type=int, default=15_000)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--think", type=float, default=1, help="a worker's mean seconds for one question")
    options = parser.parse_args()

    pairs = network(SOURCES, options.pairs // PAIRS_PER_ITEM, np.random.default_rng(0)).head(options.pairs)
    truth = set(pairs.filter("true").select(PAIR).rows())
    with tempfile.TemporaryDirectory() as out:
        verifuse.reconcile(pairs.drop("true"), out=out)
        command = [Path(sys.executable).with_name("verifuse"), "review", out, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = next(found[0] for line in server.stdout if (found := re.search(r"http\S+/join/\S+", line)))
                with ThreadPoolExecutor(options.workers) as pool:
                    jobs = [
                        pool.submit(work, link, truth, n, options.seconds, options.think)
                        for n in range(options.workers)
                    ]
            finally:
                server.terminate()
                server.communicate()
        given = Counter(answer for job in jobs for answer in job.result()[0])
        stored = Counter(answers.stored(out)[0].select("worker", *PAIR, "label").rows())
        counted = pl.read_csv(Path(out) / "workers.csv")["answers"].sum()
        with closing(answers.connect(out)) as store:
            rounds = store.execute("SELECT count(*) - 1 FROM progress").fetchone()[0]

    median, p95, p99 = 1000 * np.percentile([wait for job in jobs for wait in job.result()[1]], [50, 95, 99])
    lost, extra = (given - stored).total(), (stored - given).total()
    print(f"{options.workers} workers, {pairs.height:,} pairs, {given.total() / options.seconds:.0f} answers/s")
    print(f"Next question: median {median:.1f} ms, 95th percentile {p95:.1f} ms, 99th {p99:.1f} ms")
    print(f"Answers: {given.total():,} acknowledged, {counted:,} in the result, {lost} lost, {extra} stored twice")
    print(f"Rounds of inference meanwhile: {rounds}")
    sys.exit(bool(lost or extra or counted != given.total()))


if __name__ == "__main__":
    main()
