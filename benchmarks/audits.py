"""How often an audit's 95% intervals hold the truth.

    python benchmarks/audits.py DATA/link [SET...] [--audits 40] [--sample 200]

Each folder has sources/ and truth.csv. It is merged once; then each seeded audit of its links is answered from the
truth, and its intervals are set against the figures over all pairs.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import verifuse
from verifuse.evaluation import audits, questions
from verifuse.evaluation.decisions import Decisions
from verifuse.feedback import read_feedback
from verifuse.tables import read

MEASURES = ("precision", "recall", "F1")
TARGET = 0.9


def simulate(folder: Path, out: Path, repeats: int, size: int) -> pl.DataFrame:
    """Each audit's `measure` with its estimate and interval, and the `truth`."""
    if not out.exists():
        verifuse.merge(sorted((folder / "sources").iterdir()), out=out)
    exact = verifuse.evaluate(out, truth=folder / "truth.csv").scores.filter(subject="links")
    records, truth = (pl.read_csv(file, infer_schema=False) for file in (out / "records.csv", folder / "truth.csv"))
    entity = dict(records.join(truth, on=["source", "row"]).select("record", "entity").rows())
    decisions = Decisions(out)
    estimates = []
    for seed in range(repeats):
        sample = questions.sample(decisions, size, ["links"], np.random.default_rng(seed))
        audit = audits.Audit(1, out / "audit.csv", sample)
        answered = audit.questions.with_columns(label=pl.col("left").replace(entity) == pl.col("right").replace(entity))
        estimates.append(audits.estimate(audit, read_feedback([], [read(answered)])).scores)
    return pl.concat(estimates).join(exact.select("measure", truth="value"), on="measure")


def main(data: Path, names: list[str], work: Path, repeats: int, size: int) -> None:
    print("| Set | " + " | ".join(f"{name}: true, estimated, width, held" for name in MEASURES) + " |")
    print("|---" * (len(MEASURES) + 1) + "|")
    holds = pl.col("truth").is_between("low", "high")
    every = []
    for folder in sorted(each for each in data.iterdir() if not names or each.name in names):
        every.append(simulate(folder, work / folder.name, repeats, size))
        figures = (
            pl.mean("truth"),
            pl.mean("value"),
            (pl.col("high") - pl.col("low")).mean(),
            holds.mean().alias("held"),
        )
        cells = (every[-1].filter(measure=name).select(figures).row(0) for name in MEASURES)
        print(f"| {folder.name} | " + " | ".join("{:.3f}, {:.3f}, {:.3f}, {:.0%}".format(*c) for c in cells) + " |")
    print(f"\nAll intervals: {pl.concat(every).select(holds.mean()).item():.1%} hold the truth. Target: {TARGET:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--audits", type=int, default=40)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="Keep the merges in this folder, and use those that are there.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.data, arguments.sets, arguments.keep or Path(scratch), arguments.audits, arguments.sample)
