"""The BLAS and LAPACK routines that numba lacks, callable from cached kernels without the GIL.

Arrays are row-major, of singles or doubles. Symmetric matrices are held in their lower triangle.
"""

from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from wagwalsh.common.compiled import kernel

Reals = NDArray[np.floating[Any]]


def _bind(library: str, routine: str, n_arguments: int) -> Any:
    # Linked by name when a kernel loads: an address in the code would rule out caching.
    symbol = f"wagwalsh_{routine}"
    add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", routine))
    return types.ExternalFunction(symbol, types.void(*[types.voidptr] * n_arguments))


_ssyrk, _dsyrk = _bind("blas", "ssyrk", 10), _bind("blas", "dsyrk", 10)
_sposv, _dposv = _bind("lapack", "sposv", 8), _bind("lapack", "dposv", 8)
# Fortran reads a row-major array as its transpose, so its upper triangle is our lower one.
_UPPER, _PLAIN, _TRANSPOSED = ord("U"), ord("N"), ord("T")


@kernel
def gram(matrix: Reals, of_rows: bool, add: bool, out: Reals) -> None:
    """Put M M' (`of_rows`) or M' M in `out`, or `add` it to what is there."""
    n_rows, n_columns = matrix.shape
    letters = np.array([_UPPER, _TRANSPOSED if of_rows else _PLAIN], np.uint8)
    sizes = np.array([len(out), n_columns if of_rows else n_rows, n_columns], np.int32)
    factors = np.ones(2, matrix.dtype)
    factors[1] = add
    arguments = (
        letters.ctypes,
        letters[1:].ctypes,
        sizes.ctypes,
        sizes[1:].ctypes,
        factors.ctypes,
        matrix.ctypes,
        sizes[2:].ctypes,
        factors[1:].ctypes,
        out.ctypes,
        sizes.ctypes,
    )
    if matrix.itemsize == 4:
        _ssyrk(*arguments)
    else:
        _dsyrk(*arguments)


@kernel
def solve(matrix: Reals, vector: Reals) -> bool:
    """Solve by Cholesky into `vector`, overwriting `matrix`. False unless positive definite."""
    letters = np.array([_UPPER], np.uint8)
    sizes = np.array([len(matrix), 1, 0], np.int32)
    arguments = (
        letters.ctypes,
        sizes.ctypes,
        sizes[1:].ctypes,
        matrix.ctypes,
        sizes.ctypes,
        vector.ctypes,
        sizes.ctypes,
        sizes[2:].ctypes,
    )
    if matrix.itemsize == 4:
        _sposv(*arguments)
    else:
        _dposv(*arguments)
    return bool(sizes[2] == 0)
