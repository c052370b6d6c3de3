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

from workloads.orders import PLANTED, orders

import verifuse
from verifuse.constraints import parse, read_rules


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
        file, command = orders(Path(folder), rows).file, Path(sys.executable).with_name("verifuse")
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
