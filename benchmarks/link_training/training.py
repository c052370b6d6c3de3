"""Each round's coefficients are fitted to the statistics that the round before it yields (stacking; Wolpert, 1992)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from link_training.cases import LabelledTable
from link_training.regression import Examples, regress
from verifuse.inference.arrays import Floats, Ints
from verifuse.linkage.coefficients import INTERCEPT, Coefficients
from verifuse.linkage.confidence import confidence_features
from verifuse.linkage.features import pair_features
from verifuse.linkage.fitting import reestimated
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import FLOOR, ScoredPairs, neighbour_features
from verifuse.linkage.statistics import MatchStatistics

ROUNDS = 3
EXAMPLES = 2000
"""Drawn from each table for each regression."""
RELATIVE_COST = 10
"""Joining two relatives or variants loses data that nobody misses, so it counts as this many errors."""
RELATIVE_SIGNS = ("other name", "other code in name", "other birth")
TIDY_SIGNS = tuple(f"{name}, tidy" for name in RELATIVE_SIGNS)
RELATIVE_FEATURES = {
    "sign of a relative",
    *RELATIVE_SIGNS,
    *TIDY_SIGNS,
    "other name conflict",
    "birth conflict",
    "variant conflict",
    "identifier agreement",
    "partners",
}
# Among the relatives, the intercept and the email are set, not fitted. Another first name with the same email and
# birthday may be a nickname or a twin, and this leaves it in doubt.
START = Coefficients(
    strangers={INTERCEPT: -7, "word cosine": 3, "largest agreement": 3, "second agreement": 3},
    lookalikes={INTERCEPT: 5, "largest conflict": -1, "mean similarity": 2},
    relatives={INTERCEPT: 14, "email agreement": 2.5, "sign of a relative": -8, **dict.fromkeys(TIDY_SIGNS, -2.6)},
    across={"own log-odds": 1, "rivals": -1},
    within={"own log-odds": 1},
    joined={},
    alone={},
)


def train(tables: Sequence[LabelledTable]) -> list[Coefficients]:
    """The coefficients of each round of `verifuse.linkage.fitting.fit`."""
    random = np.random.default_rng(0)
    models = [LinkModel(t.fields, MatchStatistics.default(t.fields, np.bincount(t.source)), START) for t in tables]
    models = _refitted(tables, models, random)
    rounds = []
    for number in range(ROUNDS):
        if number:
            models = [replace(m, statistics=reestimated(m, t.sample())) for t, m in zip(tables, models, strict=True)]
        models = _refitted(tables, models, random)
        rounds.append(models[0].coefficients)
    return [*rounds[:-1], _calibrated(tables, models, random)]


def _refitted(tables: Sequence[LabelledTable], models: list[LinkModel], random: np.random.Generator) -> list[LinkModel]:
    examples = []
    for table, model in zip(tables, models, strict=True):
        scored = table.scored(model)
        drawn, weight = _draw(table, scored, random)
        features = pair_features(table.fields, model.statistics, table.pairs.take(drawn))
        examples.append(Examples(features, table.is_match(scored)[drawn], weight))
    old = models[0].coefficients
    general = examples[0].features.keys() - {"sign of a relative", *TIDY_SIGNS}
    starts = [old.strangers, old.lookalikes, START.relatives]
    own = regress(examples, starts, [general | {INTERCEPT}, general | {INTERCEPT}, RELATIVE_FEATURES])
    new = replace(old, strangers=own[0], lookalikes=own[1], relatives=own[2])

    within, across = [], []
    for table, model in zip(tables, models, strict=True):
        scored = table.scored(replace(model, coefficients=new))
        scored = scored.take(scored.log_odds > FLOOR)
        drawn, weight = _draw(table, scored, random)
        is_within, *both = neighbour_features(scored, table.source, model.statistics.partnered, new)
        for is_chosen, features, found in zip((is_within, ~is_within), both, (within, across), strict=True):
            places = (is_chosen.cumsum() - 1)[drawn[is_chosen[drawn]]]
            chosen = {name: values[places] for name, values in features.items()}
            found.append(Examples(chosen, table.is_match(scored)[is_chosen][places], weight[is_chosen[drawn]]))
    new = replace(new, within=regress(within, [old.within])[0], across=regress(across, [old.across])[0])
    return [replace(model, coefficients=new) for model in models]


def _calibrated(tables: Sequence[LabelledTable], models: list[LinkModel], random: np.random.Generator) -> Coefficients:
    joined, alone = [], []
    for table, model in zip(tables, models, strict=True):
        resolved = table.resolved(model)
        is_joined, features = confidence_features(resolved.pairs, resolved.group)
        is_drawn = (random.random(len(is_joined)) < EXAMPLES / len(is_joined)) & (is_joined | (table.rows == 1))
        weight = np.full(len(is_joined), _importance(table) / is_drawn.sum())
        is_right = table.is_placed(resolved.group)
        for chosen, found in ((is_drawn & is_joined, joined), (is_drawn & ~is_joined, alone)):
            found.append(
                Examples({name: each[chosen] for name, each in features.items()}, is_right[chosen], weight[chosen])
            )
    lone_features = [{INTERCEPT, "best outside"}]
    return replace(
        models[0].coefficients, joined=regress(joined, [{}])[0], alone=regress(alone, [{}], lone_features)[0]
    )


def _importance(table: LabelledTable) -> float:
    """A public set counts three times as much as a table cut from it, and a tiny table counts less."""
    if table.family == "lookalikes":
        return 1
    return (1 if table.shape else 3) * min(1, np.sqrt(len(table.source) / 300))


def _draw(table: LabelledTable, scored: ScoredPairs, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Pairs drawn the more often the worse they are predicted, with the weights that make up for that.

    Each table's matches weigh the same in all, and a pair of a large group weighs less than one of a small group.
    """
    is_match = table.is_match(scored)
    partners = np.bincount(scored.ends[:, is_match].ravel(), minlength=len(table.source))
    weight = np.maximum(partners[scored.ends].mean(axis=0), 1) ** -0.7
    weight *= _importance(table) / max(weight[is_match].sum(), 0.08 * len(table.source))
    if table.family == "lookalikes":
        weight[~is_match] *= RELATIVE_COST
    interest = weight * (np.abs(scored.probability - is_match) ** 0.7 + 0.004)
    chance = np.minimum(interest * EXAMPLES / max(interest.sum(), 1e-12), 1)
    drawn = np.flatnonzero(random.random(len(chance)) < chance)
    return drawn, weight[drawn] / chance[drawn]
