"""Trained networks of one shape, stacked so that one matrix product does a layer of them all."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked, checked_indices
from wagwalsh.ensembles.graph import SINGLE, Graph
from wagwalsh.errors import ModelFileError

# Swish is x times a sigmoid of x. Its sigmoid here is (1 + x / sqrt(1 + x^2)) / 2, with no exp.
SWISH, RELU, LOGISTIC = range(3)
# Hidden outputs are made in blocks of about this many, which stay in the processor's cache.
BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Networks:
    inputs: Indices
    """The features that these networks read."""
    layers: list[Singles]
    """Each is (members, nodes, inputs + 1), with the bias last."""
    activation: int

    @classmethod
    def stack(cls, inputs: Indices, members: Iterable[list[Singles]], activation: int) -> Self:
        return cls(inputs, [np.array(layer) for layer in zip(*members, strict=True)], activation)

    def __len__(self) -> int:
        return len(self.layers[0])

    def select(self, members: Indices | slice) -> Self:
        return replace(self, layers=[layer[members] for layer in self.layers])

    def logits(self, features: Singles | Doubles) -> Doubles:
        """Shape (rows, members, outputs), worked out in the precision of `features`."""
        logits = np.empty((len(features), *self.layers[-1].shape[:2]))
        step = max(64, BLOCK_CELLS // self.layers[0][..., 0].size)
        for rows in (slice(start, start + step) for start in range(0, len(features), step)):
            logits[rows] = self.outputs(self.first_sums(features[rows])).transpose(2, 0, 1)
        return logits

    def first_sums(self, features: Singles | Doubles) -> Singles:
        """(members, nodes, rows) What the first layer gives, before its activation."""
        inputs = np.ones((len(self.inputs) + 1, len(features)), features.dtype)
        features.T.take(self.inputs, axis=0, out=inputs[:-1], mode="clip")
        return self.moved(slice(None), inputs)

    def moved(self, inputs: slice | Indices, changes: NDArray[Any]) -> Singles:
        """How `first_sums` move when these of the `inputs` do, by `changes` (inputs, rows)."""
        first = self.layers[0]
        sums: Singles = first.reshape(-1, first.shape[-1])[:, inputs] @ changes
        return sums.reshape(*first.shape[:2], -1)

    def outputs(self, sums: Singles) -> Singles:
        """(members, outputs, rows) From `first_sums`."""
        for layer in self.layers[1:]:
            sums = layer[..., :-1] @ self._activate(sums)
            sums += layer[..., -1:]
        return sums

    def _activate(self, sums: Singles) -> Singles:
        if self.activation == RELU:
            return np.maximum(sums, 0)
        if self.activation == LOGISTIC:
            return np.asarray(0.5 + 0.5 * np.tanh(0.5 * sums))
        squares: Singles = sums * sums
        roots = squares + 1
        squares /= np.sqrt(roots, out=roots)
        squares += sums
        squares *= 0.5
        return squares

    def add_to_graph(self, graph: Graph, features: str, precision: int = SINGLE) -> str:
        """`logits` as ONNX nodes, but of shape (members, rows, outputs)."""
        nodes = graph("Cast", graph.columns(features, self.inputs), to=precision)
        for layer in self.layers:
            parts = layer[..., :-1].transpose(0, 2, 1), layer[:, None, :, -1]
            sums = graph.affine(nodes, *(graph("Cast", part, to=precision) for part in parts))
            if layer is self.layers[-1]:
                break
            if self.activation == SWISH:
                squares = graph("Mul", sums, sums)
                bend = graph("Div", squares, graph("Sqrt", graph("Add", squares, np.float32(1))))
                nodes = graph("Mul", graph("Add", bend, sums), np.float32(0.5))
            else:
                nodes = graph("Relu" if self.activation == RELU else "Sigmoid", sums)
        return sums

    def largest_sum(self, largest_features: Doubles) -> float:
        bounds, largest = largest_features[None, self.inputs, None], 0.0
        for layer in self.layers:
            bounds = np.abs(layer[..., :-1]) @ np.maximum(bounds, 1) + np.abs(layer[..., -1:])
            bounds = bounds.clip(max=1e100)
            largest = max(largest, float(bounds.max()))
        return largest**2 if self.activation == SWISH else largest

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        layers = {f"{name}.layer{depth}": layer for depth, layer in enumerate(self.layers)}
        return {
            f"{name}.inputs": self.inputs,
            f"{name}.activation": np.array([self.activation]),
        } | layers

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str, n_features: int, n_outputs: int) -> Self:
        inputs = checked_indices(arrays, f"{name}.inputs", (None,), n_features)
        layers, n_members, width = [], None, len(inputs)
        for key in takewhile(arrays.__contains__, (f"{name}.layer{depth}" for depth in count())):
            layers.append(checked(arrays, key, np.float32, (n_members, None, width + 1)))
            n_members, width = layers[-1].shape[:2]
        if not layers or width != n_outputs or not all(layer.size for layer in layers):
            raise ModelFileError("The model file has networks that do not end in its classes.")
        return cls(inputs, layers, int(checked_indices(arrays, f"{name}.activation", (1,), 3)[0]))
