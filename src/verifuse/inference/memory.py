"""Giving freed memory back between the stages of a large run."""

import ctypes
import sys


def release_freed_memory() -> None:
    """The GNU C library keeps what NumPy frees, for each thread apart, and Polars cannot reuse any of it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
