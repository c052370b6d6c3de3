"""The linker's decisions as tables and as a summary."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.feedback import PAIR
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.partitions import Sums
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.confidence import ExpectedLinks
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import ScoredPairs
from verifuse.linkage.records import Records
from verifuse.linkage.resolution import Resolution
from verifuse.phrases import SummaryLine, count

DOUBTFUL = (0.05, 0.95)
"""The probabilities that `links.csv` lists."""
WORTH_A_LOOK = 0.3
"""The summary counts the pairs that stay apart although they are this probable."""
FEWEST_STORED = 50_000
"""Pairs that are out of the question are stored as well, likeliest first, up to this many in all."""
SHOWN_LETTERS = 300


@dataclass(frozen=True)
class RecordLinks:
    group: Ints
    """For each record, the first record of its group."""
    confidence: Floats
    pairs: pl.DataFrame
    """See `stored_pairs`."""
    links: pl.DataFrame
    """The pairs in doubt and the answered ones, by name."""
    expected: ExpectedLinks
    questions: pl.DataFrame | None

    def counts(self) -> "LinkCounts":
        joined = int((np.bincount(self.group)[self.group] > 1).sum())
        apart = self.links.filter(~pl.col("match"), pl.col("probability") > WORTH_A_LOOK).height
        return LinkCounts(len(self.group), joined, apart, self.expected)


@dataclass(frozen=True)
class LinkCounts(Sums):
    records: int
    joined: int
    apart: int
    """The doubtful links that are left open."""
    expected: ExpectedLinks

    def summary(self) -> Iterator[str]:
        line = f"Linked {self.joined:,} of {count(self.records, 'record')} to others"
        line += f"; {count(self.apart, 'doubtful link')} left open, see links.csv." if self.apart else "."
        yield SummaryLine(line, records=self.records, linked_records=self.joined, doubtful_links=self.apart)
        if self.expected.made:
            precision = self.expected.precision
            recall = self.expected.recall
            line = f"Expect {_percent(precision)} of the links to be right, "
            line += f"and {_percent(recall)} of the true ones found."
            yield SummaryLine(line, expected_precision=round(precision, 4), expected_recall=round(recall, 4))


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def stored_pairs(
    records: Records, scored: ScoredPairs, resolved: Resolution, compared: Comparisons, model: LinkModel
) -> pl.DataFrame:
    """PAIR, the records by number, `match`, `probability`, `own_log_odds`, and each `weight:COLUMN` in bits."""
    log_odds = scored.log_odds.copy()
    log_odds[resolved.places] = resolved.pairs.log_odds
    kept = np.zeros(len(scored), bool)
    kept[resolved.places] = True
    if (room := FEWEST_STORED - len(resolved.places)) > 0:
        dropped = np.flatnonzero(~kept)
        log_odds[dropped] = np.minimum(log_odds[dropped], -abs(log_odds[dropped]))
        kept[dropped[np.argsort(-log_odds[dropped], kind="stable")[:room]]] = True
    places = np.flatnonzero(kept)
    pairs = ScoredPairs(scored.left, scored.right, log_odds).take(places)
    weights = zip(model.fields, model.match_weights(compared.take(places)).round(1), strict=True)
    return pl.DataFrame(
        {
            **records.items.named(pairs.left, pairs.right).to_dict(),
            "left_number": pairs.left.astype(np.uint32),
            "right_number": pairs.right.astype(np.uint32),
            "match": resolved.group[pairs.left] == resolved.group[pairs.right],
            "probability": pairs.probability.astype(np.float32),
            "own_log_odds": scored.log_odds[places].astype(np.float32),
            **{f"weight:{field.name}": bits for field, bits in weights},
        }
    )


def doubtful_pairs(resolved: Resolution, answered: Ints) -> Ints:
    """Of the resolution's pairs, the doubtful ones, those that the groups overrule, and the `answered` candidates."""
    chance = resolved.pairs.probability
    joined = resolved.group[resolved.pairs.left] == resolved.group[resolved.pairs.right]
    return np.flatnonzero(
        np.where(joined, chance < DOUBTFUL[1], chance > DOUBTFUL[0]) | np.isin(resolved.places, answered)
    )


def links_table(records: Records, pairs: ScoredPairs, group: Ints) -> pl.DataFrame:
    match = pl.Series(group[pairs.left] == group[pairs.right])
    probability = pl.Series(pairs.probability.astype(float).round(4))
    return records.items.named(pairs.left, pairs.right).with_columns(match=match, probability=probability)


def questions_table(records: Records, pairs: ScoredPairs, gain: Floats) -> pl.DataFrame:
    shown = records.shown(pairs.ends.ravel())
    texts = (
        shown.sort("merged", "column").group_by("record").agg(pl.col("text").str.join(" | ").str.head(SHOWN_LETTERS))
    )
    asked = records.items.named(pairs.left, pairs.right).select(
        *PAIR,
        label=pl.lit(None, pl.String),
        kind=pl.lit("records"),
        gain=pl.Series(gain.round(6)),
        probability=pl.Series(pairs.probability.astype(float).round(4)),
    )
    for side in ("left", "right"):
        named = texts.rename({"record": side, "text": f"{side}_values"})
        asked = asked.join(named, side, "left", maintain_order="left")
    return asked
