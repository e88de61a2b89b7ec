"""Keeping compiled kernels on disk between processes."""

from contextlib import suppress
from typing import Any


def cached(dispatcher: Any) -> Any:
    """As numba's `cache=True`, except that with no writable folder each process compiles anew."""
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher
