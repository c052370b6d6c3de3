"""Deciding which pairs match, under one-to-one and transitivity."""

from verifuse.pairs.decisions import PairDecisions, decide_pairs
from verifuse.pairs.features import PairFeatures
from verifuse.pairs.network import ordered
from verifuse.pairs.prior import Mode
from verifuse.pairs.proposals import propose

__all__ = ["Mode", "PairDecisions", "PairFeatures", "decide_pairs", "ordered", "propose"]
