"""A fitted classifier as plain arrays: an encoding, then a scorer. Needs NumPy alone."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.ensembles.graph import Graph
from wagwalsh.features.encoding import Encoding

# Rows are scored in blocks of about this many features, which stay in the processor's cache.
BLOCK_CELLS = 1 << 17


class MemberVotes(NamedTuple):
    """What each stored member says of each row. Both arrays are (rows, members)."""

    choice: Indices
    """An index into that member's entry of `Scorer.member_options`."""
    confidence: Doubles
    """Toward the chosen option, and not calibrated."""


class WeightVector(NamedTuple):
    """Both arrays are (features + 1, 1 or classes), with the bias last."""

    weights: Doubles
    spread: Doubles
    """Each weight's standard deviation over the members."""
    gives_logits: bool
    """False where the members vote, and `weights` is only their mean."""


class Scorer(Protocol):
    """Features to probabilities. Code outside an algorithm knows it through this alone."""

    @property
    def weight_vector(self) -> WeightVector | None:
        """None unless the members are linear."""

    @property
    def member_indices(self) -> Indices:
        """Each stored member's place among all that were trained."""

    @property
    def member_weights(self) -> Doubles:
        """Each stored member's share of the vote."""

    @property
    def member_options(self) -> list[list[list[int]]]:
        """For each stored member, the answers it can give, each a list of class codes."""

    def probabilities(self, features: Singles) -> Doubles:
        """Shape (rows, classes)."""

    def member_votes(self, features: Singles) -> MemberVotes: ...

    def largest_sum(self, largest_features: Doubles) -> float:
        """A bound on every sum that it makes in single precision, given one on each feature."""

    def add_to_graph(self, graph: Graph, features: str) -> str:
        """`probabilities` as ONNX nodes, with a result in double precision."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What a model file stores."""


@dataclass(frozen=True)
class Classifier:
    """Values to probabilities, in bounded memory."""

    encoding: Encoding
    scorer: Scorer

    def probabilities(self, values: Doubles) -> Doubles:
        scored = [
            self.scorer.probabilities(self.encoding.transform(block))
            for block in self._blocks(values)
        ]
        return scored[0] if len(scored) == 1 else np.concatenate(scored)

    def member_votes(self, values: Doubles) -> MemberVotes:
        votes = [
            self.scorer.member_votes(self.encoding.transform(block))
            for block in self._blocks(values)
        ]
        return MemberVotes(
            np.concatenate([vote.choice for vote in votes]),
            np.concatenate([vote.confidence for vote in votes]),
        )

    def _blocks(self, values: Doubles) -> list[Doubles]:
        step = max(64, BLOCK_CELLS // max(1, self.encoding.n_features))
        return [values[start : start + step] for start in range(0, max(1, len(values)), step)]


def sigmoid(margins: Doubles) -> Doubles:
    return 0.5 + 0.5 * np.tanh(0.5 * margins)


def softmax(scores: Doubles) -> Doubles:
    """Probabilities along the last axis."""
    shares: Doubles = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def logits_to_probabilities(logits: Doubles) -> Doubles:
    """Probabilities from one logit per class, or from a single logit toward the second of two."""
    if logits.shape[1] > 1:
        return softmax(logits)
    lean = 0.5 * np.tanh(0.5 * logits)
    return np.concatenate([0.5 - lean, 0.5 + lean], axis=1)
