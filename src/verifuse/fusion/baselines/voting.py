"""Weighted votes: plain, CRH (Li et al., SIGMOD 2014) and CATD (Li et al., VLDB 2015), all with a loss of 0 or 1."""

from collections.abc import Callable

import numpy as np

from verifuse.fusion.beliefs import Belief, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.decided import Decided
from verifuse.inference.arrays import Floats

LEAST_LOSS = 0.01
"""Both papers divide by a source's loss, which may be zero."""
SIGNIFICANCE = 0.05


def _equal(loss: Floats, claims: Floats) -> Floats:
    return np.ones(len(loss))


def _crh(loss: Floats, claims: Floats) -> Floats:
    return -np.log(loss / loss.sum())


def _catd(loss: Floats, claims: Floats) -> Floats:
    """The lower end of the confidence interval for the inverse of a source's variance."""
    from scipy.special import chdtri

    return chdtri(np.maximum(claims, 1), 1 - SIGNIFICANCE / 2) / loss


WEIGHTS: dict[str, Callable[[Floats, Floats], Floats]] = {"vote": _equal, "crh": _crh, "catd": _catd}


def vote(claims: Claims, method: str, iterations: int) -> tuple[Decided, Floats]:
    """A cell's confidence is its value's share of the weighted vote."""
    weights: Floats = np.ones(claims.voters.count)
    counts = np.sum([column.ballots.votes.sum(axis=0) for column in claims.columns], axis=0)
    for _ in range(iterations - 1 if method in ("crh", "catd") else 0):
        loss = np.sum([_loss(column, weights) for column in claims.columns], axis=0)
        weights = WEIGHTS[method](np.maximum(loss, LEAST_LOSS), counts)
    beliefs = (Belief.of(c.ballots, np.log(c.ballots.votes @ weights + 1e-9), np.log(1e-12)) for c in claims.columns)
    return Decided(claims, list(map(Verdict.of, beliefs, claims.columns))), weights


def _loss(column: ClaimColumn, weights: Floats) -> Floats:
    ballots = column.ballots
    best, _ = ballots.best(ballots.votes @ weights)
    return ballots.votes.T @ (best[ballots.item] != np.arange(len(ballots.item))).astype(float)
