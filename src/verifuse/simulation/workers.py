"""A simulated crowd: the five types of worker of Nguyen and others (2014), and copiers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Bools

RANGES = {"expert": (0.9, 1.0), "normal": (0.6, 0.9), "sloppy": (0.1, 0.4), "random": (0.4, 0.6), "uniform": (0.8, 1.0)}
"""Of sensitivity and specificity. A uniform spammer has one of them in this range, and the other in its mirror."""
SPAMMERS = ("random", "uniform")


@dataclass(frozen=True)
class Mix:
    """Shares of a crowd. The rest are normal workers."""

    experts: float = 0.0
    sloppy: float = 0.0
    spammers: float = 0.0
    copiers: float = 0.0
    accuracy: float | None = None
    """Of the normal workers, in place of their range."""
    copied: float = 0.9
    """The share of a copier's answers that are their leader's. The others are guesses."""

    def __post_init__(self) -> None:
        shares = (self.experts, self.sloppy, self.spammers, self.copiers)
        if not (min(shares) >= 0 and sum(shares) <= 1 + 1e-9):
            raise VerifuseError("Experts, sloppy workers, spammers and copiers are shares that add up to 1 at most.")
        if self.accuracy is not None and not 0.5 <= self.accuracy <= 1:
            raise VerifuseError(f"The accuracy of normal workers is between 0.5 and 1, not {self.accuracy}.")


def hire(count: int, mix: Mix, rng: np.random.Generator) -> pl.DataFrame:
    """`worker`, `kind`, `sensitivity`, `specificity`, and the `leader` whom each copies: their own number if nobody."""
    half = mix.spammers / 2
    shares = {"expert": mix.experts, "sloppy": mix.sloppy, "random": half, "uniform": half, "copier": mix.copiers}
    place = np.searchsorted(np.cumsum(list(shares.values())), (np.arange(count) + 0.5) / count)
    kind = rng.permutation(np.array([*shares, "normal"])[place])
    ranges = RANGES | {"copier": (0.5, 0.5)} | ({} if mix.accuracy is None else {"normal": (mix.accuracy,) * 2})
    low, high = np.array([ranges[each] for each in kind]).T
    rates = rng.uniform(low, high, size=(2, count))
    uniform = np.flatnonzero(kind == "uniform")
    mirrored = rng.integers(2, size=len(uniform))
    rates[mirrored, uniform] = 1 - rates[mirrored, uniform]
    leader = np.arange(count)
    honest = np.flatnonzero(~np.isin(kind, [*SPAMMERS, "copier"]))
    if len(honest):
        leader[kind == "copier"] = rng.choice(honest, np.count_nonzero(kind == "copier"))
    names = [f"w{number:0{len(str(count))}}" for number in range(1, count + 1)]
    return pl.DataFrame(
        {"worker": names, "kind": kind, "sensitivity": rates[0], "specificity": rates[1], "leader": leader}
    )


def opinions(workers: pl.DataFrame, truth: Bools, mix: Mix, rng: np.random.Generator) -> Bools:
    """Workers by pairs: what each would answer."""
    rates = workers.select("sensitivity", "specificity").iter_rows()
    chances_of_yes = (np.where(truth, sensitivity, 1 - specificity) for sensitivity, specificity in rates)
    own = np.array([rng.random(len(truth)) < chance for chance in chances_of_yes])
    for copier in np.flatnonzero(workers["kind"] == "copier"):
        own[copier] = np.where(rng.random(len(truth)) < mix.copied, own[workers["leader"][int(copier)]], own[copier])
    return own
