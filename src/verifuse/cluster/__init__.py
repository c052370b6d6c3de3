"""Partitions on a Dask cluster. Dask itself is imported only on connecting."""

from verifuse.cluster.pieces import Pieces, checked_output, open_pieces, read_pieces, regroup
from verifuse.cluster.remote import Remote, Scheduler, connect, numbered

__all__ = [
    "Pieces",
    "Remote",
    "Scheduler",
    "checked_output",
    "connect",
    "numbered",
    "open_pieces",
    "read_pieces",
    "regroup",
]
