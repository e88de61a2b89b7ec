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
        """`values` is one row, of shape (columns,)."""
        features = self.classifier.encoding.transform(values[None])[0]
        if self._linear is not None:
            return self._from_weights(self._linear.weights, features, label, rival)
        return self._from_orders(features, label, rival)

    def _from_weights(
        self, weights: Doubles, features: Singles, label: int, rival: int
    ) -> Contributions:
        encoding = self.classifier.encoding
        if weights.shape[1] == 1:
            toward = weights[:, 0] * (label - rival)
        else:
            toward = weights[:, label] - weights[:, rival]
        moves = (features.astype(np.float64) - self.reference) * toward[:-1]
        columns = np.bincount(encoding.feature_columns[0], moves, minlength=encoding.n_columns)
        base = float(self.reference @ toward[:-1] + toward[-1])
        return Contributions(base, columns.astype(np.float64))

    @cached_property
    def _ranks(self) -> Indices:
        """(orders, columns) When each column joins. Each order is also taken backward, which
        makes the result exact where columns act alone or in pairs."""
        n_columns = self.classifier.encoding.n_columns
        n_pairs = min(MAX_ORDER_PAIRS, max(1, EVALUATIONS // (2 * n_columns)))
        rng = np.random.default_rng(0)
        forward = np.array([rng.permutation(n_columns) for _ in range(n_pairs)])
        return np.concatenate([forward, n_columns - 1 - forward])

    def _from_orders(self, features: Singles, label: int, rival: int) -> Contributions:
        n_orders, n_columns = self._ranks.shape
        # A cross joins with the later of its two columns.
        feature_ranks = self._ranks[:, self.classifier.encoding.feature_columns].max(axis=1)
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
