"""A fitted classifier as plain arrays: an encoding, then a scorer. Needs NumPy alone."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.ensembles.graph import Graph
from wagwalsh.features.encoding import Encoding

# Rows are scored in blocks of about this many features, which stay in the processor's cache.
BLOCK_CELLS = 1 << 19
# Keeps log odds finite.
MIN_PROBABILITY = 1e-9
_SIDES = np.array([[-0.5, 0.5]])


class MemberVotes(NamedTuple):
    """What each stored member says of each row. Both arrays are (rows, members)."""

    choice: Indices
    """An index into that member's entry of `Scorer.member_options`."""
    confidence: Doubles
    """The member's own probability of that option."""

    @classmethod
    def from_logits(cls, logits: Doubles) -> Self:
        """A tie goes to the first option."""
        if logits.shape[-1] == 1:
            margins = logits[..., 0]
            return cls((margins > 0).astype(np.int64), sigmoid(np.abs(margins)))
        return cls(logits.argmax(axis=-1), softmax(logits).max(axis=-1))


class OutOfFold(NamedTuple):
    """Training rows, each as the members that did not learn from it predict it."""

    rows: Indices
    probabilities: Doubles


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

    def member_logits(self, features: Singles) -> Doubles:
        """Shape (rows, members, options), or (rows, members, 1) toward the second of two."""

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
            for block in self.blocks(values)
        ]
        return scored[0] if len(scored) == 1 else np.concatenate(scored)

    def member_votes(self, values: Doubles) -> MemberVotes:
        votes = [self._votes(self.encoding.transform(block)) for block in self.blocks(values)]
        return MemberVotes(
            np.concatenate([vote.choice for vote in votes]),
            np.concatenate([vote.confidence for vote in votes]),
        )

    def with_votes(self, few: Doubles) -> tuple[Doubles, MemberVotes]:
        """`probabilities` and `member_votes` of one block of rows, which is encoded only once."""
        features = self.encoding.transform(few)
        return self.scorer.probabilities(features), self._votes(features)

    def _votes(self, features: Singles) -> MemberVotes:
        return MemberVotes.from_logits(self.scorer.member_logits(features))

    def member_spread(self, values: Doubles, labels: Indices, n_classes: int) -> Doubles:
        """(rows,) The weighted standard deviation of the members' log odds of each row's label."""
        right, spreads = right_choices(self.scorer, n_classes), []
        for block, own in zip(self.blocks(values), self.blocks(labels), strict=True):
            shares = softmax(
                one_logit_each(self.scorer.member_logits(self.encoding.transform(block)))
            )
            log_odds = logit(np.take_along_axis(shares, right[own][..., None], axis=-1)[..., 0])
            weights = np.abs(self.scorer.member_weights) * (right[own] >= 0) + 1e-300
            mean = np.average(log_odds, axis=1, weights=weights, keepdims=True)
            spreads.append(np.average((log_odds - mean) ** 2, axis=1, weights=weights) ** 0.5)
        return np.concatenate(spreads)

    def blocks(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        step = max(64, BLOCK_CELLS // max(1, self.encoding.n_features))
        if len(values) <= step:
            return [values]
        return [values[start : start + step] for start in range(0, len(values), step)]


def right_choices(scorer: Scorer, n_classes: int) -> Indices:
    """(classes, members) Each member's option that holds each class; -1 if it has none."""
    member_options = scorer.member_options
    choices = np.full((n_classes, len(member_options)), -1)
    for member, options in enumerate(member_options):
        for choice, codes in enumerate(options):
            choices[codes, member] = choice
    return choices


def member_hits(votes: MemberVotes, right: Indices, labels: Indices) -> tuple[Mask, Mask]:
    """(rows, members) Whether each member votes for the label, and whether it could."""
    wanted = right[labels]
    return votes.choice == wanted, wanted >= 0


def one_logit_each(logits: NDArray[Any]) -> NDArray[Any]:
    """A lone logit along the last axis is toward the second of two, so the first gets 0."""
    return logits if logits.shape[-1] > 1 else np.concatenate([0 * logits, logits], axis=-1)


def logit(probabilities: Doubles) -> Doubles:
    held = probabilities.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    log_odds: Doubles = np.log(held / (1 - held))
    return log_odds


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
    shares: Doubles = np.tanh(0.5 * logits).dot(_SIDES) + 0.5
    return shares


def add_probabilities(graph: Graph, logits: str, n_classes: int) -> str:
    """`logits_to_probabilities`, as ONNX nodes."""
    if n_classes > 2:
        return graph("Softmax", logits, axis=1)
    lean = graph("Tanh", graph("Mul", logits, 0.5))
    return graph("Add", graph("Mul", lean, [-0.5, 0.5]), 0.5)
