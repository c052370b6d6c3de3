"""Pairs: gather those that are scored or answered, decide them, propose missing ones, choose the questions."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, Feedback
from verifuse.feedback.naming import as_known
from verifuse.feedback.reading import WORKER
from verifuse.pairs import Mode, PairDecisions, closed_forms, cycles, ordered, propose
from verifuse.pairs.candidates import read_candidates, texts
from verifuse.pairs.methods import Method
from verifuse.pairs.network import Network
from verifuse.pairs.prior import Constraints
from verifuse.phrases import SummaryLine
from verifuse.tables import Table

log = logging.getLogger(__name__)

FEWEST_PROPOSALS = 100
"""As many pairs as there are matches may be proposed, and at least this many."""


@dataclass(frozen=True)
class ReconcileOptions:
    method: str
    one_to_one: Mode
    transitive: Mode
    ask: int
    propose: bool
    max_error: float | None
    violations: bool
    cycle_length: int

    def __post_init__(self) -> None:
        if self.pair_method().name != "joint" and self.propose:
            raise VerifuseError(f"The method {self.method} proposes no pairs. Use joint, or leave out --propose.")
        if self.max_error is not None and not 0 <= self.max_error <= 0.5:
            raise VerifuseError(f"The largest error is a chance between 0 and 0.5, not {self.max_error}.")

    def pair_method(self) -> Method:
        return Method(self.method, Constraints(self.one_to_one, self.transitive), self.cycle_length)

    @property
    def threshold(self) -> float | None:
        """Only pairs with a greater chance of error are asked."""
        if self.max_error is None and self.method == "published":
            return closed_forms.PARAMETERS.error_threshold
        return self.max_error


@dataclass(frozen=True)
class Reconciliation:
    decisions: PairDecisions
    violations: pl.DataFrame | None
    summary: list[str]


def reconcile(candidates: Sequence[Table], feedback: Feedback, options: ReconcileOptions) -> Reconciliation:
    scored = read_candidates(candidates)
    feedback = _renamed(feedback, scored.select(PAIR))
    pairs = _pairs(scored, feedback)
    log.info("Weighing %d pairs", pairs.height)
    method = options.pair_method()
    decisions = method.decide(Network.of(pairs, feedback), scored)
    if options.propose:
        decisions = _with_proposals(decisions, method, scored, feedback)
    questions = None
    if options.ask:
        described = [*candidates, *(table for table in feedback.tables if table.find(*WORKER))]
        questions = _with_texts(decisions.best_questions(options.ask, options.threshold), described)
    details = {**decisions.details, "sources_compared": _sources_compared(decisions.matches)}
    matches = decisions.matches.filter("match")
    violations = cycles.violation_table(matches, options.cycle_length) if options.violations else None
    summary = [*_summary(decisions, options.threshold, violations), *_unlisted(pairs, scored)]
    return Reconciliation(replace(decisions, questions=questions, details=details), violations, summary)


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


def _with_proposals(
    decisions: PairDecisions, method: Method, scored: pl.DataFrame, feedback: Feedback
) -> PairDecisions:
    given = decisions.matches.select(PAIR)
    new = propose(decisions.matches, max(int(decisions.matches["match"].sum()), FEWEST_PROPOSALS)).select(PAIR)
    pairs = pl.concat([given.with_columns(proposed=False), new.with_columns(proposed=True)]).sort(PAIR)
    return method.decide(Network.of(pairs, feedback), scored).with_columns(pairs["proposed"])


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


def _summary(decisions: PairDecisions, threshold: float | None, violations: pl.DataFrame | None) -> Iterator[str]:
    pairs = decisions.matches
    matches, answers, ties, checked = pairs.select("match", "answers", "tie", "checked").sum().row(0)
    line = f"Pairs: {pairs.height:,}. Matches: {matches:,}. Answers: {answers:,}."
    yield SummaryLine(line, pairs=pairs.height, matches=matches, answers=answers)
    if "proposed" in pairs:
        proposed, matching = pairs.filter("proposed").select(pl.len(), pl.col("match").sum()).row(0)
        line = f"Pairs proposed beyond the candidates: {proposed:,}, of which {matching:,} match."
        yield SummaryLine(line, proposed_pairs=proposed, proposed_matches=matching)
    yield SummaryLine(f"Expected errors left: {decisions.expected_errors:,.1f}. Ties: {ties:,}.", ties=ties)
    if threshold is not None:
        doubtful = int((decisions.error > threshold).sum())
        yield SummaryLine(f"Pairs with a chance of error above {threshold:g}: {doubtful:,}.", doubtful_pairs=doubtful)
    if violations is not None:
        minimal = violations["violation"].n_unique()
        yield SummaryLine(f"Minimal violations among the matches: {minimal:,}.", violations=minimal)
    yield from decisions.worker_report.summary()
    if "weights" in decisions.details and not (answers or checked):
        yield "Nobody has answered yet, so the weights are defaults. Add --ask N for the questions that teach the most."


def _unlisted(pairs: pl.DataFrame, scored: pl.DataFrame) -> Iterator[str]:
    if scored.height and len(new := pairs.join(scored, on=PAIR, how="anti", maintain_order="left")):
        left, right = new.select("left", "right").row(0)
        line = f"Answered or checked pairs that are no candidates: {new.height:,}, such as {left!r} and {right!r}."
        yield SummaryLine(line, unlisted_pairs=new.height)
