"""How the Walsh kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

from wagwalsh.kernel_cache import cached

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    # Sums may be reordered to vectorise, but NaN stays NaN: a step that overflows must be rejected.
    liberties = {"contract", "reassoc", "nsz"}
    compiled = njit(nogil=True, error_model="numpy", fastmath=liberties)(function)
    return cast(Function, cached(compiled))
