"""Deciding the columns of all tables as one network."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.feedback.items import Items, Said, places
from verifuse.inference.arrays import Bools, Floats, Ints, components
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.lookalikes import DOUBT
from verifuse.pairs import PairDecisions, PairFeatures, clustering, decide_pairs, questions
from verifuse.pairs.candidates import read_candidates
from verifuse.schema import kinship, lessons
from verifuse.schema.clashes import Clash
from verifuse.schema.columns import Columns
from verifuse.tables import Table

log = logging.getLogger(__name__)

BASE, KINSHIP, LIKENESS, OTHER = (-4.0, 1.0), (5.0, 1.0), (0.2, 0.1), (0.0, 1.0)
"""Starting weights and their spreads. The single pieces of evidence start at zero, since likeness sums them."""
PROOF = (4.0, 1.0)
"""Agreement row by row, with no better rival, is close to proof."""
MATCHER = 6.0
"""What other matchers' full scores add to a pair's likeness."""
LISTED = 0.05
"""Less likely pairs are left out of the results, unless the user gave them."""
KIN = 0.15
"""Two columns with this kinship are candidates, however unlike they look."""
NETWORK = {"rivals": (-0.5, 1.0), "closing paths": (0.5, 0.5), "open paths": (0.0, 0.5), "detours": (0.0, 0.5)}
"""The network's own terms start low, since kinship already weighs rivals and paths."""


@dataclass(frozen=True)
class ColumnMatches:
    columns: pl.DataFrame
    """`source`, `column`, `position`, `filled`, `samples`, `group` and `confidence`, table by table."""
    matches: pl.DataFrame
    questions: pl.DataFrame | None
    settled: PairDecisions
    feedback: Feedback
    """The part of the feedback that is about columns."""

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
        holding = np.maximum(one["sources"].list.len().to_numpy() - 1, 1) ** 2
        splits = np.minimum(doubts.max(axis=0) / (1 + 1e-9 - asked["probability"].to_numpy()), 1) / holding
        joins = np.where(one["sources"].list.set_intersection(other["sources"]).list.len(), doubts.min(axis=0), 1)
        cells = np.minimum(one["filled"].to_numpy(), other["filled"].to_numpy())
        return pl.Series(cells * np.where(one["group"] == other["group"], splits, joins))


def match_columns(
    tables: Sequence[Table],
    feedback: Feedback,
    candidates: Sequence[Table],
    embeddings: str | None,
    ask: int,
    apart: Collection[Clash] = (),
) -> ColumnMatches:
    """Columns with the headers in `apart` are doubtful at best, and are not grouped unless people say so."""
    log.info("Comparing columns")
    columns = Columns(tables, embeddings)
    items = Items(columns.frame.select("source", name="column"))
    said, scores = items.said(feedback), _scores(items, candidates)
    if len(said.left):
        columns.learn(said.left, said.right, said.yes)
    given = clustering.union(len(columns), scores[:2], (said.left, said.right))
    left, right, evidence = _network(columns, said, given, kinship.symmetric(*scores, len(columns)))
    parted = _parted(columns, left, right, apart, said)
    if parted.any():
        excess = np.maximum(evidence.log_odds(evidence.weights) - DOUBT, 0)
        evidence = replace(evidence, offset=evidence.offset - parted * excess)
    log.info("Deciding %s pairs of columns", f"{len(left):,}")
    settled = decide_pairs(items.named(left, right), evidence, said.feedback, defaults=NETWORK)
    chance = settled.matches["probability"].to_numpy()
    listed = (chance >= LISTED) | np.isin(np.arange(len(left)), places(left, right, *given))
    asked = _with_samples(questions.choose(settled, left, right, ask, "columns"), columns, left, right) if ask else None
    placed = _placed(columns, left, right, settled, parted)
    return ColumnMatches(placed, settled.matches.filter(listed), asked, settled, said.feedback)


