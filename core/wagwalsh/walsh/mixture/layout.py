"""Where a network's layers lie in the one matrix that the kernels work on."""

import math
from collections.abc import Sequence

import numpy as np

from wagwalsh.common.arrays import Indices, Singles
from wagwalsh.common.simd import aligned_zeros
from wagwalsh.common.vectors import WIDTH
from wagwalsh.walsh.mixture.adam import BLOCK_ROWS, Scratch, Shape


def lay_out(
    hidden: Sequence[int], n_outputs: int, scales: Singles, scale_of: Indices, relu: bool
) -> Shape:
    """`scales` has each feature's fixed factor, and `scale_of` numbers its learned one."""
    widths = np.array(hidden)
    length = -(-widths.max() // WIDTH) * WIDTH
    layers = [len(scales) + 1, *(widths[:-1] + 1), n_outputs]
    starts = np.cumsum([0, *layers, -(-n_outputs // length), scale_of.max(initial=0) // length + 1])
    alive = (np.arange(length) < widths[:, None]).astype(np.float32)
    return Shape(widths, alive, starts, scales, starts[-2] * length + scale_of, relu)


def new_parameters(shape: Shape, *counts: int) -> Singles:
    return _aligned(*counts, shape.starts[-1], shape.alive.shape[1])


def new_scratch(shape: Shape) -> Scratch:
    n_layers, length = shape.alive.shape
    return Scratch(
        table=_aligned(shape.starts[1], length),
        transposed=_aligned(n_layers, shape.widths[1:].max(initial=0), length),
        outputs=_aligned(n_layers, BLOCK_ROWS, length),
        slopes=_aligned(n_layers, BLOCK_ROWS, length),
        logits=_aligned(BLOCK_ROWS, shape.starts[n_layers + 1] - shape.starts[n_layers]),
    )


def unpack(parameters: Singles, shape: Shape) -> tuple[list[Singles], list[Singles]]:
    """Views of each layer's weights (inputs, nodes), and of its biases."""
    *hidden, outputs, output_biases, _ = np.split(parameters, shape.starts[1:-1])
    hidden = [layer[:, :width] for layer, width in zip(hidden, shape.widths, strict=True)]
    return (
        [*(layer[:-1] for layer in hidden), outputs[:, : shape.widths[-1]].T],
        [*(layer[-1] for layer in hidden), output_biases.ravel()[: len(outputs)]],
    )


def _aligned(*sizes: int) -> Singles:
    return aligned_zeros(math.prod(sizes[:-1]), sizes[-1]).reshape(sizes)
