"""Each command's job on a generated input of a given size."""

from workloads.answers import answers, judged_network
from workloads.claims import Shape, claims
from workloads.orders import PLANTED, orders
from workloads.people import people
from workloads.schemas import STYLES, schemas

from timing.bench import Bench, Job

USUAL = Shape()


def fuse(bench: Bench, values: int, shape: Shape = USUAL, about: str = "") -> Job:
    made = claims(bench.folder(), values, shape)
    options = {"key": "key", "source": "source", "rule": made.rules}
    return Job(f"{values:,} values{about and ', '}{about}", "fuse", [made.file], made.accuracy, options)


def repair(bench: Bench, rows: int) -> Job:
    made = orders(bench.folder(), rows)
    return Job(f"{rows:,} rows of 20 columns", "repair", [made.file], made.f1, {"rule": PLANTED})


def rules(bench: Bench, rows: int) -> Job:
    return Job(f"{rows:,} rows of 20 columns", "rules", [orders(bench.folder(), rows).file])


def aggregate(bench: Bench, count: int, labels: int = 4) -> Job:
    made = answers(bench.folder(), count, labels)
    return Job(f"{count:,} answers, {labels:,} labels", "aggregate", [made.file], made.accuracy)


def crowded(bench: Bench, count: int) -> Job:
    made = answers(bench.folder(), count, each=190, per_worker=19)
    return Job(f"{count:,} answers by {count // 19:,} workers, 190 a task", "aggregate", [made.file], made.accuracy)


def reconcile(bench: Bench, pairs: int) -> Job:
    made = judged_network(bench.folder(), pairs)
    return Job(f"{pairs:,} pairs, 2 answers each", "reconcile", [made.candidates], made.f1, {"answers": made.answers})


def simulate(bench: Bench, pairs: int) -> Job:
    return Job(f"{pairs:,} pairs", "simulate", [judged_network(bench.folder(), pairs).candidates])


def match(bench: Bench, columns: int, rows: int = 200) -> Job:
    made = schemas(bench.folder(), columns, rows)
    return Job(f"{len(STYLES)} tables of {columns:,} columns and {rows:,} rows", "match", made.files, made.f1)


def merge(bench: Bench, rows: int) -> Job:
    made = people(bench.folder(), rows)
    return Job(f"{len(made.files)} files of {rows:,} rows", "merge", made.files, made.f1)
