"""The tables about workers, with the evidence against spammers and copiers in plain words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.crowd.model import CrowdModel
from verifuse.inference.arrays import Bools, Floats
from verifuse.inference.copying import CopyLinks
from verifuse.phrases import SummaryLine

UNIFORM_SHARE = 0.8
"""A spammer who gives one label this often is said to repeat it, not to guess."""
LARGEST_ERROR = 0.5
"""An informedness with a larger standard error is not shown."""


@dataclass(frozen=True)
class WorkerReport:
    workers: pl.DataFrame
    copying: pl.DataFrame

    @classmethod
    def of(
        cls,
        names: pl.Series,
        answers: Floats,
        reliability: Floats,
        spammer: Bools | None = None,
        links: CopyLinks | None = None,
        why: pl.Series | None = None,
        **measures: Floats,
    ) -> Self:
        """`why` is the case against each worker, which is shown for spammers only."""
        count = len(names)
        links = CopyLinks.none(count) if links is None else links
        copying = links.table(names, links.met)
        workers = pl.DataFrame(
            {
                "worker": names,
                "answers": answers[:count].round().astype(int),
                "reliability": reliability[:count].round(4),
                "spammer": np.zeros(count, dtype=bool) if spammer is None else spammer[:count],
                "group": pl.Series(links.groups()[:count]).replace(0, None),
                **{name: values[:count].round(3) for name, values in measures.items()},
            }
        ).with_columns(why=pl.when("spammer").then(pl.lit(None, pl.String) if why is None else why.head(count)))
        evidence = pl.concat_str("why", "copies", separator="; ", ignore_nulls=True).replace("", None)
        workers = workers.join(_closest(copying), on="worker", how="left", maintain_order="left")
        return cls(workers.with_columns(evidence=evidence).drop("why", "copies"), copying)

    @classmethod
    def judged(cls, names: pl.Series, crowd: CrowdModel | None) -> Self:
        if crowd is None:
            return cls.of(names, np.empty(0), np.empty(0), informedness=np.empty(0))
        test = crowd.spam_test()
        facts = pl.DataFrame({"slope": test.slope, "error": 2 * test.error, "share": test.favourite_share})
        uniform = pl.format("gives one label to {}% of the tasks", (100 * pl.col("share")).round().cast(int))
        why = pl.format(
            "{}: informedness {} ± {}, where 0 is chance and 1 is perfect",
            pl.when(pl.col("share") >= UNIFORM_SHARE).then(uniform).otherwise(pl.lit("answers as if guessing")),
            pl.col("slope").round(2),
            pl.col("error").round(2),
        )
        report = cls.of(
            names,
            test.answers,
            crowd.skill.reliability,
            test.spammer,
            crowd.links,
            facts.select(why).to_series(),
            informedness=np.where(test.error < LARGEST_ERROR, test.slope.clip(-1, 1), np.nan),
        )
        return cls(report.workers.fill_nan(None), report.copying)

    def summary(self) -> list[str]:
        if self.workers.is_empty():
            return []
        workers = self.workers.height
        spammers = int(self.workers["spammer"].sum())
        copiers = self.workers["group"].count()
        groups = self.workers["group"].drop_nulls().n_unique()
        members = f", of {copiers:,} workers" if copiers else ""
        line = f"Workers: {workers:,}. Spammers: {spammers:,}. Copying groups: {groups:,}{members}."
        return [SummaryLine(line, workers=workers, spammers=spammers, worker_groups=groups, grouped_workers=copiers)]


def _closest(copying: pl.DataFrame) -> pl.DataFrame:
    """For each worker in a group, a sentence on their strongest link."""
    both = pl.concat([copying, copying.select(left="right", right="left", shared="shared", strength="strength")])
    best = both.sort("strength", "right", descending=[True, False]).unique("left", keep="first")
    sentence = pl.format(
        "errs together with {} on {} shared tasks (strength {})", "right", "shared", pl.col("strength").round(2)
    )
    return best.select(worker="left", copies=sentence)
