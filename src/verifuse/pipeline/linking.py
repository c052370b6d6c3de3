"""The stage of `merge` that decides which records are the same thing."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from verifuse.feedback import Feedback
from verifuse.feedback.items import Said
from verifuse.inference.arrays import Floats, Ints, logit
from verifuse.linkage import record_links
from verifuse.linkage.candidates import LinkCandidates, columns_of, find_candidates
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.confidence import expected_links
from verifuse.linkage.controls import LinkControls, key_codes
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import FLOOR, ScoredPairs
from verifuse.linkage.questions import choose_questions
from verifuse.linkage.record_links import RecordLinks
from verifuse.linkage.records import Records
from verifuse.linkage.resolution import CERTAIN, AnsweredPairs, judge_pairs, resolve
from verifuse.linkage.teaching import TaughtModel, teach
from verifuse.pairs import PairFeatures, decide_pairs
from verifuse.runs.memo import Memo
from verifuse.values import Meanings

REPORTED_PAIRS = 50_000
"""The report's table of weights is a mean over about this many pairs at most."""


@dataclass(frozen=True)
class LearnedLinks:
    """The link model after the answers. It is small, and a sample of the records is enough to learn it."""

    taught: TaughtModel
    answered: AnsweredPairs
    agreement: pl.DataFrame
    workers: pl.DataFrame
    feedback: Feedback
    """What people said about pairs of records."""

    @property
    def model(self) -> LinkModel:
        return self.taught.model


@dataclass(frozen=True)
class Entities:
    """The records, in groups. Where the user's key groups them, nothing is learned and there are no links."""

    group: Ints
    """A number for each record, equal for those of one thing."""
    learned: LearnedLinks | None = None
    links: RecordLinks | None = None


def link(records: Records, feedback: Feedback, controls: LinkControls, ask: int, memo: Memo) -> Entities:
    """`controls` name output columns."""
    if is_keyed(records, controls):
        return by_key(records, controls)
    found = memo.reuse("candidates", (records, controls), partial(candidates, records, controls))
    said = records.items.said(feedback)
    found, places = found.including(said.left, said.right)
    learned = learn(records, found.pairs, found.scored, found.model, said, places, controls)
    links = settle(records, found.pairs, found.scored, learned.taught, learned.answered, controls, ask)
    return Entities(links.group, learned, links)


def is_keyed(records: Records, controls: LinkControls) -> bool:
    """Whether every source has the user's key."""
    outputs = ({output for _, output in routes} for routes in records.routes())
    return bool(controls.key) and all(each.issuperset(controls.key) for each in outputs)


def by_key(records: Records, controls: LinkControls) -> Entities:
    """A record without a key is alone."""
    codes = key_codes(records, controls.key)
    return Entities(np.where(codes < 0, len(records) + 1 + np.arange(len(records)), codes))


def candidates(records: Records, controls: LinkControls) -> LinkCandidates:
    """The costly part of linking, which answers do not change."""
    return find_candidates(compared_columns(records, controls), records.source, len(records.tables))


def compared_columns(records: Records, controls: LinkControls) -> dict[str, Meanings]:
    return columns_of(records, [name for name in records.columns if name not in controls.ignore])


def learn(
    records: Records,
    compared: Comparisons,
    scored: ScoredPairs,
    model: LinkModel,
    said: Said,
    places: Ints,
    controls: LinkControls,
) -> LearnedLinks:
    """Teach the model the answers. `scored` has its log-odds of the `compared` pairs; those `said` are at `places`."""
    model = replace(model, threshold=controls.least_chance)
    unaided = _unaided_log_odds(records, scored, places, model, controls)
    answered, workers = _weigh_answers(records, said, places, unaided)
    taught = teach(model, compared.take(places), unaided, answered.log_ratio)
    agreement = taught.model.agreement(compared.take(slice(None, None, len(compared) // REPORTED_PAIRS + 1)))
    return LearnedLinks(taught, answered, agreement, workers, said.feedback)


def settle(
    records: Records,
    compared: Comparisons,
    scored: ScoredPairs,
    taught: TaughtModel,
    answered: AnsweredPairs,
    controls: LinkControls,
    ask: int,
) -> RecordLinks:
    """Cluster, and choose questions. `scored` has the log-odds without answers. Any whole components will do."""
    model = taught.model
    scored = replace(scored, log_odds=scored.log_odds + model.corrections(compared))
    resolved = resolve(scored, records.source, model, controls.constraints(records), answered)
    listed = resolved.pairs.take(record_links.doubtful_pairs(resolved, answered.places))
    questions = None
    if ask:
        chosen = choose_questions(resolved, compared, taught, ask)
        questions = record_links.questions_table(records, resolved.pairs.take(chosen.pairs), chosen.gain)
    return RecordLinks(
        group=resolved.group,
        confidence=resolved.confidence.astype(float),
        pairs=record_links.stored_pairs(records, scored, resolved, compared, model),
        links=record_links.links_table(records, listed, resolved.group),
        expected=expected_links(resolved.pairs, resolved.group),
        questions=questions,
    )


def _unaided_log_odds(
    records: Records, scored: ScoredPairs, places: Ints, model: LinkModel, controls: LinkControls
) -> Floats:
    """What the model would make of some pairs if nobody had answered."""
    if not len(places):
        return np.zeros(0)
    judged, possible = judge_pairs(scored, records.source, model, controls.constraints(records), AnsweredPairs.none())
    log_odds = np.full(len(scored), FLOOR)
    log_odds[possible] = judged.log_odds
    return log_odds[places].clip(FLOOR, -FLOOR)


def _weigh_answers(records: Records, said: Said, places: Ints, unaided: Floats) -> tuple[AnsweredPairs, pl.DataFrame]:
    """Checks are certain. Workers' answers count as far as the crowd model trusts each; it also gives their report."""
    if not len(places):
        return AnsweredPairs.none(), pl.DataFrame()
    features = replace(PairFeatures.of({"any pair": (np.ones(len(places)), (0.0, 1.0))}), offset=unaided / 2)
    named = records.items.named(said.left, said.right)
    decided = decide_pairs(named, features, said.feedback, one_to_one="off", transitive="off")
    log_odds = logit(decided.matches["probability"].to_numpy()).clip(1 - CERTAIN, CERTAIN - 1)
    log_odds[said.checked] = np.where(said.yes[said.checked] > 0.5, CERTAIN, -CERTAIN)
    return AnsweredPairs(places, log_odds, log_odds - unaided / 2), decided.workers
