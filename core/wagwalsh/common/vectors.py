"""A value that kernels hold in registers: `WIDTH` singles, with `+`, `-`, `*` and `>`.

A network's layers have 32 or 64 nodes, too few for a compiler to vectorise a loop over them well.
Matrices are C-ordered float32, with rows of whole vectors. Nothing checks bounds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, extending, types
from numba.core.codegen import get_host_cpu_features

from wagwalsh.common.simd import Emitter, operation

Vector: TypeAlias = Any

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Two registers, so that four vectors keep eight sums in flight.
WIDTH = 32 if "+avx512f" in _FEATURES else 16


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR, _LLVM = _VectorType("Vector"), ir.VectorType(ir.FloatType(), WIDTH)
extending.register_model(_VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _LLVM)
)


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A number fills every lane."""
    if kind == _VECTOR:
        return value
    return Emitter(context, builder).splat(context.cast(builder, value, kind, types.float32), WIDTH)


def _define(symbols: Sequence[Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Give these operators a meaning between a vector and a vector or a number."""

    def typer(left: Any, right: Any) -> Any:
        return _VECTOR if _VECTOR in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    for symbol in symbols:
        extending.type_callable(symbol)(lambda _: typer)
        for kinds in ((_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR)):
            extending.lower_builtin(symbol, *kinds)(lower)


# A product and a sum may become one instruction.
_FUSED = ("contract",)
_define([operator.add, operator.iadd], lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_define([operator.sub, operator.isub], lambda builder, a, b: builder.fsub(a, b, flags=_FUSED))
_define([operator.mul, operator.imul], lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
# 1 where it holds, and 0 where not.
_define([operator.gt], lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _LLVM))


@operation(_VECTOR)
def zeros(simd: Emitter) -> Any:
    return _LLVM(None)


@operation(_VECTOR)
def load(simd: Emitter, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + WIDTH]`"""
    return simd.load(simd.pointer(matrix, row), column, WIDTH)


@operation(types.void)
def store(simd: Emitter, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    simd.store(vector, simd.pointer(matrix, row), column)


@operation(types.float32)
def total(simd: Emitter, vector: Any) -> Any:
    name, single = f"llvm.vector.reduce.fadd.v{WIDTH}f32", _LLVM.element
    return simd.call(name, single, single(0), vector, fastmath=["fast"])


@operation(_VECTOR)
def inverse_root(simd: Emitter, vector: Any) -> Any:
    """`vector ** -0.5`, to within a few bits. The lanes must be positive and finite."""
    root = simd.call(f"llvm.sqrt.v{WIDTH}f32", _LLVM, vector, fastmath=["fast"])
    return simd.builder.fdiv(_LLVM([1.0] * WIDTH), root, flags=["fast"])
