"""Partitions on a Dask cluster. Dask itself is imported only on connecting."""

from verifuse.cluster.pieces import Pieces, read_pieces, regroup
from verifuse.cluster.remote import Remote, Scheduler, connect

__all__ = ["Pieces", "Remote", "Scheduler", "connect", "read_pieces", "regroup"]
