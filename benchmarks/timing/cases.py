"""What is timed, beside which peer, and against which target. Sizes are those of a full run."""

from dataclasses import replace

import polars as pl
from workloads.claims import Shape
from workloads.schemas import stored
from workloads.texts import varied

from timing import environments, jobs, merging
from timing.bench import HERE, VERIFUSE, Bench, Job, Timing

VALUES, ANSWERS, PAIRS, ROWS = 3_000_000, 1_000_000, 100_000, 1_000_000
ROUNDS = 100
"""Of Dawid-Skene at equal iterations: the most that either side runs by default."""
SHAPES = {
    "100,000 sources, 3 columns": Shape(sources=100_000, columns=3),
    "3 columns": Shape(columns=3),
    "300 columns": Shape(columns=300),
    "3 distinct values": Shape(distinct=3),
    "nearly all distinct": Shape(distinct=None),
    "times and names in four formats": Shape(distinct=20_000, texts=varied),
    "100,000 sources, all on one key": Shape(sources=100_000, columns=3, crowded=True),
    "29 rules": Shape(columns=30, rules=True),
}


def start(bench: Bench) -> None:
    """The help, and the first run in a new environment."""
    fresh = environments.install(bench.folder(), [str(HERE.parents[1])]) / "verifuse"
    arguments = jobs.fuse(bench, 30, Shape(columns=3)).arguments()
    first = bench.time("10 rows", "`verifuse fuse`, first run", lambda out: [fresh, *arguments, "-o", out], repeats=1)
    bench.figure("A ten-row `fuse`, first run after install", first.wall, " s", most=1.5)
    bench.figure(
        "`verifuse --help`", bench.time("", "`verifuse --help`", lambda _: [fresh, "--help"]).wall, " s", most=0.3
    )


def small(bench: Bench) -> None:
    """Every command and function on a small input."""
    sizes = {jobs.merge: 300, jobs.fuse: 1000, jobs.repair: 1000, jobs.rules: 1000, jobs.match: 20}
    for make, size in (sizes | {jobs.reconcile: 1000, jobs.aggregate: 1000, jobs.simulate: 200}).items():
        job = make(bench, size)
        bench.command(job)
        bench.function(job)
    bench.command(Job("", "demo", []))


def fuse(bench: Bench) -> None:
    """3 million values beside the floor and truthdiscovery, and `explain` on the result."""
    job = jobs.fuse(bench, bench.scaled(VALUES))
    ours = _beside_floor(bench, job, most=4)
    bench.function(job)
    bench.time(job.size, "`verifuse explain`", lambda _: [VERIFUSE, "explain", ours.out, "k1"])
    peer = bench.peer(job, "truthdiscovery, PooledInvestment", "pooled_investment.py", environment="truthdiscovery")
    bench.figure(f"`fuse`, {job.size}: speed against PooledInvestment", peer.wall / ours.wall, least=10)


def fuse_real(bench: Bench) -> None:
    """The real claims in --data beside the floor, and the largest set twenty times over."""
    files = sorted(bench.data.glob("fuse/*/claims.csv"), key=lambda file: file.stat().st_size) if bench.data else []
    named = {file.parent.name: file for file in files}
    if files:
        claims = pl.read_csv(files[-1], infer_schema=False)
        copies = (claims.with_columns(pl.col("object") + f" {number}") for number in range(20))
        pl.concat(copies).write_csv(named.setdefault(f"20 × {files[-1].parent.name}", bench.folder() / "claims.csv"))
    for name, file in named.items():
        job = Job(name, "fuse", [file], options={"key": "object", "source": "source"})
        _beside_floor(bench, job, most=3.5)


