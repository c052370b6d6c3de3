"""The default method, from coded claims to verdicts."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.crowd.roster import Roster
from verifuse.errors import VerifuseError
from verifuse.fusion import accuracy, active_learning, correction, feedback, grouping, policies
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.decided import Decided
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.models import ErrorModel
from verifuse.fusion.rules.coding import code_rules
from verifuse.fusion.rules.enforcement import enforce
from verifuse.fusion.rules.plausibility import refuse_implausible
from verifuse.fusion.rules.propagation import propagate
from verifuse.inference.arrays import Floats
from verifuse.inference.copying import Links
from verifuse.inference.partitions import Partitions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """What the user asked for. Columns have the names of the layout."""

    rules: Sequence[Rule] = ()
    force_rules: bool = False
    policy: Mapping[str, str] = field(default_factory=dict)
    together: Sequence[Sequence[str]] = ()
    trust: Mapping[str, float] = field(default_factory=dict)
    ask: int = 0
    iterations: int = 3
    """Of the published methods."""


@dataclass(frozen=True)
class Judgement:
    """What a method gives."""

    decided: Partitions[Decided]
    weights: Sequence[Floats]
    """For each column, the weight of each source's vote. Empty where all are alike."""
    links: Links | None = None
    rules: Sequence[Rule] = ()
    """In the order in which reasons number them."""
    roster: Roster | None = None
    questions: pl.DataFrame | None = None


def judge(claims: Partitions[Claims], encoding: Encoding, plan: Plan) -> Judgement:
    layout, sources = encoding.layout, len(encoding.sources)
    number = {name: n for n, name in enumerate(layout.columns)}
    chosen = {number[name]: policies.Policy.parse(text, number[name], encoding) for name, text in plan.policy.items()}
    together = [[number[name] for name in group] for group in plan.together]
    voting = claims if layout.key else claims.derive(grouping.regroup, plan.rules, layout.columns)
    voting, trust = accuracy.fit_sources(voting, encoding, _stated(plan.trust, encoding))
    heard = feedback.weigh_feedback(voting, trust.model, sources)
    decided = voting.derive(_decide, trust.model, heard, encoding, chosen, together)
    rules: Sequence[Rule] = ()
    if plan.rules:
        book = code_rules(plan.rules, decided, encoding)
        if not plan.force_rules:
            refuse_implausible(decided, book, layout.key)
        decided, rules = enforce(propagate(decided, book), book), [rule.given for rule in book.rules]
    questions = None
    if plan.ask:
        log.info("Choosing questions")
        questions = active_learning.questions(decided, trust.model, heard.learned, sources, plan.ask)
    extras = (correction.column_weights(heard.learned, n, sources)[len(correction.TRAITS) :] for n in number.values())
    weights = [trust.model.weights(n) + extra for n, extra in enumerate(extras) if layout.key or layout.source]
    return Judgement(decided, weights, trust.copying(), rules, heard.roster, questions)


def _stated(trust: Mapping[str, float], encoding: Encoding) -> Floats:
    stated = np.full(len(encoding.sources), np.nan)
    for name, share in trust.items():
        if not 0 < share < 1:
            raise VerifuseError(f"The trust in {name!r} is {share}. Give how often it is right: between 0 and 1.")
        stated[policies.source_number(name, encoding)] = share
    return stated


def _decide(
    voting: Claims,
    model: ErrorModel,
    heard: feedback.CellFeedback,
    encoding: Encoding,
    chosen: Mapping[int, policies.Policy],
    together: Sequence[Sequence[int]],
) -> Decided:
    """Each column on its own, before the rules."""
    claims = voting.ungrouped or voting

    def decide(column: ClaimColumn, number: int) -> Verdict:
        belief = correction.corrected(voting, number, model, heard.learned)
        if voting.ungrouped:
            belief = grouping.own_share(column, voting.columns[number], belief)
        verdict = feedback.with_answers(belief, column, heard.answers)
        if number in chosen:
            verdict = policies.apply(chosen[number], claims, number, verdict, model, encoding.european[number])
        if encoding.layout.columns[number] in encoding.layout.key:
            verdict = verdict.overruled(np.arange(belief.items), verdict.value, Reason.CHECKED, 1.0)
        return feedback.with_checks(verdict, column)

    decided = Decided(claims, voting, claims.each(decide))
    for group in together:
        decided = decided.revised(policies.from_one_record(group, claims, decided.verdicts))
    return decided
