"""Deciding which pairs match, under one-to-one and transitivity."""

from verifuse.network.decisions import Settled, settle
from verifuse.network.evidence import Evidence
from verifuse.network.pairs import ordered
from verifuse.network.prior import Mode
from verifuse.network.proposals import propose

__all__ = ["Evidence", "Mode", "Settled", "ordered", "propose", "settle"]
