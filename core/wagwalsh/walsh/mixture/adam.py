"""Minibatch AdamW on log loss, compiled. These functions only compute: members.py steers.

A network's parameters are one flat vector, which `unpack` cuts into layers. Each column has a
learned scale on its first-layer weights, which lets a network drop a whole column at once.
"""

from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Indices, Singles
from wagwalsh.common.compiled import kernel
from wagwalsh.common.simd import add_scaled, aligned_zeros
from wagwalsh.features.sparse import SparseRows

BETA1, BETA2 = np.float32(0.9), np.float32(0.98)
WARM_UP_STEPS = 20
# The running mean of the parameters is updated once in this many steps.
AVERAGE_STRIDE = 4
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Shape(NamedTuple):
    """What the members of one kind have in common."""

    widths: Indices
    """The nodes of each layer, and last the outputs."""
    scales: Singles
    """(features,) Fixed factors, beside the learned ones."""
    scale_of: Indices
    """(features,) Which learned scale each feature has."""
    bounds: Indices
    """Where each part of the parameters starts, and where the last ends."""
    rates: Singles
    decays: Singles
    """Both by part: the learning rate, and the weight decay."""
    targets: Singles
    """(classes, outputs) Each class's smoothed target."""
    relu: bool


@kernel
def unpack(flat: Singles, shape: Shape) -> tuple[Singles, list[Singles], list[Singles]]:
    """Views of the column scales, and of each layer's weights (inputs, nodes) and biases."""
    bounds, weights, biases = shape.bounds, [], []
    for layer, width in enumerate(shape.widths):
        start, middle, stop = bounds[2 * layer + 1], bounds[2 * layer + 2], bounds[2 * layer + 3]
        weights.append(flat[start:middle].reshape((middle - start) // width, width))
        biases.append(flat[middle:stop])
    return flat[: bounds[1]], weights, biases


@kernel
def _first_layer(flat: Singles, shape: Shape, data: SparseRows) -> Singles:
    """The weights of sparse entries, which add up along each chain of ramps, and then the bias."""
    scales, weights, biases = unpack(flat, shape)
    first, fixed, scale_of = weights[0], shape.scales, shape.scale_of
    _, _, _, base, chained = data
    table, last = aligned_zeros(len(first) + 1, first.shape[1]), len(first)
    add_scaled(table, last, biases[0].reshape(1, -1), 0, ONE)
    for place in range(last):
        factor = fixed[place] * scales[scale_of[place]]
        if chained[place]:
            add_scaled(table, place, table, place - 1, ONE)
        add_scaled(table, place, first, place, factor)
        add_scaled(table, last, first, place, factor * base[place])
    return table


@kernel
def _forward(
    flat: Singles, shape: Shape, data: SparseRows, table: Singles, rows: Indices
) -> tuple[list[Singles], list[Singles]]:
    """Each layer's outputs, ending in the logits, and each hidden layer's derivatives."""
    _, weights, biases = unpack(flat, shape)
    starts, places, entries, _, _ = data
    sums = aligned_zeros(len(rows), table.shape[1])
    for i, row in enumerate(rows):
        add_scaled(sums, i, table, len(table) - 1, ONE)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            add_scaled(sums, i, table, places[entry], entries[entry])
    outputs, derivatives = [sums], []
    for layer in range(1, len(weights)):
        derivatives.append(_activate(outputs[-1].reshape(-1), shape.relu))
        sums, bias = outputs[-1] @ weights[layer], biases[layer].reshape(1, -1)
        for i in range(len(rows)):
            add_scaled(sums, i, bias, 0, ONE)
        outputs.append(sums)
    return outputs, derivatives


@kernel
def _activate(sums: Singles, relu: bool) -> Singles:
    """`Networks._activate` in place. Returns the derivatives."""
    derivatives = np.empty_like(sums)
    for i in range(len(sums)):
        x = sums[i]
        root = ONE / np.sqrt(ONE + x * x)
        gate = np.float32(x > 0) if relu else HALF + HALF * x * root
        sums[i] = x * gate
        derivatives[i] = gate if relu else gate + HALF * x * root * root * root
    return derivatives


@kernel
def _to_errors(logits: Singles, labels: Indices, rows: Indices, targets: Singles) -> None:
    """Turn logits into the mean log loss's gradient, in place. A lone logit competes with 0."""
    n_rows, n_outputs = logits.shape
    for i in range(n_rows):
        highest = ZERO if n_outputs == 1 else logits[i, 0]
        for code in range(n_outputs):
            highest = max(highest, logits[i, code])
        # The floor keeps out subnormal numbers, which are slow.
        total = np.exp(max(-highest, np.float32(-20))) if n_outputs == 1 else ZERO
        for code in range(n_outputs):
            logits[i, code] = np.exp(max(logits[i, code] - highest, np.float32(-20)))
            total += logits[i, code]
        for code in range(n_outputs):
            logits[i, code] = (logits[i, code] / total - targets[labels[rows[i]], code]) / n_rows


@kernel
def gradient(
    flat: Singles, shape: Shape, data: SparseRows, labels: Indices, rows: Indices
) -> Singles:
    """The gradient of these rows' mean log loss, by backpropagation."""
    outputs, derivatives = _forward(flat, shape, data, _first_layer(flat, shape, data), rows)
    scales, weights, _ = unpack(flat, shape)
    out: Singles = aligned_zeros(1, len(flat))[0]
    by_scale, by_weight, by_bias = unpack(out, shape)
    errors = outputs[-1]
    _to_errors(errors, labels, rows, shape.targets)
    for layer in range(len(weights) - 1, -1, -1):
        bias = by_bias[layer].reshape(1, -1)
        for i in range(len(rows)):
            add_scaled(bias, 0, errors, i, ONE)
        if layer:
            np.dot(outputs[layer - 1].T, errors, by_weight[layer])
            errors = errors @ weights[layer].T
            cells, slopes = errors.reshape(-1), derivatives[layer - 1]
            for i in range(len(cells)):
                cells[i] *= slopes[i]

    # Back through the sparse entries, then through `_first_layer`.
    starts, places, entries, base, chained = data
    first, by_first, fixed, scale_of = weights[0], by_weight[0], shape.scales, shape.scale_of
    by_table = aligned_zeros(len(first), first.shape[1])
    for i, row in enumerate(rows):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            add_scaled(by_table, places[entry], errors, i, entries[entry])
    for place in range(len(first) - 1, -1, -1):
        if chained[place]:
            add_scaled(by_table, place - 1, by_table, place, ONE)
        add_scaled(by_table, place, bias, 0, base[place])
        add_scaled(by_first, place, by_table, place, fixed[place] * scales[scale_of[place]])
        along = ZERO
        for node in range(first.shape[1]):
            along += by_table[place, node] * first[place, node]
        by_scale[scale_of[place]] += fixed[place] * along
    return out


@kernel
def train_epoch(
    state: Singles,
    step: int,
    shape: Shape,
    data: SparseRows,
    labels: Indices,
    batches: Indices,
    horizon: int,
) -> None:
    """A step for each row of `batches`, after `step` earlier ones.

    The rows of `state` are the parameters, their running mean over about `horizon` steps, and
    Adam's two moments. The mean is what the member keeps: wagging, along one run.
    """
    flat, mean = state[0], state[1]
    for batch in range(len(batches)):
        slopes = gradient(flat, shape, data, labels, batches[batch])
        step += 1
        unbiased = min(1, step / WARM_UP_STEPS) * np.sqrt(1 - BETA2**step) / (1 - BETA1**step)
        for part in range(len(shape.rates)):
            own = slice(shape.bounds[part], shape.bounds[part + 1])
            rate = np.float32(unbiased * shape.rates[part])
            _adamw(flat[own], slopes[own], state[2][own], state[3][own], rate, shape.decays[part])
        if step % AVERAGE_STRIDE == 0:
            share = np.float32(AVERAGE_STRIDE * max(1 / horizon, 2 / (step + AVERAGE_STRIDE)))
            for place in range(len(flat)):
                mean[place] += share * (flat[place] - mean[place])


@kernel
def _adamw(
    flat: Singles,
    slopes: Singles,
    first: Singles,
    second: Singles,
    rate: np.float32,
    decay: np.float32,
) -> None:
    # The small terms are Adam's epsilon, and keep both moments from becoming subnormal.
    for i in range(len(flat)):
        first[i] = BETA1 * first[i] + (ONE - BETA1) * slopes[i] + np.float32(1e-20)
        second[i] = BETA2 * second[i] + (ONE - BETA2) * slopes[i] ** 2 + np.float32(1e-16)
        flat[i] -= rate * (first[i] / np.sqrt(second[i]) + decay * flat[i])


@kernel
def predict(flat: Singles, shape: Shape, data: SparseRows, rows: Indices) -> Singles:
    """(rows, outputs) Logits."""
    table = _first_layer(flat, shape, data)
    logits = np.empty((len(rows), shape.widths[-1]), np.float32)
    for start in range(0, len(rows), 128):
        block = _forward(flat, shape, data, table, rows[start : start + 128])[0][-1]
        for i in range(len(block)):
            for code in range(block.shape[1]):
                logits[start + i, code] = block[i, code]
    return logits
