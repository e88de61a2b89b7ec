"""Starting weights, flat: every hidden node with its bias, then the output node with its own."""

import numpy as np

from wagwalsh.common.arrays import Doubles, Singles
from wagwalsh.common.compiled import kernel

START_SIZE = 0.25


def nguyen_widrow_start(
    n_nodes: int, low: Singles, high: Singles, rng: np.random.Generator
) -> Doubles:
    """Logistic nodes whose steep parts are spread evenly over the inputs' ranges."""
    weights = rng.uniform(-1, 1, n_nodes * (len(low) + 2) + 1)
    _spread_nodes(weights[: -n_nodes - 1].reshape(n_nodes, -1), low, high)
    return weights


@kernel
def _spread_nodes(hidden: Doubles, low: Singles, high: Singles) -> None:
    """Give uniform random nodes one length and evenly spaced biases, in place."""
    n_nodes, n_inputs, n_varying = len(hidden), len(low), 0
    for j in range(n_inputs):
        n_varying += high[j] > low[j]
    # A logistic node is steep over 4 times the width that Nguyen and Widrow assume.
    length = 4 * 0.7 * n_nodes ** (1 / max(1, n_varying))
    for index, node in enumerate(hidden):
        squares = 1e-24
        for j in range(n_inputs):
            squares += node[j] ** 2 * (high[j] > low[j])
        stretch = 2 * length / np.sqrt(squares)
        place = 2 * index / (n_nodes - 1) - 1 if n_nodes > 1 else 0.0
        bias = length * place * np.sign(node[-1])
        for j in range(n_inputs):
            node[j] = node[j] * stretch / (high[j] - low[j]) if high[j] > low[j] else 0.0
            bias -= node[j] * (high[j] + low[j]) / 2
        node[-1] = bias


def mirrored_start(n_nodes: int, n_inputs: int, rng: np.random.Generator) -> Singles:
    """Gaussian nodes in pairs that cancel, so that the start adds no noise to the answer."""
    hidden = np.repeat(rng.standard_normal(((n_nodes + 1) // 2, n_inputs), np.float32), 2, axis=0)
    output = np.append(np.resize([1, -1], n_nodes) / np.sqrt(n_nodes), 0)
    return np.concatenate([START_SIZE * hidden[:n_nodes].ravel(), output], dtype=np.float32)
