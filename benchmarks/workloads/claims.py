"""Sources of unequal reliability, some of them copiers, that describe the same keys."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from workloads.texts import Spellings, plain, skewed

ROWS_PER_KEY = 6
RELIABILITY = (0.4, 0.95)
COPIER_EVERY = 10
"""One source in so many repeats the one before it."""


@dataclass(frozen=True)
class Shape:
    sources: int = 20
    columns: int = 10
    distinct: int | None = 1000
    """Values in a column. None gives nearly every cell, and every mistake, its own."""
    texts: Callable[[int, int, np.random.Generator], Spellings] = plain
    crowded: bool = False
    """Whether every source also describes the first key."""
    rules: bool = False
    """Whether each column but the first follows from an earlier one."""


@dataclass(frozen=True)
class Claims:
    file: Path
    rules: list[str]
    truth: dict[str, Spellings]
    """For each column, every key's true value."""

    def accuracy(self, out: Path) -> float:
        table = pl.read_csv(out / "table.csv", infer_schema=False)
        keys = table["key"].str.strip_prefix("k").cast(int)
        right = sum(
            pl.select(pl.any_horizontal(table[name] == texts.gather(keys) for texts in spellings).sum()).item()
            for name, spellings in self.truth.items()
        )
        return right / sum(len(spellings[0]) for spellings in self.truth.values())


def claims(folder: Path, values: int, shape: Shape) -> Claims:
    rng = np.random.default_rng(0)
    key, source = _rows(max(values // shape.columns, ROWS_PER_KEY), shape, rng)
    # A copier and its original are one voice, and so make the same mistakes.
    voices, voice = np.unique(key * shape.sources + source - (source % COPIER_EVERY == 1), return_inverse=True)
    reliability = rng.uniform(*RELIABILITY, shape.sources)[voices % shape.sources]
    distinct, keys = shape.distinct or 4 * len(key), key.max() + 1
    table = {"source": "s" + pl.Series(source).cast(str), "key": "k" + pl.Series(key).cast(str)}
    codes, truth, rules = [], {}, []
    for column in range(shape.columns):
        true, spellings = rng.integers(distinct, size=keys), shape.texts(column, distinct, rng)
        if shape.rules and column:
            true = rng.integers(distinct, size=distinct)[codes[column // 3]]
            rules.append(f"c{column // 3} -> c{column}")
        wrong = rng.integers(distinct, size=len(voices))
        said = np.where(rng.random(len(voices)) < reliability, true[voices // shape.sources], wrong)[voice]
        table[f"c{column}"] = pl.concat(spellings).gather(source % len(spellings) * distinct + said)
        truth[f"c{column}"] = [texts.gather(true) for texts in spellings]
        codes.append(true)
    pl.DataFrame(table).write_csv(file := folder / "claims.csv")
    return Claims(file, rules, truth)


def _rows(count: int, shape: Shape, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The key and the source of each row, source after source. No source describes a key twice."""
    everyone = np.arange(min(shape.sources, count // 3))
    drawn = np.concatenate([everyone, skewed(shape.sources, 2 * count, rng)])
    pairs = np.arange(len(drawn)) // ROWS_PER_KEY * shape.sources + drawn
    if shape.crowded:
        pairs = np.concatenate([everyone, pairs])
    key, source = np.divmod(np.unique(pairs)[:count], shape.sources)
    order = np.argsort(source, kind="stable")
    return key[order], source[order]
