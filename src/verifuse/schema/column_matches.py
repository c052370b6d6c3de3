"""Deciding the columns of all tables as one network, and grouping them."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.feedback.items import Items, places
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.pairs import PairDecisions, clustering, decide_pairs, questions
from verifuse.pairs.candidates import read_candidates
from verifuse.schema.consistency import symmetric
from verifuse.schema.match_prior import PARAMETERS, candidate_features
from verifuse.schema.similarity import ColumnSimilarity
from verifuse.tables import Table

log = logging.getLogger(__name__)

ColumnPair = tuple[int, int]
"""Two columns' numbers, the lower first."""


@dataclass(frozen=True)
class ColumnMatches:
    columns: pl.DataFrame
    """`source`, `column`, `position`, `filled`, `samples`, `group` and `confidence`, table by table."""
    matches: pl.DataFrame
    candidates: tuple[Ints, Ints]
    """The left and right ends of the pairs that were decided."""
    settled: PairDecisions
    feedback: Feedback
    """The part of the feedback that is about columns."""
    questions: pl.DataFrame | None = None

    def cells_at_stake(self) -> pl.Series:
        """For each question, the cells that its answer could move.

        One answer says little about a column that other pairs hold in its group, or about two groups that share a
        source and so cannot be joined.
        """
        assert self.questions is not None
        asked = Items(self.columns.select("source", name="column")).numbered(self.questions)
        columns = self.columns.with_columns(sources=pl.col("source").implode().over("group"))
        one, other = columns[asked["one"]], columns[asked["other"]]
        doubts = 1 - np.array([one["confidence"], other["confidence"]])
        pair_doubt = 1 + 1e-9 - asked["probability"].to_numpy()
        partners = np.maximum(one["sources"].list.len().to_numpy() - 1, 1)
        chance_to_part = np.minimum(doubts.max(axis=0) / pair_doubt, 1) / partners**2
        share_a_source = one["sources"].list.set_intersection(other["sources"]).list.len() > 0
        chance_to_join = np.where(share_a_source, doubts.min(axis=0), 1)
        cells = np.minimum(one["filled"].to_numpy(), other["filled"].to_numpy())
        return pl.Series(cells * np.where(one["group"] == other["group"], chance_to_part, chance_to_join))


class ColumnMatcher:
    """The columns can be decided again and again, as linked rows tell more about them."""

    def __init__(self, columns: ColumnSimilarity, feedback: Feedback, candidates: Sequence[Table] = ()) -> None:
        self.columns = columns
        self._items = Items(self.columns.frame.select("source", name="column"))
        self._said = self._items.said(feedback)
        self._scores = _other_matchers(self._items, candidates)
        if len(self._said.left):
            self.columns = columns.refitted(self._said.left, self._said.right, self._said.yes)
        self.decide = cache(self._decide)

    def answered(self, *, yes: bool) -> set[ColumnPair]:
        """The pairs that a check, or else most workers, gave this answer."""
        chosen = self._said.yes > 0.5 if yes else self._said.yes < 0.5
        return set(zip(self._said.left[chosen].tolist(), self._said.right[chosen].tolist(), strict=True))

    def with_questions(self, matches: ColumnMatches, ask: int) -> ColumnMatches:
        if not ask:
            return matches
        left, right = matches.candidates
        asked = questions.choose(matches.settled, left, right, ask, "columns")
        samples = self.columns.frame["samples"].list.join(" | ").replace("", None)
        pair = asked["pair"].to_numpy()
        shown = asked.drop("pair").with_columns(left_values=samples[left[pair]], right_values=samples[right[pair]])
        return replace(matches, questions=shown)

    def _decide(
        self,
        *,
        doubtful: frozenset[ColumnPair] = frozenset(),
        different: frozenset[ColumnPair] = frozenset(),
        together: frozenset[ColumnPair] = frozenset(),
    ) -> ColumnMatches:
        """Pairs that are `doubtful` or `different` never share a group, and only the former are worth a question."""
        apart = {*doubtful, *different}
        size = len(self.columns)
        given = clustering.union(size, self._scores[:2], (self._said.left, self._said.right))
        wanted = clustering.union(size, given, _ends(apart), _ends(together))
        left, right, features = candidate_features(self.columns, self._said, wanted, symmetric(*self._scores, size))
        is_apart = _marked(left, right, _ends(apart))
        log_odds = features.log_odds(features.weights)
        ceiling = np.where(_marked(left, right, _ends(different)), PARAMETERS.different, PARAMETERS.doubtful)
        lowered = is_apart * np.maximum(log_odds - ceiling, 0)
        raised = _marked(left, right, _ends(together)) * np.maximum(PARAMETERS.shown - log_odds, 0)
        features = replace(features, offset=features.offset + raised - lowered)

        log.info("Deciding %s pairs of columns", f"{len(left):,}")
        pairs = self._items.named(left, right)
        decided = decide_pairs(pairs, features, self._said.feedback, defaults=PARAMETERS.network_priors)
        is_listed = (decided.matches["probability"].to_numpy() >= PARAMETERS.least_listed) | _marked(left, right, given)
        return ColumnMatches(
            columns=self._grouped(left, right, decided, is_apart),
            matches=decided.matches.filter(is_listed),
            candidates=(left, right),
            settled=decided,
            feedback=self._said.feedback,
        )

    def _grouped(self, left: Ints, right: Ints, decided: PairDecisions, is_apart: Bools) -> pl.DataFrame:
        """Group the columns, with at most one of a source in a group."""
        source = self.columns.source
        across = source[left] != source[right]
        chance = decided.matches["probability"].to_numpy() * across
        joins = decided.matches["match"].to_numpy() & across & ~is_apart
        group = clustering.group(left, right, chance * ~is_apart, joins, source, same_source=-np.inf)
        confidence = clustering.confidence(left, right, chance, group)
        return self.columns.frame.with_columns(group=group, confidence=confidence.round(4))


def _ends(pairs: Collection[ColumnPair]) -> tuple[Ints, Ints]:
    left, right = np.array(list(pairs), dtype=int).reshape(-1, 2).T
    return left, right


def _marked(left: Ints, right: Ints, some: tuple[Ints, Ints]) -> Bools:
    marked = np.zeros(len(left), dtype=bool)
    marked[places(left, right, *some)] = True
    return marked


def _other_matchers(items: Items, candidates: Sequence[Table]) -> tuple[Ints, Ints, Floats]:
    """Other matchers' pairs, each with its mean score over all of them."""
    if not candidates:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    given = read_candidates(candidates)
    found = items.numbered(given)
    if found.height < given.height / 2:
        raise VerifuseError(
            f"Most pairs in {candidates[0].origin} name sources or columns that the tables do not have. "
            "Name the tables as the matcher did, as in NAME=FILE."
        )
    pairs = found.group_by("one", "other").agg(pl.col("score").fill_null(1).sum() / given["matcher"].n_unique())
    return pairs["one"].to_numpy(), pairs["other"].to_numpy(), pairs["score"].to_numpy()
