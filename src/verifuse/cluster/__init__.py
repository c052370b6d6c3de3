"""Partitions on a Dask cluster. Dask itself is imported only on connecting."""

from verifuse.cluster.exchange import collected, concatenated, exchange, spread, zipped
from verifuse.cluster.pieces import Pieces, checked_output, open_pieces, partition_count, read_pieces, regroup
from verifuse.cluster.remote import Remote, Scheduler, connect, local_cluster, numbered

__all__ = [
    "Pieces",
    "Remote",
    "Scheduler",
    "checked_output",
    "collected",
    "concatenated",
    "connect",
    "exchange",
    "local_cluster",
    "numbered",
    "open_pieces",
    "partition_count",
    "read_pieces",
    "regroup",
    "spread",
    "zipped",
]
