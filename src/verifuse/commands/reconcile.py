"""Deciding pairs from matchers' scores and workers' answers."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, Feedback, read_feedback
from verifuse.feedback.naming import as_known
from verifuse.formats.mappings import Mappings, read_mappings
from verifuse.pairs import Mode, PairDecisions, cycles, ordered
from verifuse.pairs.candidates import read_candidates, texts
from verifuse.pairs.methods import Method
from verifuse.pairs.network import Network
from verifuse.pairs.prior import Constraints
from verifuse.pairs.proposals import propose as missing_pairs
from verifuse.pairs.published import ERROR_THRESHOLD
from verifuse.report.pairs import CONFIDENCE
from verifuse.results import Result, Run
from verifuse.tables import Inputs, Table, read_all

log = logging.getLogger(__name__)

FEWEST_PROPOSALS = 100
"""As many pairs as there are matches may be proposed, and at least this many."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Reconciled(Result):
    matches: pl.DataFrame
    """The pair, `match`, `probability` (that it is a match), `tie`, `answers`, `checked`."""
    workers: pl.DataFrame
    """`worker`, `answers`, `reliability`, `spammer`, `group`, and the `evidence` against spammers and copiers."""
    violations: pl.DataFrame | None = None
    """`violation`, `constraint` and the pair, for each pair of each minimal violation among the matches."""

    def confidences(self) -> pl.DataFrame:
        return self.matches.with_row_index("row").select("row", column=pl.lit("match"), confidence=CONFIDENCE)


