"""Vector operations for the kernels, written as LLVM's portable vector types.

A perceptron's rows are too short for a compiler to vectorise well: one dot product is mostly
waiting for its own sum. Eight at once keep the processor busy. LLVM lowers the types to whatever
the CPU has (AVX, SSE, NEON), and the order of every sum is fixed here, not by the optimiser.

All matrices are C-ordered float32, with a width that is a multiple of `LANES` except in
`add_scaled`. Nothing checks bounds.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from wagwalsh.common.arrays import Singles
from wagwalsh.common.compiled import kernel

CACHE_LINE = 64
LANES = 8
# Floats in a step of `add_scaled`, which has no sum whose order must be fixed.
WIDE = 32

_FLOAT, _I32, _I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, LANES)


@kernel
def aligned_zeros(height: int, width: int) -> Singles:
    """A matrix that starts on a cache line, so that no vector load straddles two."""
    buffer = np.zeros(height * width + CACHE_LINE // 4, np.float32)
    start = -buffer.ctypes.data % CACHE_LINE // 4
    return buffer[start : start + height * width].reshape(height, width)


class Emitter:
    """Emits vector instructions at a builder's position. Values and pointers are LLVM's."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def pointer(self, array: Any, index: Any) -> Any:
        """The address of `array[index]`, for a vector or a matrix."""
        if array.shape.type.count == 2:
            index = self.builder.mul(index, self.width(array))
        return self.builder.gep(array.data, [index])

    def width(self, matrix: Any) -> Any:
        return self.builder.extract_value(matrix.shape, 1)

    def load(self, pointer: Any, offset: Any, lanes: int = LANES) -> Any:
        return self.builder.load(self._as_vector(pointer, offset, lanes), align=4)

    def store(self, value: Any, pointer: Any, offset: Any) -> None:
        self.builder.store(value, self._as_vector(pointer, offset, value.type.count), align=4)

    def splat(self, scalar: Any, lanes: int = LANES) -> Any:
        first = self.builder.insert_element(_VECTOR(None), scalar, _I32(0))
        return self._pick(first, first, [0] * lanes)

    def call(self, name: str, returns: Any, *args: Any, fastmath: Sequence[str] = ()) -> Any:
        signature = ir.FunctionType(returns, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, args, fastmath=fastmath)

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{left.type.count}f32", left.type, left, right, addend)

    def for_each_vector(self, start: int, width: Any, body: Callable[[Any], None]) -> None:
        loop = cgutils.for_range_slice(self.builder, _I64(start), width, _I64(LANES))
        with loop as (offset, _):
            body(offset)

    def dot_products(self, pairs: Sequence[tuple[Any, Any]], width: Any) -> Any:
        """A vector of the dot products of one pair of rows, or of `LANES` pairs."""
        builder = self.builder
        sums = [
            cgutils.alloca_once_value(
                builder, builder.fmul(self.load(left, _I64(0)), self.load(right, _I64(0)))
            )
            for left, right in pairs
        ]

        def accumulate(offset: Any) -> None:
            for total, (left, right) in zip(sums, pairs, strict=True):
                factors = self.load(left, offset), self.load(right, offset)
                builder.store(self.multiply_add(*factors, builder.load(total)), total)

        self.for_each_vector(LANES, width, accumulate)
        # Three rounds of adding halves turn eight vectors into the one vector of their sums.
        vectors = [builder.load(total) for total in sums] * (LANES // len(pairs))
        for first, second in (
            ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
            ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
            ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
        ):
            vectors = [
                builder.fadd(self._pick(left, right, first), self._pick(left, right, second))
                for left, right in zip(vectors[::2], vectors[1::2], strict=True)
            ]
        return vectors[0]

    def _as_vector(self, pointer: Any, offset: Any, lanes: int) -> Any:
        vector = ir.VectorType(pointer.type.pointee, lanes)
        return self.builder.bitcast(self.builder.gep(pointer, [offset]), vector.as_pointer())

    def _pick(self, left: Any, right: Any, places: list[int]) -> Any:
        return self.builder.shuffle_vector(left, right, ir.VectorType(_I32, len(places))(places))


def operation(returns: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(simd, *arguments)` an intrinsic, which kernels call without `simd`."""

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            unpacked = [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            result = emit(Emitter(context, builder), *unpacked)
            return context.get_dummy_value() if result is None else result

        @wraps(emit)
        def typed(_: Any, *kinds: Any) -> Any:
            return returns(*map(_argument_type, kinds)), generate

        return cast(Callable[..., Any], extending.intrinsic(typed))

    return decorate


def _argument_type(kind: Any) -> Any:
    """Operations take any integer as an int64, and any float as a float32."""
    if isinstance(kind, types.Integer):
        return types.int64
    return types.float32 if isinstance(kind, types.Float) else kind


@operation(types.float32)
def dot(simd: Emitter, rows: Any, row: Any, weights: Any, vector: Any) -> Any:
    """`rows[row] @ weights[vector]`, rounded exactly as by the two operations below."""
    pair = simd.pointer(rows, row), simd.pointer(weights, vector)
    return simd.builder.extract_element(simd.dot_products([pair], simd.width(rows)), _I32(0))


@operation(types.void)
def dots_with_own_rows(
    simd: Emitter, rows: Any, order: Any, step: Any, weights: Any, out: Any
) -> None:
    """For each lane i, `out[i] = rows[order[i, step]] @ weights[i]`."""
    builder, width = simd.builder, simd.width(rows)
    pairs = []
    for lane in range(LANES):
        row = builder.load(builder.gep(simd.pointer(order, _I64(lane)), [step]))
        vector = builder.gep(weights.data, [builder.mul(_I64(lane), width)])
        pairs.append((simd.pointer(rows, builder.zext(row, _I64)), vector))
    simd.store(simd.dot_products(pairs, width), out.data, _I64(0))


@operation(types.void)
def dots_with_one_row(
    simd: Emitter, rows: Any, row: Any, weights: Any, first: Any, out: Any, start: Any
) -> None:
    """For each lane i, `out[start + i] = rows[row] @ weights[first + i]`."""
    shared = simd.pointer(rows, row)
    pairs = [
        (shared, simd.pointer(weights, simd.builder.add(first, _I64(lane))))
        for lane in range(LANES)
    ]
    simd.store(simd.dot_products(pairs, simd.width(rows)), out.data, start)


@operation(types.int64)
def at_most(simd: Emitter, values: Any, limits: Any, start: Any) -> Any:
    """An integer whose bit i is set if `values[i] <= limits[start + i]`."""
    left, right = simd.load(values.data, _I64(0)), simd.load(limits.data, start)
    bits = simd.builder.bitcast(simd.builder.fcmp_ordered("<=", left, right), ir.IntType(LANES))
    return simd.builder.zext(bits, _I64)


@operation(types.void)
def count_at_most(
    simd: Emitter, totals: Any, values: Any, limit: Any, counts: Any, row: Any
) -> None:
    """For each lane i, `totals[i] += counts[row, i]` if `values[i] <= limit`. Counts are int32."""
    builder, zero = simd.builder, _I64(0)
    met = builder.fcmp_ordered("<=", simd.load(values.data, zero), simd.splat(limit))
    counted = simd.load(simd.pointer(counts, row), zero)
    addend = builder.select(met, counted, counted.type(None))
    simd.store(builder.add(simd.load(totals.data, zero), addend), totals.data, zero)


@operation(types.int64)
def lowest_bit(simd: Emitter, bits: Any) -> Any:
    """The place of the lowest set bit."""
    return simd.builder.cttz(bits, ir.IntType(1)(1))


@operation(types.void)
def add_scaled(simd: Emitter, target: Any, vector: Any, source: Any, row: Any, factor: Any) -> None:
    """`target[vector] += factor * source[row]`, for a float32 factor."""
    total, addend = simd.pointer(target, vector), simd.pointer(source, row)
    start, width = _I64(0), simd.width(source)
    for lanes in (WIDE, LANES, 1):
        stop, factors = simd.builder.and_(width, _I64(-lanes)), simd.splat(factor, lanes)
        with cgutils.for_range_slice(simd.builder, start, stop, _I64(lanes)) as (offset, _):
            operands = (simd.load(pointer, offset, lanes) for pointer in (addend, total))
            simd.store(simd.multiply_add(factors, *operands), total, offset)
        start = stop


@operation(types.void)
def add_product(
    simd: Emitter, target: Any, vector: Any, rows: Any, row: Any, factors: Any, which: Any
) -> None:
    """`target[vector] += rows[row] * factors[which]`."""
    total = simd.pointer(target, vector)
    operands = simd.pointer(rows, row), simd.pointer(factors, which), total

    def add(offset: Any) -> None:
        loaded = (simd.load(operand, offset) for operand in operands)
        simd.store(simd.multiply_add(*loaded), total, offset)

    simd.for_each_vector(0, simd.width(rows), add)


@operation(types.void)
def prefetch(simd: Emitter, array: Any, start: Any, stop: Any) -> None:
    """Start loading `array[start:stop]` into the cache."""
    builder = simd.builder
    first, end = (
        builder.bitcast(simd.pointer(array, at), cgutils.voidptr_t) for at in (start, stop)
    )
    size = builder.sub(builder.ptrtoint(end, _I64), builder.ptrtoint(first, _I64))
    with cgutils.for_range_slice(builder, _I64(0), size, _I64(CACHE_LINE)) as (offset, _):
        address = builder.gep(first, [offset])
        simd.call("llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))
