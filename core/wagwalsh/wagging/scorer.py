"""A wagged model's weights, and predicting from them with NumPy alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked
from wagwalsh.ensembles.graph import DOUBLE, Graph
from wagwalsh.ensembles.scoring import (
    WeightVector,
    add_probabilities,
    logits_to_probabilities,
    one_logit_each,
)
from wagwalsh.errors import ModelFileError
from wagwalsh.wagging.equations import count_votes, output

# Times any float32 feature, a weight up to here stays far inside a double.
MAX_WEIGHT = 1e38


@dataclass(frozen=True, eq=False)
class LinearScorer:
    """One weight vector (a column per class beyond two), with the members it is the mean of.

    The last weight of a vector is its bias. With two classes, a positive sum means the second.
    """

    weights: Doubles
    """(features + 1, 1 or classes) Gives logits: the calibration is folded in."""
    members: Singles
    """(members, features + 1, 1 or classes) On the same scale as `weights`."""
    voting: bool = False
    """Whether the members' majority decides (Eq. 3), and not `weights` (Eq. 6)."""

    @property
    def n_classes(self) -> int:
        return max(2, int(self.weights.shape[1]))

    @cached_property
    def spread(self) -> Doubles:
        """Each weight's standard deviation over the members, in the shape of `weights`."""
        spread: Doubles = self.members.std(axis=0, dtype=np.float64)
        return spread

    @property
    def weight_vector(self) -> WeightVector:
        return WeightVector(self.weights, self.spread, gives_logits=not self.voting)

    @property
    def member_indices(self) -> Indices:
        return np.arange(len(self.members))

    @cached_property
    def member_weights(self) -> Doubles:
        return np.full(len(self.members), 1 / len(self.members))

    @property
    def member_options(self) -> list[list[list[int]]]:
        return [[[code] for code in range(self.n_classes)]] * len(self.members)

    def logits(self, features: Singles) -> Doubles:
        """Shape (rows, 1 or classes)."""
        logits: Doubles = features.astype(np.float64) @ self.weights[:-1] + self.weights[-1]
        return logits

    def probabilities(self, features: Singles) -> Doubles:
        if not self.voting:
            return logits_to_probabilities(self.logits(features))
        votes = count_votes(output(self.member_logits(features)), self.n_classes)
        # One more vote, shared out evenly, keeps a unanimous ensemble short of certainty.
        shares: Doubles = (votes + 1 / self.n_classes) / (len(self.members) + 1)
        return shares

    def member_logits(self, features: Singles) -> Doubles:
        weights, bias = self._side_by_side
        logits: Doubles = features.astype(np.float64) @ weights + bias
        return logits.reshape(len(features), *self.members.shape[::2])

    @cached_property
    def _side_by_side(self) -> tuple[Doubles, Doubles]:
        """All members' weights, of shape (features, members * outputs), and their biases."""
        stacked = np.hstack([*self.members], dtype=np.float64)
        return stacked[:-1], stacked[-1]

    def largest_sum(self, largest_features: Doubles) -> float:
        return 0.0  # It sums in double precision.

    def add_to_graph(self, graph: Graph, features: str) -> str:
        features = graph("Cast", features, to=DOUBLE)
        if self.voting:
            return self._add_vote_shares(graph, features)
        logits = graph.affine(features, self.weights[:-1], self.weights[-1])
        return add_probabilities(graph, logits, self.n_classes)

    def _add_vote_shares(self, graph: Graph, features: str) -> str:
        members, n_classes = one_logit_each(self.members), self.n_classes
        stacked = members.transpose(1, 0, 2).reshape(members.shape[1], -1)
        weights, bias = (graph("Cast", part, to=DOUBLE) for part in (stacked[:-1], stacked[-1]))
        logits = graph(
            "Reshape", graph.affine(features, weights, bias), [0, len(members), n_classes]
        )
        chosen = graph("Equal", graph("ArgMax", logits, axis=2, keepdims=1), np.arange(n_classes))
        votes = graph.total(graph("Cast", chosen, to=DOUBLE), axis=1)
        return graph("Div", graph("Add", votes, 1 / n_classes), len(members) + 1.0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"weights": self.weights, "members": self.members, "voting": np.array([self.voting])}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_features: int, n_classes: int) -> Self:
        """Rebuild a scorer, or raise ModelFileError if the arrays do not make one."""
        shape = (n_features + 1, n_classes if n_classes > 2 else 1)
        weights = checked(arrays, "weights", np.float64, shape)
        members = checked(arrays, "members", np.float32, (None, *shape))
        if not len(members):
            raise ModelFileError("The model file holds no members.")
        if np.abs(weights).max() > MAX_WEIGHT:
            raise ModelFileError("The model file holds a weight too large to compute with.")
        return cls(weights, members, bool(checked(arrays, "voting", np.bool_, (1,))[0]))
