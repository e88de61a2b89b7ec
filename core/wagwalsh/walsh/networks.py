"""Trained networks of one size, stacked so that a single matrix product evaluates them all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wagwalsh.arrays import Indices, Singles

# Hidden outputs are made in blocks of about this many, which stay in the processor's cache.
BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Networks:
    """A network's margin is its output node's sum: above zero, it votes for side 1."""

    hidden: Singles
    """(members, nodes, features)"""
    hidden_bias: Singles
    """(members, nodes)"""
    output: Singles
    """(members, nodes)"""
    output_bias: Singles
    """(members,)"""
    logistic: bool
    """Whether hidden nodes are logistic. Otherwise they are rectified."""

    @classmethod
    def stack(cls, weights: list[Singles], n_features: int, logistic: bool) -> Self:
        """From each network's flat weights: every hidden node with its bias, then the output's."""
        flat = np.array(weights, np.float32)
        n_nodes = (flat.shape[1] - 1) // (n_features + 2)
        split = n_nodes * (n_features + 1)
        hidden = flat[:, :split].reshape(len(flat), n_nodes, n_features + 1)
        parts = (hidden[:, :, :-1], hidden[:, :, -1], flat[:, split:-1], flat[:, -1])
        first, second, third, fourth = (part.copy() for part in parts)
        return cls(first, second, third, fourth, logistic)

    def __len__(self) -> int:
        return len(self.output)

    def select(self, members: Indices) -> "Networks":
        return Networks(
            self.hidden[members],
            self.hidden_bias[members],
            self.output[members],
            self.output_bias[members],
            self.logistic,
        )

    def margins(self, features: Singles) -> Singles:
        """Shape (rows, members)."""
        n_members, n_nodes = self.output.shape
        stacked = self.hidden.reshape(n_members * n_nodes, features.shape[1])
        margins = np.empty((n_members, 1, len(features)), np.float32)
        step = max(64, BLOCK_CELLS // len(stacked))
        for start in range(0, len(features), step):
            nodes = (stacked @ features[start : start + step].T).reshape(n_members, n_nodes, -1)
            nodes += self.hidden_bias[:, :, None]
            if self.logistic:
                nodes *= 0.5
                np.tanh(nodes, out=nodes)
                nodes += 1
                nodes *= 0.5
            else:
                np.maximum(nodes, 0, out=nodes)
            margins[:, :, start : start + step] = self.output[:, None, :] @ nodes
        return margins[:, 0].T + self.output_bias
