"""Levenberg-Marquardt for a network with one hidden layer and one output.

A step d solves (J'J + mu I) d = J'e. With fewer rows than weights, the same step is
J'(JJ' + mu I)^-1 e, and JJ' = D ((A A') o (X X') + H H') D needs no Jacobian. X holds the inputs,
H the hidden outputs, A the output's derivatives at the hidden nodes, and D its own at each row.

Logistic networks have logistic nodes and output, and 0/1 targets. The others have rectified nodes
and a linear output with targets -1 and 1, where a row past its target has no error.

A row's error and derivatives are multiplied by its entry of `roots`, the root of its weight.

Shapes: inputs (rows, features + 1), hidden (nodes, features + 1), output (nodes + 1,).
Biases come last. All arrays share one floating type.
"""

import numpy as np

from wagwalsh.common.arrays import Indices
from wagwalsh.common.compiled import kernel
from wagwalsh.common.lapack import Reals, gram, multiply, solve

DAMPING_FACTOR = 10.0
MIN_DAMPING = 1e-20
MAX_DAMPING = 1e10
JACOBIAN_BLOCK_ROWS = 256


@kernel
def _tanh(x: float) -> float:
    """A continued fraction at x / 8, doubled three times. It vectorises, where libm's does not."""
    x = min(max(x, -20.0), 20.0) / 8
    s = x * x
    top = x * (135135 + s * (17325 + s * (378 + s)))
    bottom = 135135 + s * (62370 + s * (3150 + s * 28))
    for _ in range(3):
        top, bottom = 2 * top * bottom, top * top + bottom * bottom
    return top / bottom


@kernel
def forward(inputs: Reals, weights: Reals, logistic: bool) -> tuple[Reals, Reals]:
    """The hidden outputs with their bias column, and the output node's sum, for each row."""
    n_rows, n_inputs = inputs.shape
    n_nodes = (len(weights) - 1) // (n_inputs + 1)
    split = n_nodes * n_inputs
    flat, sums = np.empty(n_rows * n_nodes, inputs.dtype), np.empty(n_rows, inputs.dtype)
    multiply(inputs, weights[:split].reshape(n_nodes, n_inputs).T, flat)
    if logistic:
        for i in range(len(flat)):
            flat[i] = 0.5 + 0.5 * _tanh(0.5 * flat[i])
    else:
        for i in range(len(flat)):
            flat[i] = max(flat[i], 0)
    nodes = np.empty((n_rows, n_nodes + 1), inputs.dtype)
    for row in range(n_rows):
        own = flat[row * n_nodes :]
        for node in range(n_nodes):
            nodes[row, node] = own[node]
        nodes[row, n_nodes] = 1
    multiply(nodes, weights[split:], sums)
    return nodes, sums


@kernel
def _errors(sums: Reals, signs: Reals, roots: Reals, logistic: bool) -> tuple[Reals, Reals, float]:
    """Each row's error and the output's derivative there, and the sum of squared errors."""
    errors, slopes = np.empty(len(sums), sums.dtype), np.empty(len(sums), sums.dtype)
    total = 0.0
    for row in range(len(sums)):
        if logistic:
            answer = _tanh(0.5 * sums[row])
            errors[row] = 0.5 * (signs[row] - answer)
            slopes[row] = 0.25 * (1 - answer * answer)
        else:
            errors[row], slopes[row] = signs[row] - sums[row], 1
            if errors[row] * signs[row] <= 0:
                errors[row] = slopes[row] = 0
        errors[row] *= roots[row]
        slopes[row] *= roots[row]
        total += float(errors[row]) ** 2
    return errors, slopes, total


@kernel
def _derivatives(
    nodes: Reals, output: Reals, slopes: Reals, rows: Indices, logistic: bool
) -> tuple[Reals, Reals]:
    """D A and D H on these rows. A row of J is D A's outer product with x, then D H."""
    n_nodes = len(output) - 1
    at_hidden = np.empty((len(rows), n_nodes), nodes.dtype)
    at_output = np.empty((len(rows), n_nodes + 1), nodes.dtype)
    for i, row in enumerate(rows):
        slope = slopes[row]
        for node in range(n_nodes):
            value = nodes[row, node]
            derivative = value - value * value if logistic else 1.0 * (value > 0)
            at_hidden[i, node] = slope * output[node] * derivative
        for node in range(n_nodes + 1):
            at_output[i, node] = slope * nodes[row, node]
    return at_hidden, at_output


@kernel
def _row_system(inputs: Reals, input_gram: Reals, at_hidden: Reals, at_output: Reals) -> Reals:
    """JJ'. `input_gram` is X X' if it has the right size, and is otherwise made here."""
    n_rows = len(inputs)
    if len(input_gram) != n_rows:
        input_gram = np.empty((n_rows, n_rows), inputs.dtype)
        gram(inputs, True, False, input_gram)
    system = np.empty((n_rows, n_rows), inputs.dtype)
    gram(at_hidden, True, False, system)
    for i in range(n_rows):
        for j in range(np.uint64(i), np.uint64(n_rows)):  # Unsigned, so that it vectorises.
            system[i, j] *= input_gram[i, j]
    gram(at_output, True, True, system)
    return system


