"""Starting weights, flat: every hidden node with its bias, then the output node with its own."""

import numpy as np

from wagwalsh.arrays import Doubles, Singles


def nguyen_widrow_start(
    n_nodes: int, low: Singles, high: Singles, rng: np.random.Generator
) -> Doubles:
    """Logistic nodes whose steep parts are spread evenly over the inputs' ranges."""
    varying = high > low
    # A logistic node is steep over 4 times the width that Nguyen and Widrow assume.
    length = 4 * 0.7 * n_nodes ** (1 / max(1, np.count_nonzero(varying)))
    weights = rng.uniform(-1, 1, n_nodes * (len(low) + 2) + 1)
    hidden = weights[: -n_nodes - 1].reshape(n_nodes, -1)
    directions = hidden[:, :-1] * varying
    directions *= length / np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-12)
    hidden[:, :-1] = directions / np.where(varying, (high - low) / 2, 1)
    spread = np.linspace(-length, length, n_nodes) if n_nodes > 1 else 0
    hidden[:, -1] = spread * np.sign(hidden[:, -1]) - hidden[:, :-1] @ ((high + low) / 2)
    return weights


def mirrored_start(n_nodes: int, n_inputs: int, size: float, rng: np.random.Generator) -> Singles:
    """Gaussian nodes in pairs that cancel, so that the start adds no noise to the answer."""
    hidden = np.repeat(rng.standard_normal(((n_nodes + 1) // 2, n_inputs), np.float32), 2, axis=0)
    output = np.append(np.resize([1, -1], n_nodes) / np.sqrt(n_nodes), 0)
    return np.concatenate([size * hidden[:n_nodes].ravel(), output], dtype=np.float32)
