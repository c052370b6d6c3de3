"""The cases of `merge`, and of what follows one."""

import sys

from workloads.people import aligned, next_week, one_file, people
from workloads.products import products

from timing import jobs
from timing.bench import HERE, VERIFUSE, Bench, Job, Timing

RECORDS = 100_000


def merge(bench: Bench) -> None:
    """Three files of 100,000 rows beside Splink, which only links, and is given matched columns."""
    rows = bench.scaled(RECORDS, 1000)
    job = jobs.merge(bench, rows)
    _, ours = bench.growth(jobs.merge(bench, rows // 10), job)
    bench.function(job)
    _beside_splink(bench, job, ours)


def merge_large(bench: Bench) -> None:
    """The same on three files of a million rows."""
    job = jobs.merge(bench, bench.scaled(10 * RECORDS, 1000))
    ours = bench.command(job)
    peer = _beside_splink(bench, job, ours)
    bench.figure(f"`merge`, {job.size}: memory against Splink's", ours.peak / peer.peak, most=0.5)


def merge_shapes(bench: Bench) -> None:
    """One file of people, products with long texts, and the real sets in --data."""
    rows = bench.scaled(RECORDS, 1000)
    made = one_file(people(bench.folder(), rows))
    bench.command(Job(f"one file of {3 * rows:,} rows", "merge", made.files, made.f1))
    catalogues = {size: products(bench.folder(), size) for size in (rows // 20, rows // 2)}
    bench.growth(*(Job(f"2 files of {n:,} products", "merge", made.files, made.f1) for n, made in catalogues.items()))
    for sources in sorted(bench.data.glob("link/*/sources")) if bench.data else ():
        bench.command(Job(sources.parent.name, "merge", sorted(sources.iterdir())))


def weekly(bench: Bench) -> None:
    """After a merge of three files of 100,000 rows: `evaluate`, a round of review, and next week's run."""
    made = people(bench.folder(), rows := bench.scaled(RECORDS, 1000))
    first = bench.command(Job(size := f"3 files of {rows:,} rows", "merge", made.files, made.f1))
    made.truth.write_csv(truth := bench.folder() / "truth.csv")
    bench.time(size, "`verifuse evaluate --truth`", lambda _: [VERIFUSE, "evaluate", first.out, "--truth", truth])
    bench.time(size, "`verifuse evaluate --sample`", lambda _: [VERIFUSE, "evaluate", first.out, "--sample", 200])
    round_ = bench.time(
        size, "A round of review", lambda out: [sys.executable, HERE / "review_round.py", out, first.out]
    )
    bench.figure(f"A round of review, {size}: time against a full run", round_.call / first.wall, most=0.33)
    next_week(made)
    again = bench.time(
        size, "`verifuse merge`, a week later", lambda _: [VERIFUSE, "merge", *made.files, "-o", first.out]
    )
    bench.figure(f"`merge` a week later, {size}: time against the first", again.wall / first.wall)


def _beside_splink(bench: Bench, job: Job, whole: Timing) -> Timing:
    peer = bench.peer(job, "Splink, linking alone", "splink_link.py", *map(aligned, job.files), environment="splink")
    script = HERE / "linking.py"
    ours = bench.time(
        job.size, "verifuse, linking alone", lambda out: [sys.executable, script, out, *job.files], job.judge
    )
    bench.figure(f"`merge`, {job.size}: linking time against Splink's", ours.call / peer.wall, most=0.5)
    bench.figure(f"`merge`, {job.size}: whole time against Splink's linking", whole.wall / peer.wall, most=1)
    return peer


CASES = (merge, merge_large, merge_shapes, weekly)
