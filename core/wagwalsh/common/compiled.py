"""How kernels are compiled, and kept on disk between processes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def cached(dispatcher: Any) -> Any:
    """As numba's `cache=True`, except that with no writable folder each process compiles anew."""
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher


def kernel(function: Function) -> Function:
    # Sums may be reordered to vectorise, but NaN stays NaN: a step that overflows must be rejected.
    liberties = {"contract", "reassoc", "nsz"}
    # Without inlining, a fresh and a cached caller bind differently ordered copies of a callee.
    compiled = njit(nogil=True, error_model="numpy", fastmath=liberties, forceinline=True)(function)
    return cast(Function, cached(compiled))
