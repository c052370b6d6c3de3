"""Settings for a process that the command line has to itself. The library leaves its host's alone."""

import atexit
import gc
import os

from verifuse.inference.memory import reuse_freed_memory

OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Imports make many objects, and no garbage. The data is in arrays, which are freed without a collection."""


def configure() -> None:
    """Call this before NumPy is imported."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares the last collection, which would walk through every module
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # idle threads spin for 2^16 cycles, not 2^26
    reuse_freed_memory()
