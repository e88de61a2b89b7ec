"""Minibatch AdamW on log loss, compiled. These functions only compute: members.py steers.

A network's parameters are the rows of one matrix, as `Shape.starts` lays them out. Each column
has a learned scale on its first-layer weights, which lets a network drop a whole column at once.
"""

import math
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Indices, Singles
from wagwalsh.common.compiled import exact_kernel
from wagwalsh.common.simd import prefetch
from wagwalsh.common.vectors import WIDTH, Vector, inverse_root, load, store, total, zeros
from wagwalsh.features.sparse import SparseRows

BETA1, BETA2 = 0.9, 0.98
WARM_UP_STEPS = 20
# The running mean of the parameters is updated once in this many steps.
AVERAGE_STRIDE = 4
# Rows pass through the layers this many at a time, which keeps them in the fastest cache.
BLOCK_ROWS = 32
# Keeps subnormal numbers, which are slow, out of a softmax.
LOWEST_LOGIT = np.float32(-20)
ZERO = np.float32(0)


class Shape(NamedTuple):
    """What the members of one kind have in common."""

    widths: Indices
    """The nodes of each hidden layer."""
    alive: Singles
    """(hidden layers, row length) 1 for a node, and 0 for the padding up to whole vectors."""
    starts: Indices
    """The first row of each hidden layer, which has a row for each input and then its biases.
    Next, that of the outputs, with a row each; then those of their biases and of the scales."""
    scales: Singles
    """(features,) Fixed factors, beside the learned ones."""
    scale_of: Indices
    """(features,) Where each one's learned scale is, among the flattened parameters."""
    relu: bool


class Rule(NamedTuple):
    rates: Singles
    decays: Singles
    """Both by row of the parameters: the learning rate, and the weight decay."""
    targets: Singles
    """(classes, outputs) Each class's smoothed target."""


class Scratch(NamedTuple):
    """One member's working memory, so that no step allocates."""

    table: Singles
    """The first layer as sparse entries need it, with weights added up along chains of ramps."""
    transposed: Singles
    """(hidden layers, nodes, row length) The weights of each but the first, by node."""
    outputs: Singles
    slopes: Singles
    """Both (hidden layers, `BLOCK_ROWS`, row length): activations, and their derivatives."""
    logits: Singles
    """(`BLOCK_ROWS`, outputs)"""


@exact_kernel
def _multiply(left: Singles, right: Singles, width: int, add: bool, out: Singles) -> None:
    """Put `left @ right[:, :width]` in `out`, or `add` it to what is there.

    BLAS spends longer on copying matrices this small than on multiplying them.
    """
    height, depth = left.shape
    for column in range(0, width, WIDTH):
        for i in range(0, height, 4):
            # Four rows share each load from `right`. At the end, the last row is done again.
            j, k, m = min(i + 1, height - 1), min(i + 2, height - 1), min(i + 3, height - 1)
            a = b = c = d = zeros()
            if add:
                a, b = load(out, i, column), load(out, j, column)
                c, d = load(out, k, column), load(out, m, column)
            for place in range(depth):
                factors = load(right, place, column)
                a += left[i, place] * factors
                b += left[j, place] * factors
                c += left[k, place] * factors
                d += left[m, place] * factors
            store(out, i, column, a)
            store(out, j, column, b)
            store(out, k, column, c)
            store(out, m, column, d)


@exact_kernel
def _fill_table(parameters: Singles, shape: Shape, data: SparseRows, table: Singles) -> None:
    """The table's last row is the first layer's sum for a row with no entries."""
    flat, n_features = parameters.flat, len(shape.scales)
    for column in range(0, shape.widths[0], WIDTH):
        chain, empty = zeros(), load(parameters, n_features, column)
        for place in range(n_features):
            scale = shape.scales[place] * flat[shape.scale_of[place]]
            weights = scale * load(parameters, place, column)
            chain = chain + weights if data.chained[place] else weights
            store(table, place, column, chain)
            empty += data.base[place] * weights
        store(table, n_features, column, empty)


