"""Generated claims about phones, after section 5.1.1 of Sun, Li, Gao and Wang (2018).

The paper gives the sizes and the sources' error rates. It leaves the columns open, so they are those of its running
example, and a mistake is any other value of the column, all equally likely.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats, Ints

RULES = ("cpu -> cores", "cpu -> frequency")
PHONES_PER_CPU = 20
CORES = 8
FREQUENCIES = 30
COPIED = 0.9
"""The share of its original's rows that a copier repeats."""


@dataclass(frozen=True)
class Generated:
    claims: pl.DataFrame
    """`source`, `model` (the key), `cpu`, `cores`, `frequency`."""
    truth: pl.DataFrame
    """The table that the claims should give."""
    sources: pl.DataFrame
    """`source`, its `error` rate, and the source that it `copies`, if any."""

    def right(self, cells: pl.DataFrame) -> pl.Series:
        """For each of a result's cells, whether it has the true value."""
        truth = self.truth.rename({"model": "key"}).unpivot(index="key", variable_name="column", value_name="true")
        judged = cells.join(truth, on=["key", "column"], how="left", maintain_order="left")
        return judged["value"].eq_missing(judged["true"])

    def accuracy(self, cells: pl.DataFrame) -> float:
        """The share of all true cells that a result has."""
        return float(self.right(cells).sum()) / (self.truth.height * (self.truth.width - 1))


def generate(
    objects: int = 10_000,
    sources: int = 500,
    *,
    per_object: float = 5,
    error: float = 0.05,
    concentration: float = 5,
    copiers: int = 0,
    seed: int = 0,
) -> Generated:
    """Error rates follow a Beta distribution whose mean is `error` and whose parameters add up to `concentration`.

    The `copiers` come on top of the `sources`, and all copy the worst of them.
    """
    rng = np.random.default_rng(seed)
    cpus = max(objects // PHONES_PER_CPU, 2)
    cpu = rng.integers(cpus, size=objects)
    truth = np.stack([cpu, rng.integers(CORES, size=cpus)[cpu], rng.integers(FREQUENCIES, size=cpus)[cpu]], axis=1)
    errors = rng.beta(error * concentration, (1 - error) * concentration, size=sources)
    model, source = _claimants(objects, sources, per_object, rng)
    values = _with_mistakes(truth[model], errors[source], np.array([cpus, CORES, FREQUENCIES]), rng)

    worst = int(errors.argmax())
    copier, row = np.nonzero(rng.random((copiers, np.sum(source == worst))) < COPIED)
    rows = np.append(np.arange(len(source)), np.flatnonzero(source == worst)[row])
    names = pl.Series("source", [f"s{number + 1}" for number in range(sources + copiers)])
    claims = _phones(model[rows], values[rows]).insert_column(0, names.gather(np.append(source, sources + copier)))
    about = {"error": [*errors, *[errors[worst]] * copiers], "copies": [None] * sources + [names[worst]] * copiers}
    described = pl.DataFrame({"source": names, **about}, schema_overrides={"copies": pl.String})
    return Generated(claims, _phones(np.arange(objects), truth), described)


def _claimants(objects: int, sources: int, per_object: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Distinct pairs of an object and a source, with at least one for every object."""
    first = np.arange(objects) * sources + rng.integers(sources, size=objects)
    share = (per_object - 1) / max(sources - 1, 1)
    more = rng.choice(objects * sources, round(min(share, 1) * objects * sources), replace=False)
    return np.divmod(np.union1d(first, more), sources)


def _with_mistakes(values: Ints, error: Floats, sizes: Ints, rng: np.random.Generator) -> Ints:
    wrong = rng.random(values.shape) < error[:, None]
    return (values + wrong * rng.integers(1, sizes, size=values.shape)) % sizes


def _phones(model: Ints, values: Ints) -> pl.DataFrame:
    codes = pl.DataFrame({"model": model, "cpu": values[:, 0], "cores": values[:, 1], "frequency": values[:, 2]})
    return codes.select(
        model=pl.format("phone{}", "model"),
        cpu=pl.format("chip{}", "cpu"),
        cores=(2 * pl.col("cores") + 2).cast(pl.String),
        frequency=(1000 + 100 * pl.col("frequency")).cast(pl.String),
    )
