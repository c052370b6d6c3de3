"""The workbench on a large result: how long searching, sorting, opening a row and a round after a check take.

    python benchmarks/workbench.py [--command fuse] [--rows 700000]

Three lists of so many people are fused by a key, or merged without one. 700,000 each give over a million rows.
"""

import argparse
import re
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

import httpx
import polars as pl
from workloads.people import aligned, people

import verifuse

REPEATS = 7


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(command, made, out):
    if command == "merge":
        return verifuse.merge(made.files, out=out)
    rows = pl.concat(pl.read_csv(aligned(file), schema_overrides={"dob": pl.String}) for file in made.files)
    return verifuse.fuse(rows.join(made.truth, ["source", "row"]).drop("row"), key="entity", source="source", out=out)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--command", choices=["fuse", "merge"], default="fuse")
    parser.add_argument("--rows", type=int, default=700_000)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, httpx.Client(trust_env=False, timeout=None) as client:
        made = people(Path(folder), options.rows)
        out = Path(folder) / "out"
        start = time.perf_counter()
        table = run(options.command, made, out).table
        whole = time.perf_counter() - start
        print(f"{options.command}: {table.height:,} rows in {whole:.1f} s")
        _, first, last, born, *_ = table.columns
        person = table.drop_nulls().row(0, named=True)
        del table

        with verifuse.review(out, port=0) as app:

            def get(page, /, **query):
                return client.get(app.owner_link + page, params=query).raise_for_status()

            key = unquote(re.search(r'id="row-(.*?)"', get("/table").text)[1])
            pages = {
                "Search for a name": ("/table", {"q": f"{person[first]} {person[last]}"}),
                "Search for a letter": ("/table", {"q": "a"}),
                "Search for common words": ("/table", {"q": "example org 19"}),
                "Search in vain": ("/table", {"q": "xylophone"}),
                "Search one column": ("/table", {"q": person[last], "in": last}),
                "Filter": ("/table", {"only": "Doubtful", "page": 20}),
                "Sort by a text": ("/table", {"sort": last}),
                "Sort by a date": ("/table", {"sort": born}),
                "Open a row": ("/row", {"key": key}),
                "The dashboard": ("", {}),
            }
            for name, (page, query) in pages.items():
                waits = [1000 * timed(lambda page=page, query=query: get(page, **query)) for _ in range(REPEATS)]
                print(f"{name:24} first {waits[0]:5.0f} ms, median {statistics.median(waits):4.0f} ms")

            check = {"key": key, "column": last, "value": "Corrected"}
            start = time.perf_counter()
            client.post(f"{app.owner_link}/set_value", json=check).raise_for_status()
            assert "Corrected" in get("/row", key=key).text
            print(f"A check is shown after {1000 * (time.perf_counter() - start):.0f} ms")
            longest = 0
            while "True" in get("/pulse").json():
                longest = max(longest, timed(lambda: get("/pulse")))
                time.sleep(0.5)  # the app limits the rate of calls
            again = time.perf_counter() - start
            print(f"Its round takes {again:.1f} s, {again / whole:.2f} of the run; the server stalls {longest:.2f} s")


if __name__ == "__main__":
    main()