@exact_kernel
def _forward(
    parameters: Singles, shape: Shape, data: SparseRows, rows: Indices, scratch: Scratch
) -> None:
    """Fill in the outputs, slopes and logits of at most `BLOCK_ROWS` rows."""
    widths, starts, table, n_rows = shape.widths, shape.starts, scratch.table, len(rows)
    sums = scratch.outputs[0]
    for i in range(n_rows):
        for column in range(0, widths[0], WIDTH):
            gathered = zeros()
            for entry in range(data.starts[rows[i]], data.starts[rows[i] + 1]):
                gathered += data.entries[entry] * load(table, data.places[entry], column)
            store(sums, i, column, gathered)

    for layer in range(len(widths)):
        if layer:
            inputs, sums = sums[:n_rows, : widths[layer - 1]], scratch.outputs[layer]
            _multiply(inputs, parameters[starts[layer] :], widths[layer], False, sums)
        slopes = scratch.slopes[layer]
        for column in range(0, widths[layer], WIDTH):
            bias = load(parameters if layer else table, starts[layer + 1] - 1, column)
            alive = load(shape.alive, layer, column)
            for i in range(n_rows):
                output, slope = _activate(load(sums, i, column) + bias, shape.relu)
                store(sums, i, column, output * alive)
                store(slopes, i, column, slope * alive)

    first, biases = starts[len(widths)], parameters[starts[len(widths) + 1] :].flat
    for i in range(n_rows):
        for code in range(scratch.logits.shape[1]):
            products = zeros()
            for column in range(0, widths[-1], WIDTH):
                products += load(sums, i, column) * load(parameters, first + code, column)
            scratch.logits[i, code] = total(products) + biases[code]


@exact_kernel
def _activate(x: Vector, relu: bool) -> tuple[Vector, Vector]:
    """A node's output, as in `Networks`, and its derivative."""
    if relu:
        return x * (x > 0), x > 0
    root = inverse_root(1 + x * x)
    bend = 0.5 * x * root
    return x * (0.5 + bend), 0.5 + bend + bend * root * root


@exact_kernel
def _to_errors(logits: Singles, i: int, targets: Singles, label: int, share: float) -> None:
    """Turn row i's logits into its `share` of the gradient. A lone logit competes with 0."""
    n_outputs = logits.shape[1]
    highest = ZERO if n_outputs == 1 else logits[i, 0]
    for code in range(n_outputs):
        highest = max(highest, logits[i, code])
    summed = math.exp(max(-highest, LOWEST_LOGIT)) if n_outputs == 1 else ZERO
    for code in range(n_outputs):
        logits[i, code] = math.exp(max(logits[i, code] - highest, LOWEST_LOGIT))
        summed += logits[i, code]
    for code in range(n_outputs):
        logits[i, code] = (logits[i, code] / summed - targets[label, code]) * np.float32(share)


@exact_kernel
def _backward(
    parameters: Singles,
    shape: Shape,
    data: SparseRows,
    rows: Indices,
    scratch: Scratch,
    gradient: Singles,
) -> None:
    """Backpropagate the errors in `scratch.logits`. The first layer's go to the table's rows."""
    widths, starts, n_rows, last = shape.widths, shape.starts, len(rows), len(shape.widths) - 1
    errors, by_bias = scratch.logits[:n_rows, :], gradient[starts[last + 2] :].flat
    for i in range(n_rows):
        for code in range(errors.shape[1]):
            by_bias[code] += errors[i, code]

    for layer in range(last, -1, -1):
        # A layer's outputs are last read here, and its errors then take their place.
        own, slopes, after = scratch.outputs[layer], scratch.slopes[layer], starts[layer + 1]
        if layer == last:
            _multiply(errors.T, own, widths[layer], True, gradient[after:])
            _multiply(errors, parameters[after:], widths[layer], False, own)
        else:
            inputs, later = own[:n_rows, : widths[layer]].T, scratch.outputs[layer + 1]
            _multiply(inputs, later, widths[layer + 1], True, gradient[after:])
            _multiply(errors, scratch.transposed[layer + 1], widths[layer], False, own)
        for column in range(0, widths[layer], WIDTH):
            summed = load(gradient, after - 1, column)
            for i in range(n_rows):
                error = load(own, i, column) * load(slopes, i, column)
                store(own, i, column, error)
                summed += error
            store(gradient, after - 1, column, summed)
        errors = own[:n_rows, : widths[layer]]

    for i in range(n_rows):
        for column in range(0, widths[0], WIDTH):
            error = load(own, i, column)
            for entry in range(data.starts[rows[i]], data.starts[rows[i] + 1]):
                place = data.places[entry]
                summed = load(gradient, place, column) + data.entries[entry] * error
                store(gradient, place, column, summed)


