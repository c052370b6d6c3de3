"""Matchers' candidate pairs, and their scores as evidence."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.grouped import sum_by
from verifuse.pairs.features import PairFeatures, Terms, WeightPrior
from verifuse.pairs.graph import Graph
from verifuse.pairs.network import is_loop, ordered, self_pair
from verifuse.tables import Table

BASE: WeightPrior = (0.0, 1.0)
SCORE: WeightPrior = (3.0, 1.5)
"""A lone pair with the top score is right about eight times in ten, as on real schema networks."""
BEHIND: WeightPrior = (-4.0, 2.5)
"""For each point of score by which a rival leads."""
UNSCORED = 0.7
"""The score of a candidate that has none: being listed speaks for it a little."""
MOST_MATCHERS = 40
"""Beyond this many, matchers get no weights of their own."""


def read_candidates(tables: Sequence[Table]) -> pl.DataFrame:
    """PAIR, `matcher` and `score` from 0 to 1, with one row for each matcher of each pair."""
    schema = dict.fromkeys((*PAIR, "matcher"), pl.String) | {"score": pl.Float64}
    frame = ordered(pl.concat([pl.DataFrame(schema=schema), *map(_candidates, tables)]))
    score = pl.col("score")
    rank = (score.rank() - 0.5) / score.count()
    scaled = pl.when((score.min() >= 0) & (score.max() <= 1)).then(score).otherwise(rank).over("matcher")
    return frame.with_columns(scaled.fill_null(UNSCORED)).group_by(*PAIR, "matcher").max()


def weigh(pairs: pl.DataFrame, graph: Graph, candidates: pl.DataFrame) -> PairFeatures:
    """The evidence on `pairs`, of which some may be no matcher's candidates."""
    terms: Terms = {"any pair": (np.ones(pairs.height), BASE)}
    if candidates.is_empty():
        return PairFeatures.of(terms)
    rows = candidates.join(pairs.with_row_index("pair"), on=PAIR).sort("matcher", "pair")
    pair, score = rows["pair"].to_numpy(), rows["score"].to_numpy() - 0.5
    count, matchers = np.bincount(pair, minlength=pairs.height), rows["matcher"].n_unique()
    mean = sum_by(pair, score, pairs.height) / np.maximum(count, 1)
    terms |= {
        "score": (mean, SCORE),
        "extreme score": (mean**2, (0.0, 2.0)),
        "behind a rival's score": (_behind(graph.slots, mean), BEHIND),
        "behind the item's best score": (_behind(graph.ends, mean), (0.0, 2.5)),
        "no candidate": ((count == 0).astype(float), (0.0, 1.5)),
    }
    if matchers > 1:
        terms["share of matchers"] = ((count / matchers - 0.5) * (count > 0), (4.0, 2.0))
    for (name,), own in rows.group_by("matcher", maintain_order=True) if 1 < matchers <= MOST_MATCHERS else ():
        listed, scored = np.zeros((2, pairs.height))
        listed[own["pair"]], scored[own["pair"]] = 1, own["score"] - own["score"].to_numpy().mean()
        terms |= {f"listed by {name}": (listed - listed.mean(), (0.0, 0.5)), f"score of {name}": (scored, (0.0, 2.0))}
    return PairFeatures.of({name: term for name, term in terms.items() if term[0].any()})


def texts(tables: Sequence[Table]) -> pl.DataFrame:
    """`source`, `item` and `text`, from the columns `left_text` and `right_text` that describe items to workers."""
    found = [pl.DataFrame(schema=dict.fromkeys(("source", "item", "text"), pl.String))]
    for table, side in product(tables, ("left", "right")):
        if table.find(f"{side}_text") and table.find(side):
            source = table.text(f"{side}_source").fill_null("") if table.find(f"{side}_source") else pl.lit("")
            found.append(pl.select(source=source, item=table.text(side), text=table.text(f"{side}_text")))
    return pl.concat(found).drop_nulls().group_by("source", "item").min()


def _behind(group: Ints, score: Floats) -> Floats:
    best = np.full(group.max() + 1, -np.inf)
    np.maximum.at(best, group.ravel(), np.tile(score, 2))
    return (best[group] - score).sum(axis=0)


def _candidates(table: Table) -> pl.DataFrame:
    sourced = table.find(*PAIR[::2]) is not None
    frame = pl.DataFrame({name: table.text(name) for name in (PAIR if sourced else PAIR[1::2])})
    for name in PAIR[1::2]:
        if len(rows := frame[name].is_null().arg_true()):
            raise VerifuseError(f"{table.where(rows[0])} has no {name} item. Fill it in, or remove the row.")
    frame = frame.select(pl.col(name).fill_null("") if name in frame else pl.lit("").alias(name) for name in PAIR)
    if len(rows := frame.select(is_loop()).to_series().arg_true()):
        raise self_pair(table.where(rows[0]), frame["left"][rows[0]])
    matcher = table.text("matcher").fill_null(table.name) if table.find("matcher") else pl.lit(table.name)
    return frame.with_columns(matcher=matcher, score=_scores(table))


def _scores(table: Table) -> pl.Series | pl.Expr:
    if (name := table.find("score", "probability", "confidence", "similarity")) is None:
        return pl.lit(None, pl.Float64)
    text = table.text(name)
    score = text.str.strip_suffix("%").str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    if len(rows := (text.is_not_null() & ~score.is_finite().fill_null(False)).arg_true()):
        raise VerifuseError(
            f"{table.where(rows[0])}: the {name} is {text[rows[0]]!r}. Write a number such as 0.8, or leave it blank."
        )
    return score / (1 + 99 * text.str.ends_with("%").cast(pl.Float64))
