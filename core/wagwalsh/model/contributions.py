"""How far each column moved a row's log odds from those of the average training row.

These are Shapley values in which an absent column has its features at their training means.
For one weight vector they have a closed form. For any other scorer they are averaged over a fixed
set of column orders. Either way they add up exactly, and a column that is not used gets 0.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.ensembles.scoring import BLOCK_CELLS, Classifier, WeightVector
from wagwalsh.features.inputs import Inputs
from wagwalsh.model.memory import Memory

MIN_PROBABILITY = 1e-15
MAX_ORDER_PAIRS = 8
# Wide tables get fewer orders, down to one pair, to stay near this many evaluations a row.
EVALUATIONS = 1024


class Contributions(NamedTuple):
    """For one row: `base + columns.sum()` is ln(P(label) / P(rival))."""

    base: float
    columns: Doubles


@dataclass(frozen=True, eq=False)
class Explainer:
    classifier: Classifier
    reference: Singles
    """(features,) Means over the training rows."""
    inputs: Inputs
    memory: Memory | None

    @cached_property
    def _columns_read(self) -> Indices:
        return self.inputs.columns_read(self.classifier.encoding)

    @cached_property
    def _linear(self) -> WeightVector | None:
        vector = self.classifier.scorer.weight_vector
        return vector if vector and vector.gives_logits else None

    @property
    def exact(self) -> bool:
        return self._linear is not None

    @property
    def evaluations(self) -> int:
        """How many rows' worth of scoring it takes to explain one row."""
        return 1 if self.exact else len(self._ranks) * (self._ranks.shape[1] + 1)

    def explain(self, values: Doubles, label: int, rival: int) -> Contributions:
        """`values` is one row, as the decoder gives it."""
        features = self.classifier.encoding.transform(values[None])[0]
        if self._linear is not None:
            found = self._from_weights(self._linear.weights, features, label, rival)
        else:
            found = self._from_orders(features, label, rival)
        if self.memory:
            [offsets] = self.memory.of(values[None])
            moved = float(offsets[label]) - float(offsets[rival])
            found.columns[self.memory.columns] += moved / len(self.memory.columns)
        return found

    def _from_weights(
        self, weights: Doubles, features: Singles, label: int, rival: int
    ) -> Contributions:
        if weights.shape[1] == 1:
            toward = weights[:, 0] * (label - rival)
        else:
            toward = weights[:, label] - weights[:, rival]
        moves = (features.astype(np.float64) - self.reference) * toward[:-1]
        # The gap between two dates is half due to each.
        n_columns, read = len(self.inputs.schema.columns), self._columns_read
        columns = np.bincount(read.ravel(), np.tile(moves / len(read), len(read)), n_columns)
        base = float(self.reference @ toward[:-1] + toward[-1])
        return Contributions(base, columns.astype(np.float64))

    @cached_property
    def _ranks(self) -> Indices:
        """(orders, columns) When each column joins. Each order is also taken backward, which
        makes the result exact where columns act alone or in pairs."""
        n_columns = len(self.inputs.schema.columns)
        n_pairs = min(MAX_ORDER_PAIRS, max(1, EVALUATIONS // (2 * n_columns)))
        rng = np.random.default_rng(0)
        forward = np.array([rng.permutation(n_columns) for _ in range(n_pairs)])
        return np.concatenate([forward, n_columns - 1 - forward])

    def _from_orders(self, features: Singles, label: int, rival: int) -> Contributions:
        n_orders, n_columns = self._ranks.shape
        # A cross or a gap joins with the last of its columns.
        feature_ranks = self._ranks[:, self._columns_read].max(axis=1)
        orders, joined = np.divmod(np.arange(self.evaluations), n_columns + 1)
        log_odds = np.empty(self.evaluations)
        step = max(16, BLOCK_CELLS // max(1, len(features)))
        for start in range(0, self.evaluations, step):
            block = slice(start, start + step)
            present = feature_ranks[orders[block]] < joined[block, None]
            scored = self.classifier.scorer.probabilities(
                np.where(present, features, self.reference)
            )
            logs = np.log(np.maximum(scored[:, [label, rival]], MIN_PROBABILITY))
            log_odds[block] = logs[:, 0] - logs[:, 1]
        paths = log_odds.reshape(n_orders, n_columns + 1)
        moves = np.take_along_axis(np.diff(paths, axis=1), self._ranks, axis=1)
        return Contributions(float(paths[:, 0].mean()), moves.mean(axis=0))
