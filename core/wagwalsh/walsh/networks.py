"""Trained networks of one size, stacked so that a single matrix product evaluates them all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.ensembles.graph import Graph

# Hidden outputs are made in blocks of about this many, which stay in the processor's cache.
BLOCK_CELLS = 1 << 18
# Far more than single precision can move a margin.
ROUNDING_REACH = 1e-3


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

    def decisive_margins(self, features: Singles) -> Singles:
        """Margins whose signs do not hang on the order of sums, which varies with the batch."""
        margins = self.margins(features)
        close = (np.abs(margins) < ROUNDING_REACH).any(axis=1)
        if close.any():
            margins[close] = self.margins(features[close].astype(np.float64))
        return margins

    def margins(self, features: Singles | Doubles) -> Singles:
        """Shape (rows, members), worked out in the precision of `features`."""
        n_members, n_nodes = self.output.shape
        stacked = self.hidden.reshape(n_members * n_nodes, features.shape[1])
        margins = np.empty((n_members, 1, len(features)), features.dtype)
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
        return (margins[:, 0].T + self.output_bias).astype(np.float32, copy=False)

    def largest_sum(self, largest_features: Doubles) -> float:
        nodes = np.einsum("mnf,f->mn", np.abs(self.hidden), largest_features)
        nodes += np.abs(self.hidden_bias)
        outputs = (np.maximum(nodes, 1) * np.abs(self.output)).sum(axis=1)
        return float(max(nodes.max(), (outputs + np.abs(self.output_bias)).max()))

    def add_to_graph(self, graph: Graph, features: str, precision: int) -> str:
        """`margins`, as ONNX nodes."""
        n_members, n_nodes = self.output.shape
        stacked = self.hidden.reshape(n_members * n_nodes, -1).T
        features, hidden, hidden_bias, output, output_bias = (
            graph("Cast", part, to=precision)
            for part in (features, stacked, self.hidden_bias.ravel(), self.output, self.output_bias)
        )
        nodes = graph(
            "Sigmoid" if self.logistic else "Relu", graph.affine(features, hidden, hidden_bias)
        )
        terms = graph("Mul", graph("Reshape", nodes, [0, n_members, n_nodes]), output)
        return graph("Add", graph.total(terms, axis=2), output_bias)
