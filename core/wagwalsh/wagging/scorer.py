"""A wagged model's weights, and predicting from them with NumPy alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked
from wagwalsh.ensembles.scoring import MemberVotes, logits_to_probabilities, sigmoid, softmax
from wagwalsh.errors import ModelFileError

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
    def member_indices(self) -> Indices:
        return np.arange(len(self.members))

    @property
    def member_weights(self) -> Doubles:
        return np.full(len(self.members), 1 / len(self.members))

    @property
    def member_options(self) -> list[list[list[int]]]:
        return [[[code] for code in range(self.n_classes)]] * len(self.members)

    def logits(self, features: Singles) -> Doubles:
        """Shape (rows, 1 or classes)."""
        logits: Doubles = features @ self.weights[:-1] + self.weights[-1]
        return logits

    def probabilities(self, features: Singles) -> Doubles:
        if not self.voting:
            return logits_to_probabilities(self.logits(features))
        choices = self.member_votes(features).choice
        votes = np.stack([(choices == code).sum(axis=1) for code in range(self.n_classes)], axis=1)
        # One more vote, shared out evenly, keeps a unanimous ensemble short of certainty.
        shares: Doubles = (votes + 1 / self.n_classes) / (len(self.members) + 1)
        return shares

    def member_votes(self, features: Singles) -> MemberVotes:
        logits = member_logits(self.members, features.astype(np.float64))
        if self.n_classes == 2:
            return MemberVotes(choose(logits), sigmoid(np.abs(logits[..., 0])))
        return MemberVotes(choose(logits), softmax(logits).max(axis=-1))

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


def member_logits(members: Singles, features: NDArray[np.floating[Any]]) -> NDArray[Any]:
    """Shape (rows, members, 1 or classes), in the precision of `features`."""
    logits: NDArray[Any] = np.tensordot(features, members[:, :-1], axes=(1, 1))
    logits += members[:, -1]
    return logits


def choose(logits: NDArray[Any]) -> Indices:
    """Class codes from logits along the last axis. As in Eq. 1, a tie goes to the lower code."""
    if logits.shape[-1] == 1:
        return (logits[..., 0] > 0).astype(np.int64)
    codes: Indices = logits.argmax(axis=-1)
    return codes
