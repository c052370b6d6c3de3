"""The method of Nguyen, Nguyen, Miklós and Aberer, "Reconciling Schema Matching Networks Through Crowdsourcing" (2014).

Workers are assessed, EM gives each pair a chance, and constraints lower its error rate but never change its decision.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from verifuse.crowd import baselines
from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.worker_report import WorkerReport
from verifuse.inference.arrays import Bools, Floats, Ints, softmax
from verifuse.inference.questions import WORKER_ACCURACY
from verifuse.pairs import cycles
from verifuse.pairs.assessment import Assessment
from verifuse.pairs.closed_forms import PARAMETERS, given_cycle, given_one_to_one
from verifuse.pairs.decisions import PairDecisions
from verifuse.pairs.graph import Graph
from verifuse.pairs.network import Network
from verifuse.pairs.prior import Constraints

DECLARED_STRENGTH = {"hard": 0.0, "off": 1.0}


def published(network: Network, constraints: Constraints, length: int = cycles.LENGTH) -> PairDecisions:
    answers = network.answers
    assessment = Assessment.of(network.graph, answers, length)
    modes = {"one-to-one": constraints.one_to_one, "cycle": constraints.transitive}
    strengths = {name: DECLARED_STRENGTH.get(mode, assessment.strength(name)) for name, mode in modes.items()}

    rates = assessment.violation_rates(strengths)
    spammer = rates > PARAMETERS.spam_threshold
    links = assessment.imitators()
    links = links.where((links.strength > PARAMETERS.group_threshold) & (min(strengths.values()) < 1))
    beliefs = estimate(answers.without(spammer | spare_members(links.groups(), answers.per_worker())))
    why = pl.select(pl.format("makes {}% of the violations open to them", pl.Series(100 * rates).round().cast(int)))
    worker_report = WorkerReport.of(
        network.workers, *baselines.agreement(answers, beliefs), spammer, links, why.to_series(), violation_rate=rates
    )

    match = beliefs[:, 1] >= 0.5
    alone = beliefs.min(axis=1)
    # A pair that nobody has answered has no decision yet for a constraint to support.
    error = np.where(answers.answers > 0, constrained_error(network.graph, beliefs[:, 1], strengths, length), alone)
    learned = pl.DataFrame({"constraint": list(strengths), "strength": list(strengths.values())})
    decisions = PairDecisions.of(network, np.where(match, 1 - error, error), worker_report, error, constraints=learned)
    matches = decisions.matches.with_columns(match=match, error=error.round(9), error_alone=alone.round(9))
    return replace(decisions, matches=matches)


def estimate(answers: AnswerMatrix) -> Floats:
    """Section 3, with Dawid and Skene's model for the functions that it leaves open. An unanswered pair stays even.

    EM starts from workers of the usual accuracy. From the plain vote, a lone answer would prove its worker perfect.
    """
    log_chance = np.log(np.where(answers.is_right, WORKER_ACCURACY, 1 - WORKER_ACCURACY))
    start = softmax(answers.log_joint(answers.matrix(answers.share) @ log_chance, np.full(2, 0.5)))
    fitted = baselines.dawid_skene(answers, start, smoothing=PARAMETERS.smoothing, rounds=PARAMETERS.rounds)
    return np.where(answers.answers[:, None] > 0, fitted, start)


def constrained_error(graph: Graph, chance: Floats, strengths: dict[str, float], length: int) -> Floats:
    """Section 5.2: the least error rate under any one constraint that agrees with the decision, or under none."""
    match = chance >= 0.5
    error = np.minimum(chance, 1 - chance)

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
