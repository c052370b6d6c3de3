"""Tables about the same things, each with its own style of header and its own sample of the values."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from workloads.scores import pair_f1
from workloads.texts import plain, skewed, words

STYLES = {
    "snake": lambda first, second: f"{first}_{second}".lower(),
    "camel": lambda first, second: f"{first.lower()}{second}",
    "short": lambda first, second: f"{first[:4]}_{second[:5]}".upper(),
    "nested": lambda first, second: f"{first}.{second}",
    "turned": lambda first, second: f"{second} of {first}",
}
POOL = 1.25
"""Things in all, for each column of one table."""
DISTINCT = 500


@dataclass(frozen=True)
class Schemas:
    files: list[Path]
    truth: pl.DataFrame

    def f1(self, out: Path) -> float:
        return pair_f1(out, self.truth)


def schemas(folder: Path, columns: int, rows: int) -> Schemas:
    rng = np.random.default_rng(0)
    things = int(columns * POOL)
    side = int(things**0.5) * 3  # so that each word is in several headers
    first, second = np.divmod(rng.choice(side**2, things, replace=False), side)
    names = list(zip(words(side, rng).gather(first), words(side, rng).gather(second), strict=True))
    values, listed = [plain(thing, DISTINCT, rng)[0] for thing in range(things)], []
    for source, style in STYLES.items():
        headers = {style(*names[thing]): thing for thing in rng.choice(things, columns, replace=False)}
        table = {header: values[thing].gather(skewed(DISTINCT, rows, rng)) for header, thing in headers.items()}
        pl.DataFrame(table).write_csv(folder / f"{source}.csv")
        listed.append(pl.DataFrame({"left_source": source, "left": list(headers), "thing": list(headers.values())}))
    left = pl.concat(listed)
    pairs = left.join(left.rename({"left_source": "right_source", "left": "right"}), on="thing")
    return Schemas(
        [folder / f"{name}.csv" for name in STYLES], pairs.filter(pl.col("left_source") < pl.col("right_source"))
    )


def stored(folder: Path, share: float) -> Schemas:
    """A share of a real network, which has a file for each table in `tables` and the true pairs in truth.csv."""
    files = sorted((folder / "tables").iterdir())
    files = files[: max(round(len(files) * share), 2)]
    kept = pl.col("left_source", "right_source").is_in([file.stem for file in files])
    return Schemas(files, pl.read_csv(folder / "truth.csv", infer_schema=False).filter(pl.all_horizontal(kept)))
