"""The method of Nguyen, Nguyen, Miklós and Aberer, "Reconciling Schema Matching Networks Through Crowdsourcing" (2014).

Workers are assessed, EM gives each pair a chance, and constraints lower its error rate but never change its decision.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from verifuse.crowd import baselines
from verifuse.crowd.answer_matrix import AnswerMatrix, softmax
from verifuse.crowd.confusion import USUAL_ACCURACY
from verifuse.crowd.tasks import without
from verifuse.crowd.worker_report import WorkerReport
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.pairs import cycles
from verifuse.pairs.assessment import Assessment
from verifuse.pairs.closed_forms import given_cycle, given_one_to_one
from verifuse.pairs.decisions import PairDecisions
from verifuse.pairs.graph import Graph
from verifuse.pairs.network import Network
from verifuse.pairs.prior import Constraints

SPAM_THRESHOLD, GROUP_THRESHOLD, ERROR_THRESHOLD = 0.6, 0.9, 0.1
DECLARED = {"hard": 0.0, "off": 1.0}


def published(network: Network, constraints: Constraints, length: int = cycles.LENGTH) -> PairDecisions:
    graph, sheet = network.graph, network.sheet
    assessment = Assessment.of(graph, sheet, length)
    modes = {"one-to-one": constraints.one_to_one, "cycle": constraints.transitive}
    strengths = {name: DECLARED.get(mode, assessment.strength(name)) for name, mode in modes.items()}
    rates, links = assessment.violation_rates(strengths), assessment.imitators()
    links = links.where((links.strength > GROUP_THRESHOLD) & (min(strengths.values()) < 1))
    spammer, answers = rates > SPAM_THRESHOLD, sheet.per_worker(np.ones(len(sheet.task)))
    beliefs = estimate(without(sheet, spammer | spare_members(links.groups(), answers)))

    match, alone = beliefs[:, 1] >= 0.5, beliefs.min(axis=1)
    # A pair that nobody has answered has no decision yet for a constraint to support.
    error = np.where(sheet.answers > 0, constrained_error(graph, beliefs[:, 1], strengths, length), alone)
    why = pl.select(pl.format("makes {}% of the violations open to them", pl.Series(100 * rates).round().cast(int)))
    worker_report = WorkerReport.of(
        network.workers, *baselines.agreement(sheet, beliefs), spammer, links, why.to_series(), violation_rate=rates
    )
    learned = pl.DataFrame({"constraint": list(strengths), "strength": list(strengths.values())})
    settled = PairDecisions.of(network, np.where(match, 1 - error, error), worker_report, error, constraints=learned)
    decided = settled.matches.with_columns(match=match, error=error.round(9), error_alone=alone.round(9))
    return replace(settled, matches=decided)


def estimate(sheet: AnswerMatrix) -> Floats:
    """Section 3, with Dawid and Skene's model for the functions that it leaves open. An unanswered pair stays even.

    EM starts from workers of the usual accuracy. From the plain vote, a lone answer would prove its worker perfect.
    """
    right = np.log([[USUAL_ACCURACY, 1 - USUAL_ACCURACY], [1 - USUAL_ACCURACY, USUAL_ACCURACY]])
    start = softmax(sheet.scores(sheet.matrix(sheet.share) @ right[sheet.said[sheet.example]], np.full(2, 0.5)))
    return np.where(sheet.answers[:, None] > 0, baselines.dawid_skene(sheet, start, imagined=0.5, rounds=20), start)


def constrained_error(graph: Graph, chance: Floats, strengths: dict[str, float], length: int) -> Floats:
    """Section 5.2: the least error rate under any one constraint that agrees with the decision, or under none."""
    match, error = chance >= 0.5, np.minimum(chance, 1 - chance)

    def consider(pair: Ints, given: Floats) -> None:
        np.minimum.at(error, pair, np.where(match[pair], 1 - given, given).clip(0, 1))

    if strengths["one-to-one"] < 1 and not graph.pooled:
        pair = np.tile(np.flatnonzero(graph.contested), 2)
        consider(pair, given_one_to_one(chance[pair], graph.slots[:, graph.contested].ravel(), strengths["one-to-one"]))
    for rows in cycles.cycles(graph, length) if strengths["cycle"] < 1 else ():
        consider(rows.ravel(), given_cycle(chance[rows], strengths["cycle"]).ravel())
    return error


def spare_members(group: Ints, answers: Floats) -> Bools:
    """All of each group but its busiest member. The group 0 is no group."""
    order = np.lexsort((-answers, group))
    spare = group > 0
    spare[order[np.unique(group[order], return_index=True)[1]]] = False
    return spare
