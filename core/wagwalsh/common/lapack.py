"""BLAS and LAPACK for kernels. numba lacks most of these, and takes seconds to compile its `@`.

Arrays are row-major, of singles or doubles. Symmetric matrices are held in their upper triangle.
Nothing checks shapes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.binding import add_symbol
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from wagwalsh.common.compiled import kernel

Reals = NDArray[np.floating[Any]]

# Fortran reads a row-major array as its transpose, so our upper triangle is its lower one,
# which OpenBLAS factorises a fifth faster.
_LOWER, _PLAIN, _TRANSPOSED = (np.uint8(ord(letter)) for letter in "LNT")


def _routine(library: str, name: str) -> Any:
    """A Fortran routine, in the precision of its arrays. Returns its last integer argument."""
    # Linked by name when a kernel loads: an address in the code would rule out caching.
    symbols = {types.float32: f"s{name}", types.float64: f"d{name}"}
    for symbol in symbols.values():
        address = extending.get_cython_function_address(f"scipy.linalg.cython_{library}", symbol)
        add_symbol(f"wagwalsh_{symbol}", address)

    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        (kinds,), pointers = signature.args, []
        (real,) = {kind.dtype for kind in kinds if isinstance(kind, types.Array)}
        for kind, value in zip(kinds, cgutils.unpack_tuple(builder, values[0]), strict=True):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                wanted = {types.intp: types.int32, types.float64: real}.get(kind, kind)
                value = context.cast(builder, value, kind, wanted)
                pointer = cgutils.alloca_once_value(builder, value)
                if wanted == types.int32:
                    status = pointer
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        symbol = f"wagwalsh_{symbols[real]}"
        builder.call(cgutils.get_or_insert_function(builder.module, declared, symbol), pointers)
        return builder.load(status)

    def typed(_: Any, *kinds: Any) -> Any:
        return types.int32(types.StarArgTuple.from_types(kinds)), generate

    return extending.intrinsic(typed)


_gemm, _gemv = _routine("blas", "gemm"), _routine("blas", "gemv")
_syrk, _posv = _routine("blas", "syrk"), _routine("lapack", "posv")


@kernel
def multiply(left: Reals, right: Reals, out: Reals) -> None:
    """Fill the start of `out` with `left @ right`. Each is contiguous, or the transpose of one."""
    n_rows, depth = left.shape
    n_columns = right.shape[-1] if right.ndim == 2 else 1
    by_row = left.flags.c_contiguous
    if n_columns == 1 and n_rows and depth:
        how, first, second = (_TRANSPOSED, depth, n_rows) if by_row else (_PLAIN, n_rows, depth)
        _gemv(how, first, second, 1.0, left, first, right, 1, 0.0, out, 1)
    elif n_rows and n_columns:
        # Fortran makes the transpose, which is right' left'.
        how, step = (_PLAIN, depth) if by_row else (_TRANSPOSED, n_rows)
        other, stride = (_PLAIN, n_columns) if right.flags.c_contiguous else (_TRANSPOSED, depth)
        step, stride = step or 1, stride or 1
        _gemm(
            other,
            how,
            n_columns,
            n_rows,
            depth,
            1.0,
            right,
            stride,
            left,
            step,
            0.0,
            out,
            n_columns,
        )


@kernel
def gram(matrix: Reals, of_rows: bool, add: bool, out: Reals) -> None:
    """Put M M' (`of_rows`) or M' M in `out`, or `add` it to what is there."""
    n_rows, n_columns = matrix.shape
    how, depth = (_TRANSPOSED, n_columns) if of_rows else (_PLAIN, n_rows)
    _syrk(_LOWER, how, len(out), depth, 1.0, matrix, n_columns, 1.0 * add, out, len(out))


@kernel
def solve(matrix: Reals, vector: Reals) -> bool:
    """Solve by Cholesky into `vector`, overwriting `matrix`. False unless positive definite."""
    size = len(matrix)
    return not _posv(_LOWER, size, 1, matrix, size, vector, size, 0)
