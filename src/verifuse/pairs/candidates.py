"""Matchers' candidate pairs, and their scores as features."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class ScoreParameters:
    """The priors on the features' weights were chosen on the schema networks of the benchmarks."""

    intercept: WeightPrior = (0.0, 1.0)
    score: WeightPrior = (3.0, 1.5)
    """A lone pair with the top score is right about eight times in ten there."""
    squared_score: WeightPrior = (0.0, 2.0)
    behind_rival: WeightPrior = (-4.0, 2.5)
    """For each point of score by which a rival leads."""
    behind_best: WeightPrior = (0.0, 2.5)
    """The same for the item's best pair in any source."""
    no_candidate: WeightPrior = (0.0, 1.5)
    share_of_matchers: WeightPrior = (4.0, 2.0)
    listed_by_matcher: WeightPrior = (0.0, 0.5)
    score_of_matcher: WeightPrior = (0.0, 2.0)
    unscored: float = 0.7
    """The score of a candidate that has none: being listed speaks for it a little."""
    most_matchers: int = 40
    """Beyond this many, matchers get no weights of their own."""
    least_top_share: float = 0.5
    """Scores are out of 10, 100 or 1,000 if none is negative and the best is above this share of that."""


PARAMETERS = ScoreParameters()


def read_candidates(tables: Sequence[Table]) -> pl.DataFrame:
    """PAIR, `matcher` and `score` from 0 to 1, with one row for each matcher of each pair."""
    schema = dict.fromkeys((*PAIR, "matcher"), pl.String) | {"score": pl.Float64}
    frame = ordered(pl.concat([pl.DataFrame(schema=schema), *map(_candidates, tables)]))
    score = _rescaled(pl.col("score")).over("matcher").fill_null(PARAMETERS.unscored)
    return frame.with_columns(score=score).group_by(*PAIR, "matcher").max()


def _rescaled(score: pl.Expr) -> pl.Expr:
    """One matcher's scores as shares, as points out of a power of ten, or else by rank."""
    full_marks = 10 ** score.max().clip(1).log10().ceil()
    has_scale = (full_marks == 1) | (score.max() > PARAMETERS.least_top_share * full_marks)
    by_rank = (score.rank() - 0.5) / score.count()
    return pl.when(has_scale & (score.min() >= 0)).then(score / full_marks).otherwise(by_rank)


def score_features(pairs: pl.DataFrame, graph: Graph, candidates: pl.DataFrame) -> PairFeatures:
    """The features of `pairs`, of which some may be no matcher's candidates."""
    terms: Terms = {"any pair": (np.ones(pairs.height), PARAMETERS.intercept)}
    if candidates.is_empty():
        return PairFeatures.of(terms)
    rows = candidates.join(pairs.with_row_index("pair"), on=PAIR).sort("matcher", "pair")
    pair = rows["pair"].to_numpy()
    listings = np.bincount(pair, minlength=pairs.height)
    score = sum_by(pair, rows["score"].to_numpy() - 0.5, pairs.height) / np.maximum(listings, 1)
    terms |= {
        "score": (score, PARAMETERS.score),
        "extreme score": (score**2, PARAMETERS.squared_score),
        "behind a rival's score": (_behind(graph.slots, score), PARAMETERS.behind_rival),
        "behind the item's best score": (_behind(graph.ends, score), PARAMETERS.behind_best),
        "no candidate": ((listings == 0).astype(float), PARAMETERS.no_candidate),
    }
    matchers = rows["matcher"].n_unique()
    if matchers > 1:
        terms["share of matchers"] = ((listings / matchers - 0.5) * (listings > 0), PARAMETERS.share_of_matchers)
    if 1 < matchers <= PARAMETERS.most_matchers:
        for (name,), own in rows.group_by("matcher", maintain_order=True):
            terms |= _matcher_terms(str(name), own, pairs.height)
    return PairFeatures.of({name: (values, prior) for name, (values, prior) in terms.items() if values.any()})


def _matcher_terms(name: str, rows: pl.DataFrame, pairs: int) -> Terms:
    listed, score = np.zeros((2, pairs))
    listed[rows["pair"]] = 1
    score[rows["pair"]] = rows["score"] - rows["score"].to_numpy().mean()
    return {
        f"listed by {name}": (listed - listed.mean(), PARAMETERS.listed_by_matcher),
        f"score of {name}": (score, PARAMETERS.score_of_matcher),
    }


def texts(tables: Sequence[Table]) -> pl.DataFrame:
    """`source`, `item` and `text`, from the columns `left_text` and `right_text` that describe items to workers."""
    found = [pl.DataFrame(schema=dict.fromkeys(("source", "item", "text"), pl.String))]
    for table, side in product(tables, ("left", "right")):
        if table.find(f"{side}_text") and table.find(side):
            source = table.text(f"{side}_source").fill_null("") if table.find(f"{side}_source") else pl.lit("")
            found.append(pl.select(source=source, item=table.text(side), text=table.text(f"{side}_text")))
    return pl.concat(found).drop_nulls().group_by("source", "item").min()


def _behind(group: Ints, score: Floats) -> Floats:
    """How far each pair's score is below the best of its group, summed over its two ends."""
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
    return (score / 100).zip_with(text.str.ends_with("%").fill_null(False), score)