def fuse_large(bench: Bench) -> None:
    """30 million values against 3 million."""
    values = 10 * bench.scaled(VALUES)
    _, large = bench.growth(jobs.fuse(bench, values // 10), jobs.fuse(bench, values))
    bench.figure(f"`fuse`, {large.size}: peak memory for each value", large.peak / values, " bytes", most=120)


def shapes(bench: Bench) -> None:
    """A million values in the usual shape (20 sources, 10 columns) and in others, beside the floor."""
    values = bench.scaled(VALUES // 3, 3000)
    _beside_floor(bench, jobs.fuse(bench, values), most=5)
    for about, shape in SHAPES.items():
        _beside_floor(bench, jobs.fuse(bench, values, shape, about), most=5)


def repair(bench: Bench) -> None:
    """`repair` and `rules` on a million rows, and their functions on a tenth of that."""
    for make, seconds, gigabytes in ((jobs.repair, 15, 2), (jobs.rules, 60, 4)):
        job = make(bench, bench.scaled(ROWS))
        ours = bench.command(job)
        bench.function(make(bench, bench.scaled(ROWS // 10)))
        bench.figure(f"`{job.name}`, {job.size}: time", ours.wall, " s", most=seconds)
        bench.figure(f"`{job.name}`, {job.size}: peak memory", ours.peak / 1e9, " GB", most=gigabytes)


def aggregate(bench: Bench) -> None:
    """A million answers beside crowd-kit, call against call; ten million; and many labels."""
    count = bench.scaled(ANSWERS)
    job, script = jobs.aggregate(bench, count), "dawid_skene.py"
    ours, peer = bench.function(job), bench.peer(job, "crowd-kit, Dawid-Skene", script, environment="crowd-kit")
    bench.figure(f"`aggregate`, {job.size}: speed against crowd-kit's Dawid-Skene", peer.call / ours.call, least=2)
    ours = bench.function(replace(job, options={"method": "dawid-skene"}), ROUNDS)
    program = f"crowd-kit, Dawid-Skene, {ROUNDS} rounds"
    peer = bench.peer(job, program, script, *job.files, ROUNDS, environment="crowd-kit")
    bench.figure(f"`dawid-skene`, {job.size}: speed against {program}", peer.call / ours.call, least=20)
    bench.growth(job, jobs.aggregate(bench, 10 * count))
    bench.command(jobs.aggregate(bench, count, 1000))
    crowded = bench.command(jobs.crowded(bench, bench.scaled(190_000, 1000)))
    bench.figure(f"`aggregate`, {crowded.size}: peak memory", crowded.peak / 1e6, " MB", most=500)


def reconcile(bench: Bench) -> None:
    """100,000 pairs, and a million."""
    job = jobs.reconcile(bench, pairs := bench.scaled(PAIRS))
    bench.function(job)
    ours, _ = bench.growth(job, jobs.reconcile(bench, 10 * pairs))
    bench.figure(f"`reconcile`, {job.size}: time", ours.wall, " s", most=10)


def match(bench: Bench) -> None:
    """Ten times the columns, ten times the rows, and beside COMA the largest network in --data, or a generated one."""
    columns, rows = bench.scaled(50, 5), bench.scaled(20_000)
    bench.growth(jobs.match(bench, columns), jobs.match(bench, 10 * columns))
    bench.growth(jobs.match(bench, 20, rows), jobs.match(bench, 20, 10 * rows))
    job = jobs.match(bench, columns)
    if bench.data:
        folder = max(bench.data.glob("schemas/*/tables"), key=lambda tables: len(list(tables.iterdir()))).parent
        real = stored(folder, bench.scale)
        job = Job(f"{len(real.files)} tables of {folder.name}", "match", real.files, real.f1)
    ours, peer = bench.command(job), bench.peer(job, "Valentine, COMA", "coma.py", environment="valentine")
    bench.function(job)
    bench.figure(f"`match`, {job.size}: speed against COMA", peer.wall / ours.wall, least=20)


def _beside_floor(bench: Bench, job: Job, most: float | None = None) -> Timing:
    ours, floor = (
        bench.command(job),
        bench.peer(job, "Polars vote, the floor", "polars_vote.py", *job.files, job.options["key"]),
    )
    bench.figure(f"`fuse`, {job.size}: time against the floor", ours.wall / floor.wall, most=most)
    return ours


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (start, small, fuse, fuse_real, fuse_large, shapes, repair, aggregate, reconcile, match, *merging.CASES)
}
