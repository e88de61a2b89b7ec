"""One network of one hidden layer and one output, in training by Levenberg-Marquardt."""

from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.lapack import Reals
from wagwalsh.errors import TrainingError
from wagwalsh.features.row_weights import in_effective_rows
from wagwalsh.walsh.levenberg_marquardt import MIN_DAMPING, forward, train
from wagwalsh.walsh.networks import LOGISTIC, RELU
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.starts import mirrored_start, nguyen_widrow_start

# A step solves for the fewer of rows and weights, in three square matrices of that side.
MAX_SYSTEM = 8000
# Rectified networks keep this much damping, which regularises them and suits single precision.
MIN_RELU_DAMPING = 0.3


class SharedInputs:
    """The encoded rows and the settings that an ensemble's networks have in common."""

    def __init__(self, features: Singles, params: WalshParams, n_nodes: int) -> None:
        self.params, self.n_nodes = params, n_nodes
        self.logistic = params.activation == "logistic"
        self.activation = LOGISTIC if self.logistic else RELU
        # The paper's mu of 0.001 leaves systems too ill-conditioned for single precision.
        self.dtype: type[np.floating[Any]] = np.float64 if self.logistic else np.float32
        self.min_damping = MIN_DAMPING if self.logistic else min(MIN_RELU_DAMPING, params.damping)
        self.input_range = features.min(axis=0), features.max(axis=0)
        # Rectified networks start small, and expect rows of about length 1.
        length = np.sqrt(np.einsum("ij,ij", features, features) / len(features))
        self.scale = np.float32(1 if self.logistic else 1 / (length or 1))
        self.inputs = np.column_stack([features * self.scale, np.ones(len(features), np.float32)])
        self.n_weights = n_nodes * (self.inputs.shape[1] + 1) + 1
        # At the paper's settings every network has all rows X, and so the same X X'.
        self.all_rows: tuple[Reals, Reals] | None = None
        if self.logistic and len(features) <= min(self.n_weights, MAX_SYSTEM):
            inputs = self.inputs.astype(np.float64)
            self.all_rows = inputs, inputs @ inputs.T


class LMNetwork:
    def __init__(
        self,
        shared: SharedInputs,
        rows: Indices,
        signs: Reals,
        row_weights: Doubles | None,
        rng: np.random.Generator,
    ) -> None:
        """`signs` are the targets of `rows`, as -1 or 1. Past `max_rows`, it draws that many."""
        self._shared = shared
        limit = shared.params.max_rows or len(rows)
        if len(rows) > limit:
            drawn, row_weights = _draw(signs, row_weights, limit, rng)
            rows, signs = rows[drawn], signs[drawn]
        self.rows, self._signs = rows, signs.astype(shared.dtype)
        if row_weights is None:
            self._roots = np.ones(len(rows), shared.dtype)
        else:
            self._roots = np.sqrt(in_effective_rows(row_weights)).astype(shared.dtype)
        if min(len(self.rows), shared.n_weights) > MAX_SYSTEM:
            raise TrainingError(
                f"A network of {shared.n_weights:,} weights cannot train on all {len(rows):,} "
                f"rows: one of the two must be at most {MAX_SYSTEM:,}. Set max_rows, or lower "
                "n_hidden."
            )
        if shared.logistic:
            self.weights: Reals = nguyen_widrow_start(shared.n_nodes, *shared.input_range, rng)
        else:
            self.weights = mirrored_start(shared.n_nodes, shared.inputs.shape[1], rng)
        self._damping = shared.params.damping

    def train(self, epochs: int) -> None:
        """Take this many more accepted steps."""
        shared = self._shared
        if shared.all_rows and len(self.rows) == len(shared.inputs):
            inputs, gram = shared.all_rows
        else:
            inputs = shared.inputs[self.rows].astype(shared.dtype, copy=False)
            gram = np.empty((0, 0), shared.dtype)
        settings = self._damping, shared.min_damping, epochs, shared.logistic
        self._damping = train(inputs, gram, self._signs, self._roots, self.weights, *settings)

    def margins(self, rows: Indices) -> Singles:
        """The output node's sum on these of the shared rows, which are in order."""
        inputs = self._shared.inputs
        inputs = inputs if len(rows) == len(inputs) else inputs[rows]
        weights = self.weights.astype(np.float32)
        margins: Singles = forward(inputs, weights, self._shared.logistic)[1]
        return margins

    def layers(self) -> list[Singles]:
        """Its part of `Networks.layers`."""
        weights, n_nodes = self.weights.astype(np.float32), self._shared.n_nodes
        hidden, output = weights[: -n_nodes - 1].reshape(n_nodes, -1), weights[-n_nodes - 1 :]
        hidden[:, :-1] *= self._shared.scale
        return [hidden, output[None]]


def _draw(
    signs: Reals, weights: Doubles | None, count: int, rng: np.random.Generator
) -> tuple[Indices, Doubles | None]:
    """A sample in which the smaller side has at least a third of the places, if it has the rows.

    Heavy rows are likelier to be drawn, so their weights come back divided by that chance.
    """
    keys = rng.exponential(size=len(signs)) / (1 if weights is None else weights)
    for side in (np.flatnonzero(signs < 0), np.flatnonzero(signs > 0)):
        if len(side) > count // 3:
            side = side[np.argpartition(keys[side], count // 3)[: count // 3]]
        keys[side] = 0
    drawn = np.sort(np.argpartition(keys, count)[:count])
    if weights is None:
        return drawn, None
    return drawn, weights[drawn] / -np.expm1(-weights[drawn] * keys[drawn].max())
