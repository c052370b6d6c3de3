"""How the GNU C library handles what NumPy frees. On other systems these functions do nothing."""

import ctypes
import platform

M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
M_ARENA_MAX = -8

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_memory() -> None:
    """Keep freed arrays for the next ones, in one heap for all threads. Each fresh page would cost a page fault."""
    if _GLIBC:
        _GLIBC.mallopt(M_ARENA_MAX, 1)
        _GLIBC.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        _GLIBC.mallopt(M_TRIM_THRESHOLD, 256 << 20)


def release_freed_memory() -> None:
    """Give it back between the stages of a large run, since Polars has an allocator of its own."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
