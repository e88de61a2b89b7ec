"""A value that kernels hold in registers: `WIDTH` singles, with `+`, `-`, `*` and `>`.

A network's layers have 32 or 64 nodes, too few for a compiler to vectorise a loop over them well.
Matrices are C-ordered float32, with rows of whole vectors. Nothing checks bounds.
"""

import operator
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

Vector: TypeAlias = Any

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Two registers, so that four vectors keep eight sums in flight.
WIDTH = 32 if "+avx512f" in _FEATURES else 16


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR, _LLVM, _I32 = _VectorType("Vector"), ir.VectorType(ir.FloatType(), WIDTH), ir.IntType(32)
extending.register_model(_VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _LLVM)
)


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A number fills every lane."""
    if kind == _VECTOR:
        return value
    single = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_LLVM(None), single, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, WIDTH)(None))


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


def _intrinsic(returns: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(builder, *arguments)` a function that kernels call without `builder`."""

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            unpacked = [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            result = emit(builder, *unpacked)
            return context.get_dummy_value() if result is None else result

        @wraps(emit)
        def typed(_: Any, *kinds: Any) -> Any:
            kinds = tuple(types.int64 if isinstance(k, types.Integer) else k for k in kinds)
            return returns(*kinds), generate

        return cast(Callable[..., Any], extending.intrinsic(typed))

    return decorate


def _pointer(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    place = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [place]), _LLVM.as_pointer())


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{WIDTH}f32")
    return builder.call(function, arguments, fastmath=("fast",))


@_intrinsic(_VECTOR)
def zeros(builder: Any) -> Any:
    return _LLVM(None)


@_intrinsic(_VECTOR)
def load(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + WIDTH]`"""
    return builder.load(_pointer(builder, matrix, row, column), align=4)


@_intrinsic(types.void)
def store(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    builder.store(vector, _pointer(builder, matrix, row, column), align=4)


@_intrinsic(types.float32)
def total(builder: Any, vector: Any) -> Any:
    return _call(builder, "llvm.vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), vector)


@_intrinsic(_VECTOR)
def inverse_root(builder: Any, vector: Any) -> Any:
    """`vector ** -0.5`, to within a few bits. The lanes must be positive and finite."""
    root = _call(builder, "llvm.sqrt", _LLVM, vector)
    return builder.fdiv(_LLVM([1.0] * WIDTH), root, flags=("fast",))