@kernel
def _weight_system(inputs: Reals, at_hidden: Reals, at_output: Reals) -> Reals:
    """J'J, from one block of J's rows at a time."""
    n_rows, n_inputs = inputs.shape
    n_nodes = at_hidden.shape[1]
    n_weights = n_nodes * n_inputs + n_nodes + 1
    system = np.empty((n_weights, n_weights), inputs.dtype)
    for start in range(0, n_rows, JACOBIAN_BLOCK_ROWS):
        block = np.empty((min(JACOBIAN_BLOCK_ROWS, n_rows - start), n_weights), inputs.dtype)
        for i in range(len(block)):
            for node in range(n_nodes):
                for j in range(n_inputs):
                    block[i, node * n_inputs + j] = (
                        at_hidden[start + i, node] * inputs[start + i, j]
                    )
            for node in range(n_nodes + 1):
                block[i, n_nodes * n_inputs + node] = at_output[start + i, node]
        gram(block, False, start > 0, system)
    return system


@kernel
def _pull_back(inputs: Reals, at_hidden: Reals, at_output: Reals, vector: Reals) -> Reals:
    """J' times a vector with one entry for each row."""
    n_rows, n_nodes = at_hidden.shape
    scaled = np.empty((n_rows, n_nodes), inputs.dtype)
    for row in range(n_rows):
        for node in range(n_nodes):
            scaled[row, node] = at_hidden[row, node] * vector[row]
    split = n_nodes * inputs.shape[1]
    joined = np.empty(split + n_nodes + 1, inputs.dtype)
    multiply(scaled.T, inputs, joined)
    multiply(at_output.T, vector, joined[split:])
    return joined


@kernel
def _pick(matrix: Reals, rows: Indices) -> Reals:
    picked = np.empty((len(rows), matrix.shape[1]), matrix.dtype)
    for i, row in enumerate(rows):
        for j in range(matrix.shape[1]):
            picked[i, j] = matrix[row, j]
    return picked


@kernel
def _active_rows(errors: Reals, slopes: Reals) -> tuple[Indices, Reals]:
    """The rows that have a derivative, and their errors. One past its target has neither."""
    rows, kept = np.empty(len(errors), np.int64), np.empty(len(errors), errors.dtype)
    count = 0
    for row in range(len(errors)):
        if slopes[row]:
            rows[count], kept[count] = row, errors[row]
            count += 1
    return rows[:count], kept[:count]


@kernel
def train(
    inputs: Reals,
    input_gram: Reals,
    signs: Reals,
    roots: Reals,
    weights: Reals,
    damping: float,
    min_damping: float,
    epochs: int,
    logistic: bool,
) -> float:
    """Take `epochs` accepted steps on `weights` (hidden, then output), in place. Return mu."""
    n_rows, n_inputs = inputs.shape
    n_nodes = (len(weights) - 1) // (n_inputs + 1)
    split = n_nodes * n_inputs
    trial = np.empty(len(weights), weights.dtype)
    nodes, sums = forward(inputs, weights, logistic)
    errors, slopes, loss = _errors(sums, signs, roots, logistic)
    for _ in range(epochs):
        if loss == 0 or damping > MAX_DAMPING:
            break
        rows, right_side = _active_rows(errors, slopes)
        if len(rows) == 0:
            break
        active = inputs if len(rows) == n_rows else _pick(inputs, rows)
        at_hidden, at_output = _derivatives(nodes, weights[split:], slopes, rows, logistic)
        in_row_space = len(rows) <= len(weights)
        if in_row_space:
            system = _row_system(active, input_gram, at_hidden, at_output)
        else:
            system = _weight_system(active, at_hidden, at_output)
            right_side = _pull_back(active, at_hidden, at_output, right_side)
        damped = np.empty(system.shape, system.dtype)
        while damping <= MAX_DAMPING:
            step = np.empty(len(system), system.dtype)
            for i in range(len(system)):
                for j in range(np.uint64(i), np.uint64(len(system))):
                    damped[i, j] = system[i, j]
                damped[i, i] += damping
                step[i] = right_side[i]
            if solve(damped, step):
                if in_row_space:
                    step = _pull_back(active, at_hidden, at_output, step)
                for i in range(len(step)):
                    trial[i] = weights[i] + step[i]
                nodes, sums = forward(inputs, trial, logistic)
                errors, slopes, trial_loss = _errors(sums, signs, roots, logistic)
                if trial_loss < loss:
                    loss = trial_loss
                    for i in range(len(step)):
                        weights[i] = trial[i]
                    damping = max(damping / DAMPING_FACTOR, min_damping)
                    break
            damping *= DAMPING_FACTOR
    return damping
