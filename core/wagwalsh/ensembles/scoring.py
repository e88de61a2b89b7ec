"""A fitted classifier as plain arrays: an encoding, then a scorer. Needs NumPy alone."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles
from wagwalsh.features.encoding import Encoding

# Rows are scored in blocks of about this many features, which stay in the processor's cache.
BLOCK_CELLS = 1 << 17


class MemberVotes(NamedTuple):
    """What each stored member says of each row. Both arrays are (rows, members)."""

    choice: Indices
    """An index into that member's entry of `Scorer.member_options`."""
    confidence: Doubles
    """Toward the chosen option, and not calibrated."""


class Scorer(Protocol):
    """Features to probabilities. The label is always the most probable class."""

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

    def arrays(self) -> dict[str, NDArray[Any]]: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_features: int, n_classes: int) -> Self:
        """Rebuild a scorer, or raise ModelFileError if the arrays do not make one."""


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
