"""The stage of `merge` that decides which records are the same thing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import logit

from verifuse.feedback import Feedback
from verifuse.feedback.items import Said
from verifuse.inference.arrays import Floats, Ints
from verifuse.linkage import record_links
from verifuse.linkage.candidates import LinkCandidates, columns_of, find_candidates
from verifuse.linkage.clustering import LinkConstraints
from verifuse.linkage.confidence import expected_links
from verifuse.linkage.controls import LinkControls, key_codes
from verifuse.linkage.neighbours import FLOOR, ScoredPairs
from verifuse.linkage.questions import choose_questions
from verifuse.linkage.record_links import RecordLinks
from verifuse.linkage.records import Records
from verifuse.linkage.resolution import CERTAIN, AnsweredPairs, judge_pairs, resolve
from verifuse.linkage.teaching import teach
from verifuse.pairs import PairFeatures, decide_pairs

REPORTED_PAIRS = 50_000
"""The report's table of weights is a mean over about this many pairs at most."""


@dataclass(frozen=True)
class Entities:
    """The records, in groups."""

    group: Ints
    """A number for each record, equal for those of one thing."""
    links: RecordLinks | None
    """None where the user's key groups the records."""

    def summary(self) -> Iterator[str]:
        return self.links.summary() if self.links else iter(())

    def questions(self, cells_per_record: float) -> pl.DataFrame | None:
        """With each one's `gain` in wrong cells."""
        asked = self.links.questions if self.links else None
        return None if asked is None else asked.with_columns(pl.col("gain") * cells_per_record)


def link(records: Records, feedback: Feedback, controls: LinkControls, ask: int) -> Entities:
    """`controls` name output columns."""
    if controls.key and all(set(controls.key) <= {output for _, output in routes} for routes in records.routes()):
        codes = key_codes(records, controls.key)
        return Entities(np.where(codes < 0, len(records) + 1 + np.arange(len(records)), codes), None)
    links = decide(records, candidates(records, controls), feedback, controls, ask)
    return Entities(links.group, links)


def candidates(records: Records, controls: LinkControls) -> LinkCandidates:
    """The costly half of linking. It can be kept while only the answers change."""
    columns = columns_of(records, [name for name in records.columns if name not in controls.ignore])
    found = find_candidates(columns, records.source, len(records.tables))
    return replace(found, model=replace(found.model, threshold=controls.least_chance))


def decide(
    records: Records, found: LinkCandidates, feedback: Feedback, controls: LinkControls, ask: int
) -> RecordLinks:
    """The other half: learn from the answers, score, cluster, and choose questions."""
    said = records.items.said(feedback)
    found, places = found.including(said.left, said.right)
    compared = found.pairs
    constraints = controls.constraints(records)
    scored = ScoredPairs(compared.left, compared.right, found.model.log_odds(compared))

    unaided = _unaided_log_odds(scored, places, found, constraints)
    answered, workers = _weigh_answers(records, said, places, unaided)
    taught = teach(found.model, compared.take(places), unaided, answered.log_ratio)
    model = taught.model
    scored = replace(scored, log_odds=scored.log_odds + model.corrections(compared))
    resolved = resolve(scored, records.source, model, constraints, answered)

    listed = resolved.pairs.take(record_links.doubtful_pairs(resolved, places))
    questions = None
    if ask:
        chosen = choose_questions(resolved, compared, taught, ask)
        asked = resolved.pairs.take(chosen.pairs)
        questions = record_links.questions_table(records, asked, chosen.gain)
    return RecordLinks(
        group=resolved.group,
        confidence=resolved.confidence.astype(float),
        model=model,
        pairs=record_links.stored_pairs(records, scored, resolved, compared, model),
        links=record_links.links_table(records, listed, resolved.group),
        agreement=model.agreement(compared.take(slice(None, None, len(compared) // REPORTED_PAIRS + 1))),
        expected=expected_links(resolved.pairs, resolved.group),
        questions=questions,
        workers=workers,
        feedback=said.feedback,
    )


def _unaided_log_odds(scored: ScoredPairs, places: Ints, found: LinkCandidates, constraints: LinkConstraints) -> Floats:
    """What the model would make of some pairs if nobody had answered."""
    if not len(places):
        return np.zeros(0)
    judged, possible = judge_pairs(scored, found.records.source, found.model, constraints, AnsweredPairs.none())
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