def _parted(columns: Columns, left: Ints, right: Ints, apart: Collection[Clash], said: Said) -> Bools:
    """The pairs whose headers clash. A yes for two such columns holds for their headers in all sources."""
    headers, agreed = columns.frame["column"], said.yes > 0.5
    allowed = {
        (min(pair), max(pair)) for pair in zip(headers[said.left[agreed]], headers[said.right[agreed]], strict=True)
    }
    parted = np.zeros(len(left), dtype=bool)
    for clash in set(apart) - allowed:
        one, other = ((headers == header).to_numpy() for header in clash)
        parted |= (one[left] & other[right]) | (other[left] & one[right])
    return parted


def _placed(columns: Columns, left: Ints, right: Ints, settled: PairDecisions, parted: Bools) -> pl.DataFrame:
    """Group the columns, with at most one of a source in a group."""
    across = columns.source[left] != columns.source[right]
    chance, match = (settled.matches[name].to_numpy() * across for name in ("probability", "match"))
    group = clustering.group(left, right, chance * ~parted, match & ~parted, columns.source, same_source=-np.inf)
    return columns.frame.with_columns(
        group=group, confidence=clustering.confidence(left, right, chance, group).round(4)
    )


def _with_samples(asked: pl.DataFrame, columns: Columns, left: Ints, right: Ints) -> pl.DataFrame:
    samples, pair = columns.frame["samples"].list.join(" | ").replace("", None), asked["pair"].to_numpy()
    return asked.drop("pair").with_columns(left_values=samples[left[pair]], right_values=samples[right[pair]])


def _scores(items: Items, candidates: Sequence[Table]) -> tuple[Ints, Ints, Floats]:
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


def _network(columns: Columns, said: Said, given: tuple[Ints, Ints], scored: Sparse) -> tuple[Ints, Ints, PairFeatures]:
    """The candidates, which kinship and people's answers extend beyond the columns that look alike."""

    def weigh(left: Ints, right: Ints) -> tuple[dict[str, Floats], Floats]:
        evidence, score = columns.evidence(left, right), kinship.at(scored, left, right)
        alike = columns.likeness(evidence) + MATCHER * score
        return evidence | {"other matchers": score, "choice": kinship.choice(left, right, alike, source)}, alike

    size, source = len(columns), columns.source
    left, right = clustering.union(size, columns.candidates(), given)
    chosen = weigh(left, right)[0]["choice"]
    kin = kinship.kinship(left, right, chosen, size)
    chosen[places(left, right, said.left, said.right)] = said.yes
    one, other = ((kin > KIN) + (kinship.kinship(left, right, chosen, size) > KIN) + _joined(said, size)).nonzero()
    across = source[one] != source[other]
    left, right = clustering.union(size, (left, right), (one[across], other[across]))

    evidence, alike = weigh(left, right)
    terms = {"any pair": (np.ones(len(left)), BASE), "kinship": (kinship.at(kin, left, right), KINSHIP)}
    terms |= {"likeness": (alike, LIKENESS)}
    terms |= {name: (values, OTHER) for name, values in evidence.items() if values.any()}
    if "linked rows" in terms:
        terms["chosen in linked rows"] = evidence["linked rows"] * evidence["choice"], PROOF
    found = PairFeatures.of(terms)
    return left, right, _with_lessons(found, left, right, source, said) if len(said.checked) else found


def _with_lessons(evidence: PairFeatures, left: Ints, right: Ints, source: Ints, said: Said) -> PairFeatures:
    checked = places(left, right, said.left, said.right)[said.checked]
    prior = expit(evidence.log_odds(evidence.weights))
    taught = lessons.lessons(left, right, prior, source, checked, said.yes[said.checked])
    return evidence.plus({name: (values, lessons.DEFAULTS[name]) for name, values in taught.items()})


def _joined(said: Said, size: int) -> Sparse:
    """All pairs that a path of checked matches joins."""
    holds = said.checked[said.yes[said.checked] > 0]
    group = components(said.left[holds], said.right[holds], size)
    members = Sparse((np.ones(size, dtype=bool), (np.arange(size), group)))
    return Sparse(members @ members.T)
