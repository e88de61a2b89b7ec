"""A fitted mixture: the calibrated, weighted mean of its members' logits. Needs NumPy alone."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked, checked_indices
from wagwalsh.ensembles.graph import DOUBLE, Graph
from wagwalsh.ensembles.scoring import add_probabilities, logits_to_probabilities, one_logit_each
from wagwalsh.errors import ModelFileError
from wagwalsh.walsh.networks import Networks


def cast_votes(logits: Doubles, thresholds: Doubles | None) -> Doubles:
    """A soft vote is the member's logits. A hard one is 1 for the class most past its threshold."""
    if thresholds is None:
        return logits
    chosen = one_logit_each(logits - thresholds).argmax(axis=-1)
    return np.eye(max(2, logits.shape[-1]))[chosen, -logits.shape[-1] :]


@dataclass(frozen=True)
class MixtureScorer:
    stacks: list[Networks]
    """One for each kind of member."""
    member_indices: Indices
    member_weights: Doubles
    thresholds: Doubles | None
    """(1 or classes,) The logits of the class priors, or None for soft votes."""
    slope: float
    offsets: Doubles
    """(1 or classes,)"""
    weight_vector = None

    @cached_property
    def member_options(self) -> list[list[list[int]]]:
        return [[[code] for code in range(max(2, len(self.offsets)))]] * len(self.member_indices)

    def probabilities(self, features: Singles) -> Doubles:
        return self.combine(self.member_logits(features))

    def member_logits(self, features: Singles) -> Doubles:
        return np.hstack([stack.logits(features) for stack in self.stacks])

    def combine(self, logits: Doubles) -> Doubles:
        """Class probabilities from `member_logits`."""
        mean = np.einsum("rmc,m->rc", cast_votes(logits, self.thresholds), self.member_weights)
        return logits_to_probabilities(self.slope * mean + self.offsets)

    def largest_sum(self, largest_features: Doubles) -> float:
        return max(stack.largest_sum(largest_features) for stack in self.stacks)

    def add_to_graph(self, graph: Graph, features: str) -> str:
        n_outputs = len(self.offsets)
        by_stack = [stack.add_to_graph(graph, features) for stack in self.stacks]
        votes = graph("Cast", graph("Concat", *by_stack, axis=0), to=DOUBLE)
        if self.thresholds is not None:
            votes = graph("Sub", votes, self.thresholds)
            if n_outputs == 1:
                chosen = graph("Greater", votes, 0.0)
            else:
                chosen = graph("Equal", graph("ArgMax", votes, axis=2), np.arange(n_outputs))
            votes = graph("Cast", chosen, to=DOUBLE)
        weighted = graph("Mul", votes, self.slope * self.member_weights[:, None, None])
        logits = graph("Add", graph.total(weighted, axis=0), self.offsets)
        return add_probabilities(graph, logits, max(2, n_outputs))

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {
            "member_indices": self.member_indices,
            "member_weights": self.member_weights,
            "calibration": np.append(self.slope, self.offsets),
        }
        if self.thresholds is not None:
            arrays["thresholds"] = self.thresholds
        for number, stack in enumerate(self.stacks):
            arrays |= stack.arrays(f"stack{number}")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_features: int, n_classes: int) -> Self:
        n_outputs = n_classes if n_classes > 2 else 1
        names = takewhile(lambda name: f"{name}.inputs" in arrays, map("stack{}".format, count()))
        stacks = [Networks.from_arrays(arrays, name, n_features, n_outputs) for name in names]
        shape = (sum(map(len, stacks)),)
        weights = checked(arrays, "member_weights", np.float64, shape)
        calibration = checked(arrays, "calibration", np.float64, (1 + n_outputs,))
        if (weights < 0).any() or abs(weights.clip(max=2).sum() - 1) > 0.001:
            raise ModelFileError("The model file's vote weights do not add up to 1.")
        if np.abs(calibration).max() > 1e100:
            raise ModelFileError("The model file's calibration is out of range.")
        indices = checked_indices(arrays, "member_indices", shape, 2**31)
        hard = "thresholds" in arrays
        thresholds = checked(arrays, "thresholds", np.float64, (n_outputs,)) if hard else None
        return cls(stacks, indices, weights, thresholds, float(calibration[0]), calibration[1:])