@exact_kernel
def _through_table(parameters: Singles, shape: Shape, data: SparseRows, gradient: Singles) -> None:
    """Turn the gradient of the table into that of the first layer and the scales."""
    flat, by_flat, n_features = parameters.flat, gradient.flat, len(shape.scales)
    for column in range(0, shape.widths[0], WIDTH):
        chain, along, by_bias = zeros(), zeros(), load(gradient, n_features, column)
        for place in range(n_features - 1, -1, -1):
            chain += load(gradient, place, column)
            error = shape.scales[place] * (chain + data.base[place] * by_bias)
            owner = shape.scale_of[place]
            store(gradient, place, column, error * flat[owner])
            along += error * load(parameters, place, column)
            if not place or shape.scale_of[place - 1] != owner:
                by_flat[owner] += total(along)
                along = zeros()
            if not data.chained[place]:
                chain = zeros()


@exact_kernel
def backpropagate(
    parameters: Singles,
    shape: Shape,
    rule: Rule,
    data: SparseRows,
    labels: Indices,
    rows: Indices,
    scratch: Scratch,
    gradient: Singles,
) -> None:
    """Put the gradient of these rows' mean log loss in `gradient`, which holds zeros."""
    _fill_table(parameters, shape, data, scratch.table)
    for layer in range(1, len(shape.widths)):
        weights, transposed = parameters[shape.starts[layer] :], scratch.transposed[layer]
        for node in range(shape.widths[layer]):
            for place in range(shape.widths[layer - 1]):
                transposed[node, place] = weights[place, node]
    for start in range(0, len(rows), BLOCK_ROWS):
        block = rows[start : start + BLOCK_ROWS]
        _forward(parameters, shape, data, block, scratch)
        # A large table's rows come from main memory, which can fetch them in the meantime.
        for row in rows[start + BLOCK_ROWS : start + 2 * BLOCK_ROWS]:
            prefetch(data.places, data.starts[row], data.starts[row + 1])
            prefetch(data.entries, data.starts[row], data.starts[row + 1])
            prefetch(labels, row, row + 1)
        for i in range(len(block)):
            _to_errors(scratch.logits, i, rule.targets, labels[block[i]], 1 / len(rows))
        _backward(parameters, shape, data, block, scratch, gradient)
    _through_table(parameters, shape, data, gradient)


@exact_kernel
def train_epoch(
    state: Singles,
    step: int,
    shape: Shape,
    rule: Rule,
    data: SparseRows,
    labels: Indices,
    batches: Indices,
    horizon: int,
    scratch: Scratch,
) -> None:
    """A step for each row of `batches`, after `step` earlier ones.

    `state` has the parameters, their running mean over about `horizon` steps, Adam's two moments,
    and zeros for the gradient. The mean is what the member keeps: wagging, along one run.
    """
    parameters, mean, moments, squares, gradient = state[0], state[1], state[2], state[3], state[4]
    for batch in range(len(batches)):
        backpropagate(parameters, shape, rule, data, labels, batches[batch], scratch, gradient)
        step += 1
        unbiased = min(1, step / WARM_UP_STEPS) * math.sqrt(1 - BETA2**step) / (1 - BETA1**step)
        share = AVERAGE_STRIDE * max(1 / horizon, 2 / (step + AVERAGE_STRIDE))
        for row in range(len(parameters)):
            rate, decay = np.float32(unbiased) * rule.rates[row], rule.decays[row]
            for column in range(0, parameters.shape[1], WIDTH):
                slope, weights = load(gradient, row, column), load(parameters, row, column)
                # The small terms are Adam's epsilon, and keep the moments from becoming subnormal.
                moment = BETA1 * load(moments, row, column) + (1 - BETA1) * slope + 1e-20
                square = BETA2 * load(squares, row, column) + (1 - BETA2) * slope * slope + 1e-16
                weights -= rate * (moment * inverse_root(square) + decay * weights)
                store(parameters, row, column, weights)
                store(moments, row, column, moment)
                store(squares, row, column, square)
                store(gradient, row, column, zeros())
                if step % AVERAGE_STRIDE == 0:
                    kept = load(mean, row, column)
                    store(mean, row, column, kept + share * (weights - kept))


@exact_kernel
def predict(
    parameters: Singles,
    shape: Shape,
    data: SparseRows,
    rows: Indices,
    scratch: Scratch,
    logits: Singles,
) -> None:
    """Fill in `logits`, of shape (rows, outputs)."""
    _fill_table(parameters, shape, data, scratch.table)
    for start in range(0, len(rows), BLOCK_ROWS):
        block = rows[start : start + BLOCK_ROWS]
        _forward(parameters, shape, data, block, scratch)
        for i in range(len(block)):
            for code in range(logits.shape[1]):
                logits[start + i, code] = scratch.logits[i, code]
