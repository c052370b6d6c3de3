"""Answering the linker's own questions rightly, round after round."""

from dataclasses import replace

import numpy as np

from link_training.cases import LabelledTable
from verifuse.linkage.clustering import LinkConstraints
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import FLOOR
from verifuse.linkage.questions import choose_questions
from verifuse.linkage.resolution import CERTAIN, AnsweredPairs, resolve
from verifuse.linkage.teaching import teach

ROUNDS = 5
BATCH = 20


def taught_f1(table: LabelledTable, model: LinkModel) -> list[float]:
    """F1 before any answer, and after each round."""
    scored = table.scored(model)
    first = table.resolved(model)
    unaided = np.full(len(scored), FLOOR)
    unaided[first.places] = first.pairs.log_odds
    places = np.zeros(0, np.int64)
    found = []
    for _ in range(ROUNDS + 1):
        log_odds = np.where(table.is_match(scored.take(places)), CERTAIN, -CERTAIN)
        taught = teach(model, table.pairs.take(places), unaided[places], log_odds)
        corrected = replace(scored, log_odds=scored.log_odds + taught.model.corrections(table.pairs))
        free = LinkConstraints.none(len(table.source))
        resolved = resolve(corrected, table.source, taught.model, free, AnsweredPairs(places, log_odds, log_odds))
        found.append(table.f1(resolved.group))
        asked = choose_questions(resolved, table.pairs, taught, BATCH)
        places = np.union1d(places, resolved.places[asked.pairs])
    return found
