"""Deciding which pairs match, under one-to-one and transitivity."""

from verifuse.pairs.decisions import Settled, settle
from verifuse.pairs.evidence import Evidence
from verifuse.pairs.pairs import ordered
from verifuse.pairs.prior import Mode
from verifuse.pairs.proposals import propose

__all__ = ["Evidence", "Mode", "Settled", "ordered", "propose", "settle"]