def reconcile(
    candidates: Mappings = None,
    *,
    answers: Inputs = None,
    checked: Mappings = None,
    method: str = "joint",
    one_to_one: Mode = "learn",
    transitive: Mode = "learn",
    ask: int = 0,
    max_error: float | None = None,
    propose: bool = False,
    violations: bool = False,
    cycle_length: int = cycles.LENGTH,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Reconciled:
    """Decide which pairs match, from matchers' scores, workers' answers, checks and the network that they form.

    `one_to_one` and `transitive` are "learn", "hard" or "off". Only pairs whose chance of error is above `max_error`
    are asked. `propose` adds pairs that would close paths of matches. `violations` lists where the matches break a
    constraint, along paths of up to `cycle_length` pairs.

    >>> import polars as pl
    >>> said = pl.DataFrame({"left": "a", "right": "b", "worker": ["ann", "bo", "cy"], "label": ["yes", "yes", "no"]})
    >>> reconcile(answers=said).matches.select("left", "right", "match").rows()
    [('a', 'b', True)]
    """
    way = Method(method, Constraints(one_to_one, transitive), cycle_length)
    if propose and method != "joint":
        raise VerifuseError(f"The method {method} proposes no pairs. Use joint, or leave out --propose.")
    if max_error is not None and not 0 <= max_error <= 0.5:
        raise VerifuseError(f"The largest error is a chance between 0 and 0.5, not {max_error}.")
    tables = read_all(read_mappings(candidates), "candidates")
    said, known = runs.feedback(answers, read_mappings(checked), out)
    scored, feedback = read_candidates(tables), read_feedback(said, known, ["pairs"])
    feedback = _renamed(feedback, scored.select(PAIR))
    pairs = _pairs(scored, feedback)
    log.info("Weighing %d pairs", pairs.height)
    settled = way.decide(Network.of(pairs, feedback), scored)
    if propose:
        settled = _with_proposals(settled, way, scored, feedback)
    threshold = max_error if max_error is not None or method != "published" else ERROR_THRESHOLD
    broken = cycles.violation_table(settled.matches.filter("match"), cycle_length) if violations else None
    options = {"method": method, "one_to_one": one_to_one, "transitive": transitive, "ask": ask, "propose": propose}
    options |= {"max_error": max_error, "violations": violations, "cycle_length": cycle_length}
    result = Reconciled(
        run=Run("reconcile", options, {"candidates": tables, "answers": said, "checked": known}),
        summary=[*_summary(settled, threshold, broken), *_unlisted(pairs, scored)],
        expected_errors=settled.expected_errors,
        matches=settled.matches,
        workers=settled.workers,
        violations=broken,
        questions=_with_texts(settled.best_questions(ask, threshold), [*tables, *said]) if ask else None,
        details={**settled.details, "sources_compared": _sources_compared(settled.matches)},
    )
    return runs.save(result, out, formats)


def _renamed(feedback: Feedback, candidates: pl.DataFrame) -> Feedback:
    """Answers may mean a candidate under another spelling, and checks a candidate or an answered pair."""
    said = ordered(feedback.pairs)
    answers = as_known(said.drop_nulls("worker"), candidates, feedback, ordered)
    known = pl.concat([candidates, answers.select(PAIR)])
    checks = as_known(said.filter(pl.col("worker").is_null()), known, feedback, ordered)
    return replace(feedback, pairs=pl.concat([answers, checks]))


def _pairs(scored: pl.DataFrame, feedback: Feedback) -> pl.DataFrame:
    said = ordered(feedback.pairs)
    pooled = (pl.col("left_source") == "") & (pl.col("right_source") == "")
    pairs = pl.concat([scored.select(PAIR), said.select(PAIR)]).unique().sort(PAIR)
    if pairs.is_empty():
        raise VerifuseError("There are no pairs to decide. Give a file of candidates, or --answers with filled labels.")
    if 0 < pairs.filter(pooled).height < pairs.height:
        place = feedback.where(bare["entry"][0]) if len(bare := said.filter(pooled)) else "a row of the candidates"
        raise VerifuseError(f"Some pairs name their sources, but {place} does not. Add left_source and right_source.")
    return pairs


def _with_proposals(settled: PairDecisions, way: Method, scored: pl.DataFrame, feedback: Feedback) -> PairDecisions:
    given = settled.matches.select(PAIR)
    new = missing_pairs(settled.matches, max(int(settled.matches["match"].sum()), FEWEST_PROPOSALS)).select(PAIR)
    pairs = pl.concat([given.with_columns(proposed=False), new.with_columns(proposed=True)]).sort(PAIR)
    return way.decide(Network.of(pairs, feedback), scored).with_columns(pairs["proposed"])


def _with_texts(questions: pl.DataFrame, tables: Sequence[Table]) -> pl.DataFrame:
    if (described := texts(tables)).is_empty():
        return questions
    for side in ("left", "right"):
        named = described.rename({"source": f"{side}_source", "item": side, "text": f"{side}_text"})
        questions = questions.join(named, on=[f"{side}_source", side], how="left", maintain_order="left")
    return questions


def _sources_compared(matches: pl.DataFrame) -> pl.DataFrame:
    compared = matches.filter(pl.col("right_source") != "").group_by(PAIR[::2])
    return compared.agg(pairs=pl.len(), matches=pl.col("match").sum()).sort(PAIR[::2])


def _summary(settled: PairDecisions, threshold: float | None, broken: pl.DataFrame | None) -> Iterator[str]:
    matches = settled.matches
    yield f"Pairs: {matches.height:,}. Matches: {matches['match'].sum():,}. Answers: {matches['answers'].sum():,}."
    if "proposed" in matches:
        new = matches.filter("proposed")
        yield f"Pairs proposed beyond the candidates: {new.height:,}, of which {new['match'].sum():,} match."
    yield f"Expected errors left: {settled.expected_errors:,.1f}. Ties: {matches['tie'].sum():,}."
    if threshold is not None:
        yield f"Pairs with a chance of error above {threshold:g}: {(settled.error > threshold).sum():,}."
    if broken is not None:
        yield f"Minimal violations among the matches: {broken['violation'].n_unique():,}."
    yield from settled.worker_report.summary()
    if "weights" in settled.details and not (matches["answers"].sum() or matches["checked"].any()):
        yield "Nobody has answered yet, so the weights are defaults. Add --ask N for the questions that teach the most."


def _unlisted(pairs: pl.DataFrame, scored: pl.DataFrame) -> Iterator[str]:
    if scored.height and len(new := pairs.join(scored, on=PAIR, how="anti", maintain_order="left")):
        left, right = new.select("left", "right").row(0)
        yield f"Answered or checked pairs that are no candidates: {new.height:,}, such as {left!r} and {right!r}."
