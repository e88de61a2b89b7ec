"""Giving freed memory back to the system, which glibc does only when it is asked."""

import ctypes
import gc

M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)
_is_glibc = hasattr(_libc, "gnu_get_libc_version")


def use_one_arena() -> None:
    """Call it before any thread starts. `trim` cannot shrink the arena that each would get."""
    if _is_glibc:
        _libc.mallopt(M_ARENA_MAX, 1)


def trim() -> None:
    gc.collect()  # An error's traceback is a cycle, which holds its request.
    if _is_glibc:
        _libc.malloc_trim(0)
